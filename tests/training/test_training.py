import json
import random
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import agents
from agents import Result
from agents.players.network import checkpoint
from agents.players.network.lineage import lineage_of
from agents.training.ppo.move_counts import MoveCounts
from rummy_env import GAMES, Game, InvalidInput, Setup
from tests.support.runs import last, same_weights

TRAIN = Path(__file__).parents[2] / "train.py"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_run_folder_holds_all_that_it_should(run):
    config = tomllib.loads((run / "config.toml").read_text())
    assert (config["format"], config["seed"], config["steps"]) == (1, 0, 1024)
    assert config["rules"]["next_dealer"] == "alternate"
    assert {"rummy_env", "torch", "numba", "python"} <= set(config["versions"])
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"points/greedy" in next((run / "tensorboard").iterdir()).read_bytes()
    evaluations = json.loads((run / "progress.json").read_text())["evaluations"]
    assert [evaluation["steps"] for evaluation in evaluations] == [512, 1024]
    assert tuple(evaluations[0]["against"]) == agents.baselines("gin")


def test_the_best_checkpoint_is_the_newest_that_is_not_clearly_worse(tmp_path, tiny, monkeypatch):
    scores = iter([1, 9, 8, 2])

    def duel(setup, entrant, rival, *_):
        points = next(scores) if rival.name == "greedy" else 0
        return Result(
            "", "", 2, 0.5, (0, 1), points, (points - 2, points + 2), 2, {}, 0, 0, {}, 0, []
        )

    monkeypatch.setattr("agents.training.run.train.duel", duel)
    folder = agents.train(out=tmp_path, steps=1024, evaluations=4, **tiny)
    assert checkpoint.load(folder).progress["steps"] == 768


def test_the_same_seed_and_steps_give_the_same_agent(run, tmp_path):
    again = agents.train(config=run / "config.toml", out=tmp_path / "again", evaluations=1)
    threaded = agents.train(config=run / "config.toml", out=tmp_path / "threaded", threads=2)
    other = agents.train(config=run / "config.toml", out=tmp_path / "other", seed=1)
    assert same_weights(run, again)
    assert same_weights(run, threaded)
    assert not same_weights(run, other)


def test_a_short_run_learns_to_beat_random_play(tmp_path):
    settings = {"n_envs": 128, "batch_size": 256, "evaluations": 1, "eval_hands": 8}
    folder = agents.train(out=tmp_path, steps=60_000, **settings)
    result, _ = agents.evaluate("gin", [folder, "random"], hands=200)
    assert result.mean_points_ci[0] > 20


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "mlp", "observation": "planes"},
        {"episode": "match", "reward": "win", "rules": {"max_hands": 2, "max_turns": 4}},
    ],
)
def test_other_policies_and_episodes_train(tmp_path, tiny, game, settings):
    folder = agents.train(game, out=tmp_path, steps=512, evaluations=1, **tiny, **settings)
    assert last(folder).progress["steps"] == 512
    assert last(folder).architecture.policy == settings.get("policy", "cards")


@pytest.mark.parametrize(
    ("game", "players"), [*((game, None) for game in GAMES), *(("rummy", n) for n in range(3, 7))]
)
def test_self_play_trains_and_resumes_with_its_snapshots(tmp_path, tiny, game, players):
    rules = {"players": players, "max_hands": 3, "max_turns": 8}
    settings = {"opponent": "Self", "episode": "match", "reward": "win", "rules": rules} | tiny
    before = last(agents.train(game, out=tmp_path, steps=768, evaluations=2, **settings))
    after = last(agents.train(out=tmp_path, resume=True, steps=1024))
    mix = tomllib.loads((tmp_path / "config.toml").read_text())["mix"]
    assert {"self", "snapshots", "greedy"} <= set(mix)
    assert "expert" not in mix
    first, second = (f"snapshot.{number}.value.weight" for number in range(2))
    assert np.array_equal(after.arrays[second], before.arrays[second])
    assert not np.array_equal(after.arrays[first], after.arrays[second])


def test_a_run_can_start_from_another_and_takes_its_shape(tmp_path, tiny):
    settings = {"steps": 256, "evaluations": 1} | tiny
    first = agents.train(out=tmp_path / "first", card_width=8, **settings)
    second = agents.train(out=tmp_path / "second", init=str(first), seed=1, **settings)
    assert last(second).architecture.card_width == 8
    change = last(second).arrays["trunk_out.weight"] - last(first).arrays["trunk_out.weight"]
    assert 0 < abs(change).mean() < 0.03  # Unrelated first weights differ by 0.14.
    with pytest.raises(InvalidInput, match="card_width 8"):
        agents.train(out=tmp_path / "third", init=str(first), card_width=16, **settings)
    with pytest.raises(InvalidInput, match="init cannot be 'greedy'"):
        agents.train(out=tmp_path / "third", init="greedy", **settings)


def test_a_run_can_be_the_opponent(run, tmp_path, tiny):
    folder = agents.train(out=tmp_path, preset="eaai", opponent=str(run), steps=256, **tiny)
    assert str(run) in last(folder).progress["evaluations"][0]["against"]


def test_a_time_budget_ends_the_run(tmp_path, tiny):
    folder = agents.train(out=tmp_path, minutes=0.01, evaluations=1, **tiny)
    assert last(folder).progress["seconds"] >= 0.6


def test_an_existing_run_is_never_overwritten(run, tiny):
    before = contents(run)
    with pytest.raises(InvalidInput, match="add --resume"):
        agents.train(out=run, steps=256, **tiny)
    with pytest.raises(InvalidInput, match="seed 0, not 1"):
        agents.train(out=run, resume=True, seed=1)
    with pytest.raises(InvalidInput, match="other rules"):
        agents.train(out=run, resume=True, rules={"gin_bonus": 1})
    agents.train(out=run, resume=True)
    assert contents(run) == before


def test_runs_get_folders_of_their_own_and_the_latest_resumes(tmp_path, monkeypatch, tiny):
    monkeypatch.chdir(tmp_path)
    first, second = (agents.train(steps=256, **tiny) for _ in range(2))
    assert agents.train(resume=True, steps=512) == second
    assert [last(folder).progress["steps"] for folder in (first, second)] == [256, 512]


def test_resuming_keeps_the_weights_the_optimiser_and_the_curve(run, tmp_path):
    folder = agents.train(out=shutil.copytree(run, tmp_path / "copy"), resume=True, steps=1280)
    before, after = last(run), last(folder)
    steps = "optimizer.value.weight.step"
    updates = after.arrays[steps] / before.arrays[steps]
    assert updates == 1280 / 1024
    assert 0 < abs(after.arrays["value.weight"] - before.arrays["value.weight"]).max() < 0.01
    assert after.progress["evaluations"][:-1] == before.progress["evaluations"]


def test_bad_settings_leave_no_folder(tmp_path):
    with pytest.raises(InvalidInput, match="unknown gin agent"):
        agents.train(out=tmp_path / "run", opponent="nobody")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on(tmp_path, tiny, stop):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in tiny.items()]
    command = [sys.executable, TRAIN, "--out", tmp_path, "--steps", "1e9", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "last.safetensors").exists() and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(InvalidInput, match="another process"):
                agents.train(out=tmp_path, resume=True)
            process.send_signal(stop)
            _, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert "Traceback" not in errors
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "--resume" in errors
    steps = last(tmp_path).progress["steps"]
    agents.train(out=tmp_path, resume=True, steps=steps + 256)
    assert last(tmp_path).progress["steps"] == steps + 256


def moves_logged(folder):
    evaluations = json.loads((folder / "progress.json").read_text())["evaluations"]
    return [evaluation["moves"] for evaluation in evaluations]


def test_the_seed_that_locked_in_learns_and_the_log_shows_it(tmp_path, capsys):
    folder = agents.train(out=tmp_path, seed=4711, steps=40_000, evaluations=1, eval_hands=2)
    (moves,) = moves_logged(folder)
    assert 0.1 < moves["draw discard"] < 0.9
    assert f"draw discard {moves['draw discard']:.0%}" in capsys.readouterr().err
    assert b"moves/draw discard" in next((folder / "tensorboard").iterdir()).read_bytes()


def test_moves_are_counted_where_there_is_a_choice_of_kind():
    setup = Setup("gin")
    number = {action.name: at for at, action in enumerate(setup.actions)}
    decisions = [
        ("draw stock", "draw discard"),
        ("draw discard", "draw stock"),
        ("pass", "draw discard"),
        ("discard 2c", "discard 3c"),
    ]
    masks, counts = np.zeros((4, len(number)), bool), MoveCounts(setup)
    for mask, names in zip(masks, decisions, strict=True):
        mask[[number[name] for name in names]] = True
    counts.add(masks, np.array([number[made] for made, _ in decisions]))
    assert counts.take_shares() == {"draw stock": 1 / 2, "draw discard": 1 / 3, "pass": 1}
    assert counts.take_shares() == {}


def test_a_beginner_at_indian_plays_before_it_may_drop(tmp_path, tiny):
    folder = agents.train("indian", out=tmp_path, steps=2560, evaluations=2, **tiny)
    early, late = moves_logged(folder)
    assert "drop" not in early and late["drop"] > 0


def test_the_callers_generators_and_threads_are_left_alone(tmp_path, tiny):
    def state():
        numpy, threads = np.random.get_state()[1].tobytes(), torch.get_num_threads()
        return random.getstate(), numpy, torch.get_rng_state().tolist(), threads

    before = state()
    agents.train(out=tmp_path, steps=256, **tiny | {"threads": before[-1] + 2})
    assert state() == before


@pytest.mark.parametrize("name", ["curve.png", "progress.json", "best.safetensors"])
def test_training_goes_on_while_a_file_is_held_open(name, tmp_path, tiny, monkeypatch):
    replace, refusals = Path.replace, [True] * 5

    def refusing(draft, target):
        if target.name == name and refusals and refusals.pop():
            raise PermissionError(13, "it is open in a viewer")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr("agents.training.run.train.SAVE_SECONDS", 0)
    with pytest.warns(UserWarning, match=f"{name}: it is open in a viewer; training goes on"):
        agents.train(out=tmp_path, steps=768, evaluations=3, **tiny)
    assert last(tmp_path).progress["steps"] == 768 and (tmp_path / name).stat().st_size


def test_what_was_learnt_is_saved_when_an_opponent_exits(tmp_path, tiny):
    bot = "import itertools, sys\ncalls = itertools.count()\n"
    bot += (
        "def play(view):\n    return sys.exit() if next(calls) > 1200 else view.legal_actions()[0]"
    )
    (tmp_path / "bot.py").write_text(bot)
    with pytest.raises(InvalidInput, match=r"the opponent called sys.exit"):
        agents.train(out=tmp_path / "run", opponent=f"{tmp_path}/bot.py:play", steps=10**5, **tiny)
    assert last(tmp_path / "run").progress["steps"] > 256


def test_a_checkpoint_that_is_copied_alone_keeps_its_unit_and_its_lineage(run, tmp_path):
    for name in ("best.json", "best.safetensors"):
        shutil.copy(run / name, tmp_path)
    views = [Game("gin", seed=0, preset="eaai").view()]
    home, alone = (agents.load(folder, "gin").opinion(views) for folder in (run, tmp_path))
    assert (alone.value_unit, alone.values_are_returns) == ("points", True)
    assert alone.values == home.values
    assert lineage_of(checkpoint.load(tmp_path)) == {("greedy", 1)}


@pytest.mark.parametrize(
    ("steps", "eval_hands", "matches"), [(256, 1000, 0), (10**7, 8, 0), (10**7, 1000, 1000)]
)
def test_the_closing_report_follows_the_budget_and_eval_hands(
    steps, eval_hands, matches, run, rummy, tmp_path, monkeypatch
):
    folder, played = shutil.copytree(run, tmp_path / "run"), Counter()
    config, saved = folder / "config.toml", last(run)
    config.write_text(config.read_text().replace("eval_hands = 8", f"eval_hands = {eval_hands}"))
    saved.progress["steps"] = steps
    checkpoint.save(folder / "last", saved)

    def duel(setup, trained, rival, episodes, seed):
        played[setup.episode] += episodes * (rival.name == "greedy")
        return SimpleNamespace()

    monkeypatch.setattr("agents.arena.duel", duel)
    monkeypatch.setattr("agents.cli.train.table", lambda *_: "")
    assert rummy("train", "--resume", "--out", folder, "--steps=256")[0] == 0
    assert (played["hand"], played["match"]) == (4 * eval_hands, matches)
