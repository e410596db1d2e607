"""Behavior cloning imitates a teacher before PPO."""

import numpy as np
import pytest

import agents
from agents.training.ppo.behavior_cloning import _convert_observations
from rummy_env import GAMES, Batch, InvalidInput, Setup
from tests.support.ideas import Net
from tests.support.runs import last, train
from tests.support.sweeps import quick_for


def agreement(folder, teacher):
    batch, pupil, same = Batch("gin", 200, seed=9), agents.load(folder, "gin", other_rules=True), []
    batch.reset()
    for _ in range(12):
        views = batch.views()
        actions, has_choice = teacher.act(views), views.action_mask.sum(axis=1) > 2
        same += (pupil.act(views) == actions)[has_choice].tolist()
        batch.step(actions)
    return np.mean(same)


@pytest.mark.parametrize("source", quick_for(["data"], ["name", "object", "data"]))
def test_it_imitates_an_agent_or_a_data_set(source, tmp_path):
    greedy, data = agents.load("greedy", "gin", seed=0), tmp_path / "moves.parquet"
    agents.write_dataset(data, "gin", ["greedy"], hands=150)
    settings = {"clone_steps": 5_000, "learning_rate": 1e-4, "card_width": 16, "trunk_width": 16}
    alone = agreement(train(tmp_path / "alone", **settings), greedy)
    teacher = {"name": "greedy", "object": greedy, "data": data}[source]
    folder = train(tmp_path / "pupil", clone=teacher, **settings)
    assert agreement(folder, greedy) > alone + 0.2
    assert agents.train(out=folder, resume=True, steps=257) == folder


@pytest.mark.parametrize("game", quick_for(["gin"], GAMES))
@pytest.mark.parametrize("kind", ["cards", "planes"])
def test_a_data_sets_features_give_the_other_observations(game, kind):
    batch = Batch(game, 50, seed=0, episode="match")
    batch.reset()
    for _ in range(60):
        views, wanted = batch.views(), Setup(game, observation=kind)
        np.testing.assert_array_equal(
            _convert_observations(views.observation, batch.setup, wanted), views.encode(kind)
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


def test_a_teacher_is_watched_as_it_plays_and_joins_the_lineage(tmp_path):
    asked = []

    def teacher(view):
        asked.append(view)
        return view.legal_actions()[0]

    train(tmp_path / "own", clone=teacher, clone_steps=300)
    assert len(asked) == 2 * 256  # It plays whole rollouts.
    folder = train(tmp_path / "ours", clone="expert", clone_steps=1)
    assert last(folder).met_in_training == {("greedy", 1), ("expert", 1)}
