"""The native Gymnasium vector environment."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from rummy_env import IllegalMove, RummyEnv, RummyVectorEnv
from tests.support.games import (
    GAMES,
    endless_match,
    gym_id,
    rewards_for,
)
from tests.support.players import Keen

pytestmark = [
    pytest.mark.parametrize("name", GAMES),
    pytest.mark.exhaustive_beyond("gin", "rummy", "canasta", "indian"),
]
COUNT = 4


def started(name, **options):
    if name == "indian":  # Or random opponents would drop at once in most games.
        options["allow_drop"] = False
    env = gymnasium.make_vec(gym_id(name), COUNT, **options)
    return env, *env.reset(seed=0)


def keen_actions(env):
    return np.array([Keen().choose(view) if view.legal_actions() else 0 for view in env.views()])


def until_an_ending(env):
    while True:
        step = env.step(keen_actions(env))
        assert env.observation_space.contains(step[0])
        if step[2].any():
            assert not step[2].all()
            return step


def is_fresh(view):
    return not view.is_over and view.turn < view.setup.players


def test_make_vec_gives_the_native_env(name):
    env, observations, info = started(name)
    assert isinstance(env, RummyVectorEnv)
    assert env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert len({row.tobytes() for row in observations}) == COUNT
    assert np.array_equal(info["action_mask"], env.action_masks())
    assert all(info[f"_{key}"].all() for key in info if not key.startswith("_"))


def test_one_game_plays_as_the_single_env_does(name):
    vector, single = RummyVectorEnv(name, 1), RummyEnv(name)
    assert np.array_equal(vector.reset(seed=2)[0][0], single.reset(seed=2)[0])
    while not single.view().is_over:
        actions = keen_actions(vector)
        for many, one in zip(vector.step(actions)[:4], single.step(actions[0])[:4], strict=True):
            assert np.array_equal(many[0], one)


def test_next_step_ignores_the_action_after_an_ending_and_deals(name):
    env, *_ = started(name, opponent=Keen())
    _, rewards, ended, _, info = until_an_ending(env)
    assert np.array_equal(info["_end_reason"], ended)
    for view, reward, reason in zip(env.views(), rewards, info["end_reason"], strict=True):
        assert (reward, reason) == (
            pytest.approx(rewards_for(env.setup, view.points)[view.seat]),
            view.end_reason,
        )
    _, rewards, terminated, truncated, _ = env.step(np.where(ended, -1, keen_actions(env)))
    assert not (rewards[ended].any() or terminated[ended].any() or truncated.any())
    assert [is_fresh(view) for view in env.views()] == ended.tolist()


def test_same_step_deals_at_once_and_reports_the_ending(name):
    last, rewards, ended, _, end = until_an_ending(started(name)[0])
    env, *_ = started(name, autoreset_mode=AutoresetMode.SAME_STEP)
    observations, same_rewards, _, _, info = until_an_ending(env)
    assert np.array_equal(same_rewards, rewards)
    assert np.array_equal(info["_final_obs"], ended)
    assert np.array_equal(np.stack(info["final_obs"][ended]), last[ended])
    assert np.array_equal(info["final_info"]["end_reason"], end["end_reason"])
    assert np.array_equal(observations, env.views().observation)
    assert [is_fresh(view) for view in env.views()] == ended.tolist()


def test_disabled_leaves_dealing_to_the_caller(name):
    env, *_ = started(name, autoreset_mode=AutoresetMode.DISABLED)
    before, _, ended, *_ = until_an_ending(env)
    with pytest.raises(IllegalMove, match="reset_mask"):
        env.step(keen_actions(env))
    after, _ = env.reset(options={"reset_mask": ended})
    assert np.array_equal(after[~ended], before[~ended])
    assert [is_fresh(view) for view in env.views()] == ended.tolist()


def test_an_illegal_action_forfeits_its_own_game_only(name):
    env, *_ = started(name, illegal="forfeit")
    offends = np.arange(COUNT) == 2
    _, rewards, terminated, truncated, info = env.step(np.where(offends, -1, keen_actions(env)))
    assert np.array_equal(rewards, offends * env.setup.worst_reward)
    assert terminated.tolist() == info["illegal"].tolist() == offends.tolist()
    assert not truncated.any()


def test_an_illegal_action_can_raise_instead(name):
    env, *_ = started(name, illegal="raise")
    twin, actions = copy.deepcopy(env), keen_actions(env)
    with pytest.raises(IllegalMove, match="game 3: "):
        env.step([*actions[:3], 5])
    assert np.array_equal(env.step(actions)[0], twin.step(actions)[0])


def test_the_hand_cap_truncates(name):
    env, *_ = started(name, max_turns=2, max_hands=1, **endless_match(name))
    steps = [env.step(keen_actions(env)) for _ in range(16)]
    assert np.any([step[3] for step in steps], axis=0).all()
    assert not np.any([step[2] for step in steps])


def test_arrays_are_never_reused(name):
    env, *_ = started(name)
    first, second = (env.step(keen_actions(env)) for _ in range(2))
    pairs = zip([*first[:4], *first[4].values()], [*second[:4], *second[4].values()], strict=True)
    assert not any(np.shares_memory(a, b) for a, b in pairs)
