"""`observation="none"`, for those who read views or only masks."""

import numpy as np
import pytest

import agents
from rummy_env import Batch, Game, InvalidInput, Setup


def test_a_gin_batch_plays_the_same_without_observations():
    bare, full = (Batch("gin", 5, seed=3, observation=kind) for kind in ("none", "planes"))
    steps = bare.reset(), full.reset()
    for _ in range(30):
        assert (steps[0].observation.shape, steps[0].observation.dtype) == ((5, 0), np.float32)
        assert all(map(np.array_equal, steps[0][1:], steps[1][1:]))
        actions = full.random_actions()
        steps = bare.step(actions), full.step(actions)
    assert bare.views().observation.shape == full.views().encode("none").shape == (5, 0)
    assert np.array_equal(bare.views().encode("planes"), steps[1].observation)


def test_its_layout_is_empty():
    setup = Setup("gin", observation="none")
    assert (setup.observation_size, dict(setup.layout)) == (0, {})
    assert Game("gin", observation="none").view().observation.shape == (0,)


def test_what_needs_numbers_refuses_it(tmp_path):
    with pytest.raises(InvalidInput, match="training needs an observation"):
        agents.train("gin", out=tmp_path / "run", observation="none")
    with pytest.raises(InvalidInput, match="a data set needs an observation"):
        agents.write_dataset(tmp_path / "rows.parquet", "gin", ["random"], observation="none")
    assert not list(tmp_path.iterdir())
