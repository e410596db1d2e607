import json
import random
import shutil
import signal
import time
import tomllib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

import agents
from agents.players.names import weights_folder
from agents.players.network import checkpoint
from agents.training.config.settings import Config, read_config
from agents.training.ppo.collector import MoveCounts
from rummy_env import GAMES, Game, InvalidInput, Setup
from tests.support.runs import (
    BRIEF,
    IDEAS,
    SHORT,
    evaluations,
    flags,
    last,
    learner_of,
    same_weights,
    train,
    views_after,
)
from tests.support.sweeps import quick_for


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_run_folder_holds_all_that_it_should(run):
    config = tomllib.loads((run / "config.toml").read_text())
    assert (config["format"], config["seed"], config["steps"]) == (1, 0, 1024)
    assert config["rules"]["next_dealer"] == "alternate"
    assert {"rummy_env", "torch", "numba", "python"} <= set(config["versions"])
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"points/greedy" in next((run / "tensorboard").iterdir()).read_bytes()
    assert [evaluation["steps"] for evaluation in evaluations(run)] == [512, 1024]
    assert tuple(evaluations(run)[0]["against"]) == agents.baselines("gin")


def test_the_best_checkpoint_is_the_newest_that_is_not_clearly_worse(tmp_path, monkeypatch):
    scores = iter([1, 9, 8, 2])

    def duel(setup, entrant, rival, *_):
        points = next(scores) if rival.name == "greedy" else 0
        wins = {"n": 2, "win_rate": 0.5, "win_rate_ci": (0, 1)}
        return SimpleNamespace(mean_points=points, mean_points_ci=(points - 2, points + 2), **wins)

    monkeypatch.setattr("agents.training.run.train.duel", duel)
    folder = train(tmp_path, steps=1024, evaluations=4)
    assert checkpoint.load(folder).progress["steps"] == 768


def test_the_same_seed_and_steps_give_the_same_agent(tmp_path):
    first = train(tmp_path / "first", steps=768, evaluations=2)
    settings = {"config": first / "config.toml", "evaluations": 1}
    assert same_weights(first, agents.train(out=tmp_path / "threaded", threads=2, **settings))
    assert not same_weights(first, agents.train(out=tmp_path / "other", seed=1, **settings))


@pytest.mark.parametrize("game", quick_for(["rummy"], ["rummy", "canasta"]))
def test_self_play_trains_and_resumes_with_its_snapshots(tmp_path, game):
    rules = SHORT | {"players": 4 if game == "rummy" else None}
    settings = {"opponent": "Self", "episode": "match", "reward": "win", "rules": rules}
    settings["mix"] = {"self": 2, "snapshots": 1, "greedy": 1}
    before = last(train(tmp_path, game=game, steps=768, evaluations=2, card_width=8, **settings))
    after = last(agents.train(out=tmp_path, resume=True, steps=1024))
    first, second = (f"snapshot.{number}.value.weight" for number in range(2))
    assert np.array_equal(after.arrays[second], before.arrays[second])
    assert not np.array_equal(after.arrays[first], after.arrays[second])


@pytest.mark.parametrize("game", GAMES)
def test_self_play_holds_expert_out(game):
    mix = Config.of({"game": game, "opponent": "self"}).mix
    assert {"self", "greedy"} <= mix.keys() and "expert" not in mix


@pytest.mark.parametrize(
    ("settings", "observation"),
    [
        ({}, "any_table"),
        ({"loss": "mine.py:loss", "mix": {"self": 1, "ppo": 1}}, "any_table"),
        ({"observation": "features"}, "features"),
        ({"opponent": "greedy"}, "features"),
        ({"policy": "mlp"}, "features"),
        ({"shaping": "mine.py:potential"}, "features"),
        ({"clone": "moves.parquet"}, "features"),
        ({"mix": {"self": 1, "mine.py:Bot": 1}}, "features"),
        ({"mix": {"self": 1, (lambda view: 0): 1}}, "features"),
    ],
)
def test_self_play_reads_any_table_unless_something_may_need_features(settings, observation):
    assert Config.of({"opponent": "self"} | settings).observation == observation


def test_a_run_can_start_from_another_and_takes_its_shape(tmp_path):
    first = train(tmp_path / "first", card_width=8)
    second = train(tmp_path / "second", init=str(first), opponent=str(first), seed=1)
    assert last(second).architecture.card_width == 8
    assert str(first) in evaluations(second)[0]["against"]
    change = last(second).arrays["trunk_out.weight"] - last(first).arrays["trunk_out.weight"]
    assert 0 < abs(change).mean() < 0.03  # Unrelated initial weights differ by 0.14.
    with pytest.raises(InvalidInput, match="card_width 8"):
        train(tmp_path / "third", init=str(first), card_width=4)
    with pytest.raises(InvalidInput, match="init cannot be 'greedy'"):
        train(tmp_path / "third", init="greedy")


@pytest.mark.parametrize("policy", ["cards", "mlp"])
def test_a_wider_network_starts_with_the_same_opinions_and_then_uses_its_new_units(
    policy, tmp_path
):
    narrow = train(tmp_path / "narrow", policy=policy, card_width=6, trunk_width=8, steps=1024)
    wider = {"init": str(narrow), "card_width": 11, "trunk_width": 12}
    unchanged = train(tmp_path / "unchanged", **wider, learning_rate=1e-9)
    views = views_after(5, **SHORT)
    old, new = (
        agents.load(run / "last", views.setup).opinion(views) for run in (narrow, unchanged)
    )
    np.testing.assert_allclose(new.probabilities, old.probabilities, atol=1e-5)
    np.testing.assert_allclose(new.values, old.values, atol=1e-4)
    trained = last(train(tmp_path / "trained", **wider))
    assert abs(trained.arrays["value.weight"][:, 8:]).max() > 1e-4


def test_a_time_budget_ends_the_run(tmp_path):
    folder = train(tmp_path, steps=None, minutes=0.002)
    assert last(folder).progress["seconds"] >= 0.12


def test_an_existing_run_is_never_overwritten(run):
    before = contents(run)
    with pytest.raises(InvalidInput, match="add --resume"):
        train(run)
    with pytest.raises(InvalidInput, match="seed 0, not 1"):
        agents.train(out=run, resume=True, seed=1)
    with pytest.raises(InvalidInput, match="other rules"):
        agents.train(out=run, resume=True, rules={"gin_bonus": 1})
    agents.train(out=run, resume=True)
    assert contents(run) == before


def test_runs_get_folders_of_their_own_and_the_latest_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (train(None) for _ in range(2))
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
    assert counts.pop_shares() == {"draw stock": 1 / 2, "draw discard": 1 / 3, "pass": 1}
    assert counts.pop_shares() == {}


def test_a_beginner_at_indian_plays_before_it_may_drop():
    learner = learner_of(game="indian", n_envs=16, opponent="self", mix={"self": 1}, card_width=8)
    callback = learner.begin()
    learner.update(0, callback)
    assert "drop" not in learner.moves
    for _ in range(12):
        learner.update(0.7, callback)
        if learner.moves.get("drop"):
            return
    pytest.fail("it never dropped")


def test_the_callers_generators_and_threads_are_left_alone(tmp_path):
    def state():
        numpy, threads = np.random.get_state()[1].tobytes(), torch.get_num_threads()
        return random.getstate(), numpy, torch.get_rng_state().tolist(), threads

    before = state()
    train(tmp_path, threads=before[-1] + 2)
    assert state() == before


@pytest.mark.parametrize("name", ["curve.png", "progress.json", "best.safetensors"])
def test_training_goes_on_while_a_file_is_held_open(name, tmp_path, monkeypatch):
    replace, refusals = Path.replace, [True] * 5

    def refusing(draft, target):
        if target.name == name and refusals and refusals.pop():
            raise PermissionError(13, "it is open in a viewer")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    monkeypatch.setattr("agents.training.run.train._SAVE_SECONDS", 0)
    with pytest.warns(UserWarning, match=f"{name}: it is open in a viewer; training goes on"):
        train(tmp_path, steps=768, evaluations=3)
    assert last(tmp_path).progress["steps"] == 768 and (tmp_path / name).stat().st_size


def test_what_was_learnt_is_saved_when_an_opponent_exits(tmp_path):
    bot = "import itertools, sys\ncalls = itertools.count()\n"
    bot += (
        "def play(view):\n    return sys.exit() if next(calls) > 1200 else view.legal_actions()[0]"
    )
    (tmp_path / "bot.py").write_text(bot)
    with pytest.raises(InvalidInput, match=r"the opponent called sys.exit"):
        train(tmp_path / "run", opponent=f"{tmp_path}/bot.py:play", steps=10**5)
    assert last(tmp_path / "run").progress["steps"] > 256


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
    monkeypatch.setattr("agents.cli.train.pairs_table", lambda *_: "")
    assert rummy("train", "--resume", "--out", folder, "--steps=256")[0] == 0
    assert (played["hand"], played["match"]) == (4 * eval_hands, matches)


@pytest.mark.exhaustive
def test_a_short_run_beats_random_play_and_keeps_trying_both_draws(tmp_path):
    settings = {"n_envs": 128, "batch_size": 256, "evaluations": 1, "eval_hands": 2, "threads": 1}
    folder = agents.train(out=tmp_path, seed=4711, steps=60_000, **settings)
    assert 0.1 < evaluations(folder)[0]["moves"]["draw discard"] < 0.9
    result, _ = agents.evaluate("gin", [folder, "random"], hands=200)
    assert result.mean_points_ci[0] > 20


def test_the_log_shows_how_often_each_kind_of_move_is_chosen(tmp_path, capsys):
    (evaluation,) = evaluations(train(tmp_path))
    assert f"draw discard {evaluation['moves']['draw discard']:.0%}" in capsys.readouterr().err
    assert b"moves/draw discard" in next((tmp_path / "tensorboard").iterdir()).read_bytes()


@pytest.mark.parametrize("observation", ["planes", "cards"])
def test_an_mlp_trains_on_its_observation_and_plays_under_any(observation, tmp_path):
    saved = last(train(tmp_path, policy="mlp", observation=observation, trunk_width=8))
    assert (saved.architecture.policy, saved.setup.observation) == ("mlp", observation)
    view = Game("gin", seed=0, **SHORT).view()
    assert agents.load(tmp_path, "gin").choose(view) in view.legal_actions()


def test_results_mark_the_opponents_that_a_network_or_its_ancestors_met(tmp_path):
    settings = {"game": "rummy", "other_rules": True}
    first = train(tmp_path / "a", init="ppo:version=1", opponent="random", **settings)
    second = train(tmp_path / "b", init=str(first), opponent="ppo", **settings)
    shutil.rmtree(first)
    (second / "config.toml").unlink()
    names = ["random", "greedy", "expert:version=1", "expert", "ppo:version=1", "ppo"]
    done = agents.tournament(agents=[("mine", second), *names], hands=2, **settings, **SHORT)
    met = {name: [] for name in ["mine", *names]}
    for result in done.results:
        met[result.agent] += [result.opponent] if result.met_in_training else []
    assert {name: others for name, others in met.items() if others} == {
        "mine": ["random", "greedy", "expert:version=1", "ppo"],
        "ppo:version=1": ["greedy", "expert:version=1"],
        "ppo": ["greedy"],
    }
    assert "ppo:version=1 met greedy and expert:version=1 in training." in str(done)


def test_a_run_builds_its_config_once(tmp_path, monkeypatch):
    calls, build = [], Config.of
    monkeypatch.setattr(Config, "of", lambda settings: calls.append(1) or build(settings))
    train(tmp_path, init="ppo:version=1", policy=agents.CardNetwork, other_rules=True)
    assert len(calls) == 1


def test_ctrl_c_saves_the_run_which_is_locked_until_then(tmp_path, rummy, monkeypatch):
    class Interrupt(BaseCallback):
        def _on_step(self):
            return True

        def _on_rollout_end(self):
            with pytest.raises(InvalidInput, match="another process"):
                agents.train(out=tmp_path, resume=True)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("agents.cli.train._callback", lambda _: Interrupt())
    words = flags(BRIEF | {"steps": "1e9", "out": tmp_path, "callback": "any"}, SHORT)
    status, _, errors = rummy("train", *words)
    assert status == 130 and "--resume" in errors
    assert last(tmp_path).progress["steps"] == 256
    assert last(agents.train(out=tmp_path, resume=True, steps=512)).progress["steps"] == 512


@pytest.mark.parametrize(
    ("words", "version"),
    [
        ("--players=3", 3),
        ("--players=3 --observation=any_table", 2),
        ("--observation=features --init=ppo:version=1 --hands=6", 1),
        ("--players=3 --observation=features", None),
        ("--card-width=8", None),
        (f"--policy={IDEAS}:Plain", None),
    ],
)
def test_exploit_says_what_it_started_from(words, version, rummy, tmp_path):
    settings = BRIEF | {"game": "rummy", "matches": 2, "out": tmp_path / "run"}
    file, for_points = tmp_path / "result.json", "--hands" in words
    status, out, _ = rummy(
        "exploit", "expert", *flags(settings, SHORT), *words.split(), "--json", file
    )
    document, config = json.loads(file.read_text()), read_config(tmp_path / "run")
    assert (status, document["results"][0]["opponent_version"]) == (0, 2)
    assert (config.episode, config.reward) == (
        ("hand", "points") if for_points else ("match", "win")
    )
    assert ("points a hand (" if for_points else "of matches (") in out
    if version is None:
        assert document["init"] is None and "from random weights" in out
    else:
        digest = checkpoint.load(weights_folder(version) / "rummy-classic").digest
        name = "ppo" if version == 3 else f"ppo:version={version}"
        assert document["init"] == {"name": name, "version": version, "sha256": digest}
