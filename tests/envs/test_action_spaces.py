"""Tools that know nothing of masks draw legal actions, or are stopped before they report."""

import copy
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.evaluation import evaluate_policy

import agents
import rummy_env
from rummy_env import IllegalMove, RummyEnv, RummyVectorEnv

COUNT = 3
each_copy = pytest.mark.parametrize(
    "duplicate", [lambda env: env, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)


@each_copy
def test_a_single_env_plays_by_sampling(duplicate):
    env = gymnasium.make("rummy_env/Rummy-v0", illegal="raise", max_turns=6)
    env.reset(seed=0), env.action_space.seed(0)
    env, endings = duplicate(env), 0
    while endings < 3:
        if env.step(env.action_space.sample())[2]:
            endings += 1
            env.reset()


@each_copy
def test_every_pettingzoo_agent_plays_by_sampling(duplicate):
    env = rummy_env.env("rummy", players=3, max_turns=12)
    env.reset(seed=0)
    env = duplicate(env)
    for agent in env.agent_iter():
        env.step(None if env.last()[2] else env.action_space(agent).sample())
    assert env.unwrapped.game.is_over


@each_copy
@pytest.mark.parametrize(
    ("kind", "draw"),
    [
        (RummyVectorEnv, lambda env: env.action_space.sample()),
        (RummyVectorEnv, lambda env: [env.single_action_space.sample() for _ in range(COUNT)]),
        (RummyVectorEnv, lambda env: [each.sample() for each in env.get_attr("action_space")]),
        (agents.RummyVecEnv, lambda env: [env.action_space.sample() for _ in range(COUNT)]),
    ],
)
def test_a_vector_env_plays_by_sampling(kind, draw, duplicate):
    env = kind("rummy", COUNT, illegal="raise", max_turns=6)
    env.reset()
    env.step(np.array(draw(env)))
    env.action_space.sample()  # A draw that is not used must not put the next step out of turn.
    env.step(env.action_masks().argmax(axis=1))
    env = duplicate(env)
    assert sum(env.step(np.array(draw(env)))[2].sum() for _ in range(30)) > COUNT


def test_samples_are_uniform_and_follow_the_space_s_seed_and_a_given_mask():
    env = RummyEnv("rummy")
    env.reset(seed=0)
    legal = np.flatnonzero(env.step(0)[4]["action_mask"])
    env.action_space.seed(1)
    twin = copy.deepcopy(env)
    drawn = [env.action_space.sample() for _ in range(200 * len(legal))]
    counts = Counter(drawn)
    assert sorted(counts) == legal.tolist() and all(140 < n < 260 for n in counts.values())
    assert [twin.action_space.sample() for _ in range(20)] == drawn[:20]
    only_the_first = np.eye(env.action_space.n, dtype=np.int8)[0]
    assert env.action_space.sample(only_the_first) == 0 and 0 not in legal


def test_where_illegal_actions_forfeit_a_sample_is_gymnasium_s_own():
    single, aec = RummyEnv("rummy", illegal="forfeit"), rummy_env.env("rummy", illegal="forfeit")
    single.reset(seed=0), aec.reset(seed=0)
    for space in (single.action_space, aec.action_space(aec.agent_selection)):
        plain = spaces.Discrete(space.n, seed=3)
        space.seed(3)
        assert [space.sample() for _ in range(9)] == [plain.sample() for _ in range(9)]


def test_a_space_is_saved_without_its_env():
    env = RummyVectorEnv("rummy", COUNT)
    env.reset(seed=0)
    for space in (env.action_space, env.single_action_space):
        space.sample()
        saved = pickle.dumps(space)
        assert b"rummy_env" not in saved and pickle.loads(saved) == space


@pytest.mark.parametrize("episodes", [1, 10])
@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        lambda **options: gymnasium.make("rummy_env/Gin-v0", **options),
        lambda **options: agents.RummyVecEnv("gin", COUNT, **options),
    ],
)
def test_an_evaluation_without_masks_reports_no_figure(make, deterministic, episodes):
    model = MaskablePPO("MlpPolicy", make(), seed=0, device="cpu")
    terms = {"n_eval_episodes": episodes, "deterministic": deterministic, "warn": False}
    with pytest.raises(IllegalMove, match=r"ignore the action mask.*sb3_contrib.common.maskable"):
        evaluate_policy(model, make(), **terms)
    worst = rummy_env.Setup("gin").worst_reward
    assert evaluate_policy(model, make(illegal="forfeit"), **terms) == (worst, 0)


def test_in_a_vector_env_each_game_has_its_own_retry():
    env = RummyVectorEnv("rummy", COUNT)
    env.reset(seed=0)
    for offender in range(COUNT):
        offends = np.arange(COUNT) == offender
        before, actions = env.views().observation, env.action_masks().argmax(axis=1)
        after, _, ended, _, info = env.step(np.where(offends, -1, actions))
        assert (after == before).all(axis=1).tolist() == info["illegal"].tolist() == list(offends)
        assert not ended.any()
    with pytest.raises(IllegalMove, match=r"game 0: .*second illegal action"):
        env.step([-1] * COUNT)
