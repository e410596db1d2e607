"""Imitating a teacher before PPO."""

import numpy as np
import pytest

import agents
from agents.training.ppo.behavior_cloning import _converted
from rummy_env import GAMES, Batch, InvalidInput, Setup
from tests.support.ideas import Net

BRIEF = {"steps": 1, "evaluations": 1, "n_envs": 128, "batch_size": 128, "eval_hands": 2}


def agreement(folder, teacher):
    batch, pupil, same = Batch("gin", 200, seed=9), agents.load(folder, "gin"), []
    batch.reset()
    for _ in range(12):
        views = batch.views()
        actions, has_choice = teacher.act(views), views.action_mask.sum(axis=1) > 2
        same += (pupil.act(views) == actions)[has_choice].tolist()
        batch.step(actions)
    return np.mean(same)


def test_it_imitates_an_agent_or_a_data_set(tmp_path):
    greedy, data = agents.load("greedy", "gin", seed=0), tmp_path / "moves.parquet"
    agents.write_dataset(data, "gin", ["greedy"], hands=300)
    settings = {"clone_steps": 15_000, "learning_rate": 1e-4, "threads": 1, **BRIEF}
    alone = agreement(agents.train(out=tmp_path / "alone", **settings), greedy)
    for name, teacher in [("name", "greedy"), ("object", greedy), ("data", data)]:
        folder = agents.train(out=tmp_path / name, clone=teacher, **settings)
        assert agreement(folder, greedy) > alone + 0.2
    assert agents.train(out=tmp_path / "object", resume=True, steps=2000) == tmp_path / "object"


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("kind", ["cards", "planes"])
def test_a_data_sets_features_give_the_other_observations(game, kind):
    batch = Batch(game, 50, seed=0, episode="match")
    batch.reset()
    for _ in range(60):
        views, wanted = batch.views(), Setup(game, observation=kind)
        np.testing.assert_array_equal(
            _converted(views.observation, batch.setup, wanted), views.encode(kind)
        )
        batch.step(batch.random_actions())


def test_a_teacher_that_does_not_fit_is_refused(tmp_path):
    agents.write_dataset(
        tmp_path / "planes.parquet", "gin", ["greedy"], hands=1, observation="planes"
    )
    (tmp_path / "text.parquet").write_text("no table")
    for name, settings, message in [
        ("planes", {}, "it has the observation planes, and the network reads cards"),
        ("planes", {"policy": Net}, "no history and no features of your own"),
        ("planes", {"game": "rummy"}, r"it is of Setup\('gin'"),
        ("text", {}, "is not a valid data set"),
        ("missing", {}, "cannot read the data set"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            agents.train(out=tmp_path / "run", clone=tmp_path / f"{name}.parquet", **settings)
    assert not (tmp_path / "run").exists()
