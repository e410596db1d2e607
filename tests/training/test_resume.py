"""A run folder never chooses code, and goes on only with the code that it began with."""

import dataclasses
import shutil
from pathlib import Path

import pytest

import agents
from agents.players.names import parse
from agents.players.network import checkpoint
from agents.training.config.settings import overlay, read_config, read_settings
from rummy_env import InvalidInput
from tests.support.ideas import StopAtOnce
from tests.support.runs import BRIEF, SHORT, flags, last, learner_of, train

BOT = """
from pathlib import Path
Path("ran").touch()

def play(view):
    return view.legal_actions()[0]
"""
LOSS = """
import agents

def loss(batch):
    return agents.ppo_loss(batch)
"""
CODE = [
    "theirs/bot.py:play",
    "theirs.bot:play",
    "theirs/bot.py:Net@run:temperature=1",
    "search:worlds=2,policy=theirs/bot.py:Net@run",
    "SB3:theirs/model.zip",
    "sb3:temperature=1",
]


@pytest.fixture
def theirs(run, tmp_path, monkeypatch):
    """Makes a run folder from elsewhere, with some settings changed."""
    monkeypatch.chdir(tmp_path)
    Path("theirs").mkdir()
    Path("theirs/bot.py").write_text(BOT)
    folder = shutil.copytree(run, Path("run"))

    def make(**changes):
        config = read_config(run)
        (folder / "config.toml").write_text(
            dataclasses.replace(config, eval_hands=1, **changes).toml()
        )
        return folder

    return make


@pytest.mark.parametrize("name", CODE)
def test_no_setting_of_a_folder_runs_code(name, theirs, rummy):
    def refusal(**changes):
        status, _, errors = rummy("train", "--resume", "--out", theirs(**changes), "--steps=2000")
        assert status == 2 and not Path("ran").exists()
        return errors

    assert f"--opponent {name}" in refusal(opponent=name)
    assert f"--mix {name}=0.5" in refusal(opponent="self", mix={"self": 0.5, name: 0.5})
    for file in Path("run").glob("*.safetensors"):  # It starts again from its first weights.
        file.unlink()
    assert f"--clone {name}" in refusal(clone=name)
    refusal(init=name)


def test_our_agents_and_paths_need_no_naming():
    names = ["self", "greedy", "ppo:version=1", "search:policy=runs/a:temperature=1,worlds=4"]
    names += ["openspiel", "runs/a/best.safetensors", "C:\\runs\\a", "moves.parquet"]
    assert not [name for name in names if parse(name, "gin").runs_code]


def test_it_resumes_once_the_code_is_named(theirs):
    bot, going = CODE[0], {"out": "run", "resume": True}
    theirs(opponent="self", mix={"greedy": 0.5, bot: 0.5})
    agents.train(**going, steps=1280, mix={bot: 0.5})
    agents.train(**going, steps=1536, config="run/config.toml")
    assert last(Path("run")).progress["steps"] == 1536 and Path("ran").exists()


def test_resuming_takes_other_rules(theirs, run):
    config = read_config(run)
    folder = theirs(opponent=str(run), rules=config.rules | {"gin_bonus": 1})
    with pytest.raises(InvalidInput, match="allow others with --other-rules"):
        agents.train(out=folder, resume=True)
    assert agents.train(out=folder, resume=True, other_rules=True) == folder


def test_changed_code_or_weights_are_refused_until_that_is_allowed(run, tmp_path):
    rival, file = shutil.copytree(run, tmp_path / "rival"), tmp_path / "idea.py"
    file.write_text(LOSS)
    settings = {"opponent": str(rival), "other_rules": True, "loss": f"{file}:loss"}
    settings |= {"out": tmp_path / "run"}
    train(**settings)
    settings |= {"resume": True, "steps": 512}
    file.write_text(LOSS + "WEIGHT = 2")
    with pytest.raises(InvalidInput, match="of the loss has changed since"):
        train(**settings)
    file.write_text(LOSS)
    other = last(run)
    other.arrays["value.bias"] += 1
    checkpoint.save(rival / "best", other)
    with pytest.raises(InvalidInput, match=r"the opponent .*rival has changed since"):
        train(**settings)
    assert last(train(**settings, allow_changes=True)).progress["steps"] == 512


def test_a_sweep_checks_its_finished_and_its_unfinished_runs(tmp_path, rummy, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("idea.py").write_text(LOSS)
    settings = BRIEF | {"loss": "idea.py:loss", "steps": 512}
    train("sweep/base/.seed-1.unfinished", seed=1, callback=StopAtOnce(), **settings)
    words = [
        "sweep",
        "--out=sweep",
        "--seeds=1",
        "--resume",
        "--workers=1",
        *flags(settings, SHORT),
    ]
    assert "a different opponent" in rummy(*words, "--opponent=expert")[2]
    assert rummy(*words)[0] == 0 and last(Path("sweep/base/seed-1")).progress["steps"] == 512
    Path("idea.py").write_text(LOSS + "WEIGHT = 2")
    assert "has changed since" in rummy(*words)[2]
    assert rummy(*words, "--allow-changes", "--other-rules")[0] == 0


def test_a_config_of_the_first_release_means_version_1(tmp_path):
    old, typed = tmp_path / "old.toml", tmp_path / "typed.toml"
    typed.write_text('game = "rummy"\nopponent = "expert"\n')
    old.write_text(typed.read_text() + '[versions]\nrummy_env = "0.1.0"\n')
    run = train(tmp_path / "run", config=old)
    agents.train(out=run, resume=True, steps=512, opponent="expert")
    assert (read_config(run).opponent, last(run).met_in_training) == ("expert", {("expert", 1)})
    for settings, version in [
        (read_settings(run / "config.toml"), 1),
        (overlay(read_settings(old), {"opponent": "expert"}), 2),
        (read_settings(typed), 2),
    ]:
        pool = learner_of(**settings).pool
        assert [entrant.version for entrant in pool.entrants] == [version]


@pytest.mark.parametrize("observation", ["any_table", "any_rules"])
def test_a_stored_bare_ppo_under_a_pooled_observation_is_not_version_1(observation, tmp_path):
    run = train(tmp_path, init="ppo:version=2", observation=observation, other_rules=True)
    config = run / "config.toml"
    config.write_text(config.read_text().replace('"ppo:version=2"', '"ppo"'))
    assert read_config(run).init == "ppo"


def test_a_stored_bare_ppo_under_another_observation_is_still_version_1(tmp_path):
    run = train(tmp_path, init="ppo:version=1", observation="features", other_rules=True)
    config = run / "config.toml"
    config.write_text(config.read_text().replace('"ppo:version=1"', '"ppo"'))  # 0.2.0 wrote that.
    assert read_config(run).init == "ppo:version=1"
    assert last(train(run, resume=True, init="ppo", steps=512)).progress["steps"] == 512
