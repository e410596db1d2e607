"""The PettingZoo AEC environment."""

import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test

import rummy_env
from rummy_env import Game, IllegalMove, Setup
from tests.engine.support.hidden import hands_of, state_bytes, stock_of
from tests.engine.support.players import KEEN, Style, choose

pytestmark = pytest.mark.parametrize("name", rummy_env.GAMES)


def started(name, seed=0, **options):
    env = rummy_env.env(name, **options)
    env.reset(seed=seed)
    return env


def play_out(env, style=KEEN):
    """Each agent's rewards as `last` reports them, and its final (terminated, truncated, info)."""
    rng, paid, ends = random.Random(0), dict.fromkeys(env.possible_agents, 0), {}
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        paid[agent] += reward
        assert env.observation_space(agent).contains(observation)
        assert observation["action_mask"].dtype == np.int8
        assert observation["action_mask"].any() != (terminated or truncated)
        if terminated or truncated:
            ends[agent] = terminated, truncated, info
            env.step(None)
        else:
            env.step(choose(env.unwrapped.game.view(), style, rng))
    return list(paid.values()), [ends[agent] for agent in paid]


@pytest.mark.filterwarnings("ignore::UserWarning")  # It advises against dict observations.
@pytest.mark.parametrize("make", [rummy_env.env, rummy_env.raw_env])
def test_api(name, make):
    for preset in Setup(name).presets:
        api_test(make(name, preset=preset), num_cycles=200)
    players = {"players": 4} if name == "rummy" else {}
    api_test(make(name, episode="match", max_hands=2, **players), num_cycles=600)


def test_seeds(name):
    seed_test(lambda: rummy_env.env(name), num_cycles=200)


def test_a_seed_resets_a_used_env_and_keeps_its_options(name):
    options = {"preset": "online", "episode": "match", "max_turns": 77}
    env = started(name, seed=5, **options)
    play_out(env)
    env.reset(seed=3)
    assert env.unwrapped.game.setup == Setup(name, **options)
    assert state_bytes(env.unwrapped.game) == state_bytes(Game(name, seed=3, **options))


def test_unseeded_resets_deal_new_cards_that_follow_from_the_seed(name):
    def deals():
        env = started(name, seed=1)
        return [env.reset() or tuple(stock_of(env.unwrapped.game)) for _ in range(4)]

    assert deals() == deals()
    assert len(set(deals())) == 4


def test_the_registry(name):
    env = pettingzoo.make("aec", f"rummy_env/{name}-v0", preset="online")
    assert env.unwrapped.setup == Setup(name, preset="online")
    assert env.metadata["name"] == f"{name}_v0"


def test_rendering(name, capsys):
    env = started(name, render_mode="ansi")
    text, game = env.render(), env.unwrapped.game
    assert " ".join(game.hand(game.to_move)) in text
    assert not set(game.hand(1 - game.to_move)) & set(text.split())
    assert capsys.readouterr().out == ""
    started(name, render_mode="human")
    assert capsys.readouterr().out.strip() == text
    render_test(lambda **options: rummy_env.env(name, **options))


def test_the_state_holds_every_hand_and_the_stock_s_order(name):
    env = started(name, observation="planes")
    game, cards = env.unwrapped.game, np.array(env.unwrapped.setup.cards)
    for _ in range(10):
        state, planes = env.state(), env.observe("player_0")["observation"]
        assert env.state_space.contains(state)
        assert np.array_equal(state[: len(planes)], planes)
        *hands, stock = state[len(planes) :].reshape(-1, len(cards))
        assert [cards[hand == 1].tolist() for hand in hands] == hands_of(game)
        assert cards[np.argsort(-stock)[: np.count_nonzero(stock)]].tolist() == stock_of(game)
        env.step(game.legal_actions()[0])


def test_only_the_mover_has_legal_actions(name):
    env = started(name)
    for agent in env.agents:
        assert env.observe(agent)["action_mask"].any() == (agent == env.agent_selection)


def test_each_agent_is_paid_its_own_score(name):
    env = started(name, preset="online", episode="match")
    paid, ends = play_out(env)
    game = env.unwrapped.game
    margin = game.totals[0] - game.totals[1]
    assert paid == [margin, -margin] != [0, 0]
    assert ends == [(True, False, {"end_reason": game.end_reason})] * 2


def test_the_turn_cap_terminates_and_the_hand_cap_truncates(name):
    idle, info = Style(eagerness=0), {"end_reason": "max_turns"}
    assert play_out(started(name, max_turns=2), idle)[1] == [(True, False, info)] * 2
    match = started(name, max_turns=2, episode="match", max_hands=3)
    assert play_out(match, idle)[1] == [(False, True, info)] * 2


@pytest.mark.parametrize("action", [-1, 5, 10**6, None])
def test_an_illegal_action_raises_by_default(name, action):
    env = started(name)
    before = state_bytes(env.unwrapped.game), env.agent_selection
    with pytest.raises(IllegalMove):
        env.step(action)
    assert (state_bytes(env.unwrapped.game), env.agent_selection) == before


@pytest.mark.parametrize("action", [-1, 5])
def test_a_forfeit(name, action):
    env = started(name, illegal="forfeit")
    offender, worst = env.unwrapped.game.to_move, env.unwrapped.setup.worst_reward
    env.step(action)
    paid, ends = play_out(env)
    assert (paid[offender], paid[1 - offender]) == (worst, -worst)
    assert ends[offender][:2] == (True, False) and ends[offender][2]["illegal"]
    assert ends[1 - offender] == (True, False, {"end_reason": "forfeit"})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_as_the_original(name, duplicate):
    env = started(name, episode="match")
    for _ in range(5):
        env.step(env.unwrapped.game.legal_actions()[0])
    twin = duplicate(env)
    assert play_out(env) == play_out(twin)
    assert env.unwrapped.game.moves == twin.unwrapped.game.moves
    env.reset(), twin.reset()
    assert np.array_equal(env.state(), twin.state())
