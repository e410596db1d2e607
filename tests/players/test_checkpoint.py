"""A checkpoint says all that is needed to play it, and those of earlier releases are upgraded."""

import dataclasses
import json
import shutil

import numpy as np
import pytest

import agents
from agents.arena import enter
from agents.players.names import weights_folder
from agents.players.network import checkpoint
from rummy_env import InvalidInput, Setup
from tests.release.add_samples import SAMPLES, Sampled
from tests.support.runs import views_after


def copy_alone(folder, to):
    to.mkdir(exist_ok=True)
    for name in ("best.json", "best.safetensors"):
        shutil.copy(folder / name, to)
    return to


def old_run(folder, **changes):
    """Copy a run of release 0.1.0, which met greedy and patient, and change its config."""
    config = shutil.copytree(SAMPLES / "run", folder) / "config.toml"
    lines = "".join(f"{name} = {json.dumps(str(value))}\n" for name, value in changes.items())
    config.write_text(lines + config.read_text())
    return folder


@pytest.mark.parametrize("version", [None, 1, 2])
def test_a_copy_alone_plays_the_same_search_as_in_its_folder(version, run, tmp_path):
    home = weights_folder(version) / "gin-standard" if version else run
    views = views_after(15, count=12, preset="standard" if version else "eaai")
    names = [f"search:worlds=4,seed=1,policy={at}" for at in (home, copy_alone(home, tmp_path))]
    one, other = (agents.load(name, "gin") for name in names)
    assert one.act(views).tolist() == other.act(views).tolist()
    opinions = [agent.policy.opinion(views) for agent in (one, other)]
    np.testing.assert_array_equal(*(opinion.values for opinion in opinions))
    unit = "% of a match" if version == 1 else "points"
    assert (opinions[1].value_unit, opinions[1].values_are_returns) == (unit, True)
    met = {("greedy", 1), ("patient", 1)} if version else {("greedy", 1)}
    assert other.policy.checkpoint.met_in_training == met


def test_a_default_run_names_the_observation_that_it_reads(run):
    description = json.loads((run / "best.json").read_text())
    assert (description["format"], description["network"]["observation"]) == (3, "cards")


def test_a_current_checkpoint_never_reads_a_config(run, tmp_path):
    (copy_alone(run, tmp_path) / "config.toml").write_text("[")
    assert checkpoint.load(tmp_path).returns.points_scale == 25


def test_an_old_checkpoint_takes_its_unit_and_lineage_from_its_run(tmp_path):
    saved = checkpoint.load(SAMPLES / "run")
    assert (saved.setup.observation, saved.returns.reward) == ("cards", "points")
    assert saved.met_in_training == {("greedy", 1), ("patient", 1)}
    checkpoint.save(tmp_path / "again", saved)
    again = checkpoint.load(tmp_path / "again")
    assert dataclasses.replace(again, arrays={}) == dataclasses.replace(saved, arrays={})


@pytest.mark.parametrize("config", [None, "steps = 5", (SAMPLES / "config.toml").read_text()])
def test_an_old_checkpoint_away_from_its_run_has_no_unit(config, tmp_path):
    copy_alone(SAMPLES / "run", tmp_path)
    if config:  # It is a user's own file, or that of another run.
        (tmp_path / "config.toml").write_text(config)
    agent = agents.load(tmp_path, "gin")
    opinion = agent.opinion(views_after(0))
    assert (opinion.value_unit, opinion.values_are_returns) == ("", False)
    assert not agent.checkpoint.met_in_training


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "[" + text, "line 1"),
        (lambda text: text.partition("[mix]")[0], "it lacks 'rules'"),
        (lambda text: "", "it lacks 'game'"),
        (lambda text: text.replace("gamma = 1.0", "gamma = 'one'"), "gamma"),
        (lambda text: "a." * 20_000 + "a = 1", "dotted key"),
    ],
)
def test_a_damaged_config_beside_an_old_checkpoint_is_named(damage, cause, tmp_path):
    config = old_run(tmp_path / "run") / "config.toml"
    config.write_text(damage(config.read_text()))
    with pytest.raises(InvalidInput, match=f"config.toml.*{cause}.*repair or remove it"):
        agents.load(config.parent, "gin")


@pytest.mark.parametrize("teacher", ["search", "search:policy=ppo"])
def test_an_old_lineage_follows_init_and_tells_the_two_searches_apart(teacher, tmp_path):
    first = old_run(tmp_path / "first", clone=teacher, init=tmp_path / "second")  # It is a circle.
    second, setup = old_run(tmp_path / "second", init=first / "last"), Setup("gin")
    names = {"search": "search", "search:policy=ppo": "search:policy=ppo:version=1"}
    mine, *others = enter(setup, [second, *names.values()])
    assert [other.name for other in others if mine.has_met(other, setup)] == [names[teacher]]


def test_a_class_that_asks_for_another_history_gets_a_warning(tmp_path):
    saved = checkpoint.load(SAMPLES / "own-run")
    assert saved.history is None
    checkpoint.save(tmp_path / "best", dataclasses.replace(saved, history=5))
    with pytest.warns(UserWarning, match="trained with history=5, but its class asks for 2"):
        agents.load(tmp_path, "gin", policy=Sampled)
