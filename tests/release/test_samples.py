"""Files that a release wrote still open. Never write a sample again to make these pass."""

import csv
import json
import re
import shutil
import tomllib

import pyarrow.parquet as pq
import pytest

import agents
from agents.apps.reports.losses import worst_losses
from agents.arena.results.reading import read_results
from agents.cli import main
from agents.players.network import checkpoint
from agents.training.config.settings import Config, read_settings
from rummy_env import Game, InvalidInput, load_records
from tests.release import pinning
from tests.release.add_samples import (
    COMMANDS,
    JOURNALED,
    SAMPLES,
    TINY,
    Sampled,
    first_observations,
    opinion,
    write_by_command,
    write_data_set,
    write_results,
    write_table_results,
    write_transcripts,
    zip_opinion,
)

RESULTS = ["results.json", "exploit.json", "results-2.json", "exploit-2.json"]
OBSERVATIONS = json.loads((SAMPLES / "records" / "observations.json").read_text())


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A copy of the samples, as the working folder."""
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))
    return tmp_path / "samples"


def read_json(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("name", ["checkpoint", "checkpoint-3", "run", "tables-run", "rules-run"])
def test_a_network_thinks_what_it_thought(name):
    expected = read_json(SAMPLES / f"{name}.opinion.json")
    assert opinion(SAMPLES / name) == pytest.approx(expected, rel=1e-3, abs=1e-6)


def test_a_checkpoint_that_was_copied_alone_knows_its_unit_and_its_opponents():
    path = SAMPLES / "checkpoint-3.safetensors"
    view = Game("gin", seed=0, episode="match", reward="win").view()
    assert agents.load(path, view.setup).opinion([view]).value_unit == "% of a match"
    assert checkpoint.load(path).met_in_training == {("greedy", 1)}


def test_a_users_own_network_thinks_what_it_thought_and_is_resumed(here):
    expected = read_json(SAMPLES / "own-run.opinion.json")
    assert opinion("own-run", Sampled) == pytest.approx(expected, rel=1e-3, abs=1e-6)
    agents.train(out="own-run", resume=True, policy=Sampled, steps=TINY["steps"] + 1)
    before, after = (checkpoint.load(at / "own-run" / "last").arrays for at in (SAMPLES, here))
    assert after["optimizer.out.bias.step"] > before["optimizer.out.bias.step"]


def test_a_zip_of_our_policy_thinks_what_it_thought():
    expected = read_json(SAMPLES / "card-policy.opinion.json")
    assert zip_opinion(SAMPLES / "card-policy.zip") == pytest.approx(expected, rel=1e-3)


def test_a_solution_is_as_hard_to_exploit_as_it_was():
    solution = agents.load(SAMPLES / "tiny.solution", "gin")
    exact = agents.exploitability(solution, "gin", **solution.setup.options)
    assert exact == pytest.approx(solution.exploitability, abs=1e-5) and exact <= 0.001


def test_a_checkpoint_plays_under_its_own_rules():
    rules = read_json(SAMPLES / "checkpoint.json")["rules"]
    entrants = [SAMPLES / "checkpoint.safetensors", "random"]
    result, _ = agents.evaluate("gin", entrants, matches=4, strict=True, workers=1, **rules)
    assert (result.n, result.forfeits) == (4, 0)


@pytest.mark.parametrize("run", ["run", "tables-run", "rules-run"])
def test_a_run_is_resumed_with_its_history_and_its_optimiser_and_plotted(run, here, rummy):
    before = checkpoint.load(here / run / "last")
    agents.train(out=run, resume=True, steps=TINY["steps"] + 1)
    after = checkpoint.load(here / run / "last")
    assert after.progress["steps"] == before.progress["steps"] + TINY["n_envs"] * TINY["n_steps"]
    assert after.progress["evaluations"][:-1] == before.progress["evaluations"] != []
    counters = [name for name in before.arrays if name.endswith("step")]
    assert counters and all(after.arrays[name] > before.arrays[name] for name in counters)
    # The plot reads the old evaluations together with the new one.
    status, output, _ = rummy("plot", run, "--against", "Expert", "--out", "curve.SVG")
    last = after.progress["evaluations"][-1]["against"]["expert"]
    assert status == 0 and f"{last['mean_points']:+.2f}" in output and "greedy" not in output
    assert "against expert" in (here / "curve.SVG").read_text()


def test_a_sweep_finds_its_finished_run(here, monkeypatch):
    monkeypatch.setattr("agents.training.run.train.train", pytest.fail)
    settings = read_settings(here / "sweep" / "gamma=0.5" / "seed-1" / "config.toml")
    runs = agents.sweep("sweep", [1], {"gamma": [0.5]}, resume=True, **settings)
    ((folder,),) = runs.values()
    assert checkpoint.load(folder).progress["steps"] == TINY["steps"]


@pytest.mark.parametrize(
    "path",
    ["config.toml", "run/config.toml", "tables-run/config.toml", "config-with-agent-versions.toml"],
)
def test_a_config_keeps_every_setting(path):
    saved = tomllib.loads((SAMPLES / path).read_text())
    del saved["format"], saved["versions"]
    read = Config.of(read_settings(SAMPLES / path))
    assert not pinning.broken(saved, tomllib.loads(read.toml()))


@pytest.mark.parametrize("variant", OBSERVATIONS)
def test_records_replay_from_each_kind_of_start(variant):
    path = SAMPLES / "records" / f"{variant}.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    starts = [next(iter(line["start"])) for line in lines if "start" in line]
    assert starts == ["deal", "position", "snapshot"]
    records = list(load_records(path))
    assert records[0].names[0] == "Zoë 0" and records[0].replay().is_over
    moves = [(line["seat"], line["move"]) for line in lines if "move" in line]
    assert [move for record in records for move in record.moves] == moves
    totals = [line["totals"] for line in lines if "result" in line]
    assert [record.replay().totals for record in records] == totals
    assert list(map(first_observations, records)) == OBSERVATIONS[variant]


@pytest.mark.parametrize("name", [*RESULTS, "judged-results.json", "table.json", "table-2.json"])
def test_results_are_reported(name, here, rummy):
    status, output, errors = rummy(
        "report", name, "--html=page.html", "--csv=sheet.csv", "--no-replays"
    )
    assert (status, errors) == (0, "")
    stored = read_json(here / name)
    expected = stored.get("results") or stored["agents"] + stored["partnerships"]
    with (here / "sheet.csv").open(encoding="utf-8") as sheet:
        for row, figures in zip(csv.DictReader(sheet), expected, strict=True):
            assert float(row["mean_points"]) == figures["mean_points"]
            for text in (output, (here / "page.html").read_text()):
                assert f"{figures['mean_points']:+z,.2f}" in text and row["agent"] in text


@pytest.mark.parametrize("name", RESULTS)
def test_the_stored_actions_of_the_worst_losses_replay(name):
    losses = worst_losses(read_results(SAMPLES / name))
    assert len(losses) == 3 and all(loss.record.replay().is_over for loss in losses)


def keys_of(value):
    if isinstance(value, list):
        return {key: keys for item in value for key, keys in keys_of(item).items()}
    return {key: keys_of(item) for key, item in value.items()} if isinstance(value, dict) else {}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("results.json", write_results),
        ("results-2.json", write_results),
        pytest.param("table.json", write_table_results, marks=pytest.mark.exhaustive),
    ],
)
def test_new_results_have_all_the_old_keys(name, write, tmp_path):
    write(tmp_path / name)
    old, new = (read_json(folder / name) for folder in (SAMPLES, tmp_path))
    del old["versions"]  # Only those that are installed.
    assert not pinning.broken(keys_of(old), keys_of(new))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_its_old_file_with_one_that_has_all_its_keys(name, here):
    write_by_command(here / name)
    old, new = (read_json(folder / name) for folder in (SAMPLES, here))
    old.pop("versions", None)
    assert not pinning.broken(keys_of(old), keys_of(new))


def test_judged_results_keep_their_verdict_their_figures_and_the_version_of_a_search():
    read = read_results(SAMPLES / "judged-results.json")
    stored = read_json(SAMPLES / "judged-results.json")
    assert (read.agents[0].version, read.agents[0].search_version) == (2, 2)
    assert read.sprt["verdict"] == stored["sprt"]["verdict"]
    for key in ("adjusted_points", "points_lost"):
        assert getattr(read.results[0], key) == stored["results"][0][key] != 0


def test_a_new_data_set_has_all_the_old_columns(tmp_path):
    write_data_set(tmp_path / "dataset.parquet")
    old, new = (pq.read_table(folder / "dataset.parquet") for folder in (SAMPLES, tmp_path))
    old.validate(full=True)
    assert all(new.schema.field(field.name).type == field.type for field in old.schema)
    about, now = (json.loads(table.schema.metadata[b"rummy_env"]) for table in (old, new))
    del about["versions"]
    assert not pinning.broken(about, now)


def resume_the_tournament(here, monkeypatch):
    (path,) = (here / "journal").iterdir()
    # Its name has a digest of the release, so a later one would not look for it.
    monkeypatch.setattr("agents.arena.run.journal.digest", lambda _: path.stem.partition("-")[2])
    return agents.tournament(**JOURNALED, state="journal", resume=True)


def test_a_tournament_is_resumed_without_playing_again(here, monkeypatch):
    monkeypatch.setattr("agents.arena.run.play.Job.play", lambda *_: pytest.fail("played again"))
    weak, strong = resume_the_tournament(here, monkeypatch).results
    assert weak.n == JOURNALED["hands"] and weak.mean_points == -strong.mean_points < 0


def make_newer(path):
    text, count = re.subn(r'(format"?(?::| =)) 1\b', r"\1 99", path.read_text(), count=1)
    assert count
    path.write_text(text)


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("checkpoint.json", "evaluate checkpoint.safetensors random"),
        ("config.toml", "train --config config.toml --out new"),
        ("run/config.toml", "train --resume --out run"),
        ("run/last.json", "train --resume --out run"),
        ("run/progress.json", "plot run --out curve.png"),
        (
            "sweep/gamma=0.5/seed-1/config.toml",
            "sweep --out sweep --seeds 1 --vary gamma=0.5 --resume",
        ),
        ("results.json", "report results.json"),
        ("table.json", "report table.json"),
    ],
)
def test_a_newer_format_is_refused(path, command, here, capsys):
    make_newer(here / path)
    assert main(command.split()) == 2
    assert re.search(f"{path}: it has format 99, .* upgrade", capsys.readouterr().err)


def test_transcripts_keep_their_keys_and_may_be_replaced(here):
    path = here / "transcripts.jsonl"
    old = json.loads(path.read_text().splitlines()[0])
    write_transcripts(path)
    new = json.loads(path.read_text().splitlines()[0])
    assert old.keys() <= new.keys() and old["calls"][0].keys() <= new["calls"][0].keys()


def test_a_newer_record_or_journal_is_refused(here, monkeypatch):
    for path in (here / "records" / "gin.jsonl", *(here / "journal").iterdir()):
        make_newer(path)
    with pytest.raises(InvalidInput, match=r"line 1: it has format 99, .* upgrade"):
        next(load_records("records/gin.jsonl"))
    with pytest.raises(InvalidInput, match=r"it has format 99, .* upgrade"):
        resume_the_tournament(here, monkeypatch)
