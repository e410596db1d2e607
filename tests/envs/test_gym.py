"""The one-seat Gymnasium environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from rummy_env import Agent, IllegalMove, InvalidInput, RummyEnv, Setup
from tests.support.games import (
    GAMES,
    endless_match,
    gym_id,
    other_rules,
    rewards_for,
    short_match,
)
from tests.support.hidden import cards_aside, state_bytes
from tests.support.players import Keen

pytestmark = [
    pytest.mark.parametrize("name", GAMES),
    pytest.mark.exhaustive_beyond("gin", "rummy", "canasta", "indian"),
]


def make(name, **options):
    return gymnasium.make(gym_id(name), **options)


def play_out(env):
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        assert env.action_masks().any()
        is_forced = env.view().is_over
        observation, *rest, info = env.step(0 if is_forced else Keen().choose(env.view()))
        assert np.array_equal(info["action_mask"], env.action_masks())
        steps.append((observation.tobytes(), *rest, info.get("end_reason")))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"episode": "match", "observation": "planes"}])
def test_both_checkers_pass(name, options):
    check_env(make(name, **options).unwrapped)
    sb3_check_env(make(name, **options))


def test_the_mask_is_reachable_through_wrappers(name):
    env = make(name)
    _, info = env.reset(seed=0)
    mask = env.get_wrapper_attr("action_masks")()
    assert np.flatnonzero(mask).tolist() == env.unwrapped.game.legal_actions()
    assert np.array_equal(mask, info["action_mask"])


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_learner_is_paid_its_own_reward(name, episode):
    players = {"players": 3} if name == "rummy" else {}
    options = players | (short_match(name) if episode == "match" else {})
    env, cases = RummyEnv(name, opponent=Keen(), **options), set()
    for seed in range(30 if episode == "hand" else 6):
        seat = env.reset(seed=seed)[1]["seat"]
        assert env.view().seat == seat
        paid = sum(step[1] for step in play_out(env))
        assert paid == pytest.approx(rewards_for(env.setup, env.game.totals)[seat])
        cases.add((seat, env.game.to_move == seat))
    assert {ended_it for _, ended_it in cases} == {False, True}
    assert episode == "match" or len(cases) > env.setup.players


def test_a_hand_that_ends_before_the_learner_moves_is_paid_in_a_forced_step(name):
    quick = {"gin": {"first_upcard_offer": False}, "rummy": {"hand_size": 2}}.get(name, {})
    env = RummyEnv(name, opponent=Keen(), max_turns=1, **quick)
    is_void = name in ("indian", "kalooki", "kalooki51")  # There the turn cap scores nothing.
    for seed in range(5000):
        _, info = env.reset(seed=seed)
        if env.game.is_over and (is_void or any(rewards_for(env.setup, env.game.points))):
            break
    assert info["action_mask"].sum() == 1
    assert env.step(-1)[1:4] == (0, False, False)
    _, reward, terminated, truncated, end = env.step(info["action_mask"].argmax())
    assert reward == rewards_for(env.setup, env.game.points)[info["seat"]]
    assert (terminated, truncated, end["end_reason"]) == (True, False, env.game.end_reason)


def test_the_opponent_s_chance_follows_from_the_seed(name):
    def episodes(env, seed):
        env.reset(seed=seed)
        first = play_out(env)
        env.reset()
        return first, play_out(env)

    env = RummyEnv(name, max_turns=40, **other_rules(name))
    first = episodes(env, 1)
    assert episodes(env, 2) != first == episodes(env, 1)
    assert env.game.setup == Setup(name, max_turns=40, **other_rules(name))


@pytest.mark.parametrize("action", [-1, 5, 2**70])
def test_an_illegal_action_can_forfeit(name, action):
    env = RummyEnv(name, illegal="forfeit")
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(action)
    assert (reward, terminated, truncated) == (env.setup.worst_reward, True, False)
    assert (info["illegal"], info["end_reason"]) == (True, "forfeit")
    with pytest.raises(IllegalMove, match="call reset"):
        env.step(0)


def test_by_default_one_illegal_action_changes_nothing_and_a_second_raises(name):
    env, twin = RummyEnv(name), RummyEnv(name)
    for _ in range(2):
        first, _ = env.reset(seed=0)
        observation, *outcome, info = env.step(5)
        assert np.array_equal(observation, first) and outcome == [0, False, False]
        assert info["illegal"] and "end_reason" not in info
        with pytest.raises(IllegalMove, match=r"cannot discard.*ignore the action mask"):
            env.step(5)
    twin.reset(seed=0)
    assert play_out(env) == play_out(twin)
    env.reset()
    with pytest.raises(IllegalMove, match="second illegal action"):
        env.step(-1)


def test_an_illegal_action_can_raise_instead(name):
    env = RummyEnv(name, illegal="raise")
    env.reset(seed=0)
    before = state_bytes(env.game)
    with pytest.raises(IllegalMove, match="cannot discard"):
        env.step(5)
    assert state_bytes(env.game) == before


def test_an_opponent_s_illegal_move_is_not_charged_to_the_learner(name):
    class Cheat(Agent):
        def choose(self, view):
            return 5

    env = RummyEnv(name, opponent=Cheat())
    with pytest.raises(IllegalMove, match="the opponent broke the rules"):
        env.reset(seed=0), play_out(env)


def test_the_hand_cap_truncates(name):
    env = RummyEnv(name, opponent=Keen(), max_turns=2, max_hands=2, **endless_match(name))
    env.reset(seed=0)
    assert play_out(env)[-1][2:] == (False, True, "max_turns")


def test_a_step_needs_a_reset_first(name):
    with pytest.raises(InvalidInput, match="call reset"):
        RummyEnv(name).step(0)


def test_rendering_shows_the_learner_s_cards_alone(name):
    env = RummyEnv(name, render_mode="ansi")
    seat = env.reset(seed=0)[1]["seat"]
    view = env.view()
    shown = [view.hand, view.discard_pile, cards_aside(view), *view.known]
    hidden = set(env.game.hand((seat + 1) % env.setup.players)).difference(
        *shown, *(cards for _, cards in getattr(view, "table", []))
    )
    assert " ".join(env.game.hand(seat)) in env.render()
    assert not hidden & set(env.render().split())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_as_the_original(name, duplicate):
    env = RummyEnv(name)
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    twin = duplicate(env)
    assert play_out(env) == play_out(twin)
    assert np.array_equal(env.reset()[0], twin.reset()[0])
