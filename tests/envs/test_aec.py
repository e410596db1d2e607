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
from rummy_env.lowlevel import OBSERVATIONS, States
from tests.support.games import (
    GAMES,
    endless_match,
    other_rules,
    rewards_for,
    short_match,
)
from tests.support.hidden import cards_aside, hands_of, state_bytes, stock_of
from tests.support.players import KEEN, Style, choose

pytestmark = pytest.mark.parametrize("name", GAMES)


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
    options = other_rules(name) | short_match(name) | {"max_turns": 77}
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
    env = pettingzoo.make("aec", f"rummy_env/{name}-v0", **other_rules(name))
    assert env.unwrapped.setup == Setup(name, **other_rules(name))
    assert env.metadata["name"] == f"{name}_v0"


def test_rendering(name, capsys):
    env = started(name, render_mode="ansi")
    text, game = env.render(), env.unwrapped.game
    assert " ".join(game.hand(game.to_move)) in text
    others = {card for hand in hands_of(game) for card in hand} - set(game.hand(game.to_move))
    assert others & set(text.split()) <= {*game.view().discard_pile, *cards_aside(game.view())}
    assert capsys.readouterr().out == ""
    started(name, render_mode="human")
    assert capsys.readouterr().out.strip() == text
    if name == "gin":  # tests/display draws every game.
        render_test(lambda **options: rummy_env.env(name, **options))


def test_the_state_holds_every_hand_and_the_stock_s_order(name):
    def kinds(names):
        if name == "canasta":
            special = {"3c": "3 black", "3s": "3 black", "3d": "3 red", "3h": "3 red", "Jk": "Jk"}
            names = [special.get(card, card[0]) for card in names]
        return list(dict.fromkeys(names))

    env = started(name, observation="planes")
    game, cards = env.unwrapped.game, np.array(env.unwrapped.setup.cards)
    for _ in range(10):
        state, planes = env.state(), env.observe("player_0")["observation"]
        assert env.state_space.contains(state)
        assert np.array_equal(state[: len(planes)], planes)
        *hands, stock = state[len(planes) :].reshape(-1, len(cards))
        assert [set(cards[hand > 0]) for hand in hands] == [set(kinds(h)) for h in hands_of(game)]
        assert cards[np.argsort(-stock)[: np.count_nonzero(stock)]].tolist() == kinds(
            stock_of(game)
        )
        env.step(choose(game.view(), Style(skill=0, eagerness=0), random.Random(0)))
        if game.is_over:
            break


def test_only_the_mover_has_legal_actions(name):
    env = started(name)
    for agent in env.agents:
        assert env.observe(agent)["action_mask"].any() == (agent == env.agent_selection)


@pytest.mark.exhaustive_beyond("gin", "canasta")
@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_a_step_shows_what_the_plain_drivers_do_in_arrays_of_its_own(name, observation):
    env, rng = started(name, observation=observation, max_turns=8), random.Random(0)
    states = States.undealt(env.unwrapped.setup, 1, seed=0)
    states.deal(states.all_rows)
    while not env.unwrapped.game.is_over:
        for seat, agent in enumerate(env.agents):
            views = states.look(states.all_rows, seat)
            for seen in (env.observe(agent), env.observe(agent)):
                assert np.array_equal(seen["observation"], views.observation[0])
                assert np.array_equal(seen["action_mask"], views.action_mask[0])
                seen["observation"][:] = seen["action_mask"][:] = 1
        action = rng.choice(states.look(states.all_rows)[0].legal_actions())
        env.step(action)
        states.advance(states.all_rows, np.array([action]))
        assert state_bytes(env.unwrapped.game) == states.records.tobytes()


def test_each_agent_is_paid_its_own_score(name):
    env = started(name, **other_rules(name), **short_match(name))
    paid, ends = play_out(env)
    game = env.unwrapped.game
    assert any(paid) and paid == pytest.approx(rewards_for(game.setup, game.totals))
    assert ends == [(True, False, {"end_reason": game.end_reason})] * len(paid)


def test_the_turn_cap_terminates_and_the_hand_cap_truncates(name):
    idle, info = Style(eagerness=0), {"end_reason": "max_turns"}
    seats = Setup(name).players
    assert play_out(started(name, max_turns=1), idle)[1] == [(True, False, info)] * seats
    match = started(name, max_turns=1, max_hands=2, **endless_match(name))
    assert play_out(match, idle)[1] == [(False, True, info)] * seats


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
    assert (paid[offender], sum(paid)) == (worst, pytest.approx(0))
    assert name != "canasta" or paid[offender - 2] == worst
    assert ends[offender][:2] == (True, False) and ends[offender][2]["illegal"]
    assert ends[offender - 1] == (True, False, {"end_reason": "forfeit"})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.exhaustive_beyond("gin", "canasta")
def test_a_copy_plays_on_as_the_original(name, duplicate):
    env = started(name, **short_match(name))
    for _ in range(5):
        env.step(env.unwrapped.game.legal_actions()[0])
    twin = duplicate(env)
    assert play_out(env) == play_out(twin)
    assert env.unwrapped.game.moves == twin.unwrapped.game.moves
    env.reset(), twin.reset()
    assert np.array_equal(env.state(), twin.state())
