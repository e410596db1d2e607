"""No command's output replaces a file of another kind, or one that somebody else made."""

import contextlib
import shutil
from pathlib import Path

import pytest

from agents.apps.reports.losses import replay_folder
from agents.cli import main
from agents.outputs import OTHER, RESULTS, TABLE_RESULTS, TIMINGS, kind_of
from rummy_env import Game, save_records
from tests.release.add_samples import SAMPLES

PAIR = "evaluate greedy random --hands=2 --no-replays"
WRITERS = {
    "replay.html": "replay game.jsonl --agent=greedy --out",
    "report.html": f"{PAIR} --html",
    "pairs.json": f"{PAIR} --json",
    "table.json": f"{PAIR} --table --json",
    "pairs.csv": f"{PAIR} --csv",
    "table.csv": f"{PAIR} --table --csv",
    "outcomes.csv": f"{PAIR} --outcomes",
}
THEIRS = {
    "index.html": b"<!doctype html>\n<title>My thesis</title>",
    "package.json": b'{"name": "mine"}',
    "scores.json": b'{"format": 1, "results": []}',
    "cut.json": b'{"format": 2, "game": "gin", "seed": 1, "results": [',
    "marks.csv": b"name,mark\nAnn,9\n",
    "fixtures.csv": b"agent,opponent,date\nAnn,Bo,May\n",
    "late.txt": b" " * 5000 + b"notes",
    "photo.jpg": b"\xff\xd8\xff\xe0\x81",
}
STORED = ["records/gin.jsonl", "run/best.json", "run/progress.json", "checkpoint.safetensors"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("outputs") / "files")
    (folder / "table.json").unlink()
    with contextlib.chdir(folder):
        save_records("game.jsonl", Game("gin", seed=0))
        for name, words in WRITERS.items():
            assert main([*words.split(), name]) == 0
    for name, content in THEIRS.items():
        (folder / name).write_bytes(content)
    return folder


def test_every_kind_of_file_is_told_from_the_others(written):
    kinds = [kind_of(written / name) for name in [*WRITERS, *STORED]]
    assert len(set(kinds)) == len(kinds) and None not in kinds
    assert {kind_of(written / name) for name in THEIRS} == {OTHER}
    earlier = ["results.json", "results-2.json", "exploit.json", "table.json"]
    assert [kind_of(SAMPLES / name) for name in earlier] == [RESULTS] * 3 + [TABLE_RESULTS]
    assert {kind_of(SAMPLES / name) for name in ("timings.json", "timings-2.json")} == {TIMINGS}


@pytest.mark.parametrize("own", WRITERS)
@pytest.mark.parametrize("sweeps", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
def test_an_output_replaces_only_its_own_kind(own, sweeps, written, rummy, monkeypatch):
    monkeypatch.chdir(written)
    for name in sorted({*WRITERS, *THEIRS, *STORED} - {own}) if sweeps else ["marks.csv"]:
        before = Path(name).read_bytes()
        status, _, errors = rummy(*WRITERS[own].split(), name)
        assert status == 2 and f"{name} exists and is" in errors
        assert Path(name).read_bytes() == before
    assert rummy(*WRITERS[own].split(), shutil.copy(own, "any.name"))[0] == 0


def test_two_reports_with_one_stem_keep_their_own_replays():
    assert replay_folder(Path("run.1")) != replay_folder(Path("run.2"))


@pytest.mark.parametrize(
    "suffix",
    ["png", *(pytest.param(each, marks=pytest.mark.exhaustive) for each in ("svg", "pdf"))],
)
def test_a_plot_replaces_only_a_plot(suffix, rummy, tmp_path):
    paper, plot = tmp_path / f"paper.{suffix}", tmp_path / f"plot.{suffix}"
    paper.write_text("years of work")
    words = ["plot", SAMPLES / "run", "--against", "greedy", "--out"]
    assert [rummy(*words, out)[0] for out in (plot, plot, paper)] == [0, 0, 2]
    assert suffix.encode() in plot.read_bytes()[:300].lower()
    assert paper.read_text() == "years of work"
