from unittest.mock import ANY

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import VecNormalize

import agents
from rummy_env import RummyEnv, Setup
from tests.support.games import endless_match
from tests.support.sweeps import quick_for

each_game = pytest.mark.parametrize("game", quick_for(["gin"], ["gin", "canasta"]))


def last_legal(masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@each_game
def test_it_plays_as_the_gymnasium_env_does(game):
    opponent = agents.load("greedy", game)
    vec, env = (
        agents.RummyVecEnv(game, opponent=opponent, seed=3),
        RummyEnv(game, opponent=opponent),
    )
    observations, (expected, _) = vec.reset(), env.reset(seed=3)
    episodes = length = 0
    while episodes < 5:
        assert (observations[0] == expected).all()
        actions = last_legal(get_action_masks(vec))
        observations, rewards, dones, infos = vec.step(actions)
        expected, reward, terminated, _, info = env.step(actions[0])
        length += 1
        assert (rewards[0], dones[0]) == (pytest.approx(reward), terminated)
        if terminated:
            assert (infos[0]["terminal_observation"] == expected).all()
            assert infos[0]["episode"] == {"r": reward, "l": length, "t": ANY}
            assert infos[0]["end_reason"] == info["end_reason"]
            assert not infos[0]["TimeLimit.truncated"]
            (expected, _), episodes, length = env.reset(), episodes + 1, 0


@each_game
def test_arrays_are_new_and_masks_are_never_empty_or_lost(game):
    vec = agents.RummyVecEnv(game, 16, seed=0, opponent=agents.load("greedy", game))
    earlier = vec.reset()
    for _ in range(100):
        masks, kept = get_action_masks(VecNormalize(vec)), earlier.copy()
        assert masks.any(axis=1).all()
        observations, *_ = vec.step(last_legal(masks))
        assert (earlier == kept).all()
        earlier = observations


@each_game
def test_a_seed_is_used_once(game):
    vec = agents.RummyVecEnv(game, 4, seed=1)
    first, second = vec.reset(), vec.reset()
    vec.seed(1)
    assert (vec.reset() == first).all()
    assert (second != first).any()


@each_game
def test_an_illegal_action_forfeits_that_game_alone(game):
    vec = agents.RummyVecEnv(
        game, 2, seed=0, illegal="forfeit", opponent=agents.load("greedy", game)
    )
    vec.reset()
    masks = vec.action_masks()
    _, rewards, dones, infos = vec.step(np.array([masks[0].argmin(), masks[1].argmax()]))
    assert rewards.tolist() == [Setup(game).worst_reward, 0]
    assert dones.tolist() == [True, False]
    assert infos[0]["illegal"]


@each_game
def test_a_match_cut_off_is_a_truncation(game):
    vec = agents.RummyVecEnv(game, seed=0, max_turns=2, max_hands=2, **endless_match(game))
    vec.reset()
    done = False
    while not done:
        _, _, (done,), (info,) = vec.step(vec.action_masks().argmax(axis=1))
    assert info["TimeLimit.truncated"]


@pytest.mark.parametrize("game", ["gin"])
def test_stock_maskable_ppo_trains_and_evaluates_without_an_illegal_move(game):
    vec = agents.RummyVecEnv(game, 8, illegal="raise", opponent=agents.load("greedy", game))
    model = MaskablePPO("MlpPolicy", vec, n_steps=16, n_epochs=1, seed=0).learn(256)
    mean, _ = evaluate_policy(model, vec, n_eval_episodes=16, warn=False)
    assert Setup(game).worst_reward < mean < 0
