"""No command's output replaces a file of another kind, or one that somebody else made."""

import shutil
from pathlib import Path

import pytest

from agents.cli import main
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
    "index.html": "<!doctype html>\n<title>My thesis</title>",
    "package.json": '{"name": "mine"}',
    "marks.csv": "name,mark\nAnn,9\n",
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save_records("game.jsonl", Game("gin", seed=0))
        for name, words in WRITERS.items():
            assert main([*words.split(), name]) == 0
    for name, text in THEIRS.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("own", WRITERS)
def test_an_output_replaces_only_its_own_kind(own, written, rummy, monkeypatch):
    monkeypatch.chdir(written)
    for name in sorted({*WRITERS, *THEIRS} - {own}):
        before = Path(name).read_bytes()
        status, _, errors = rummy(*WRITERS[own].split(), name)
        assert status == 2 and f"{name} exists and is" in errors
        assert Path(name).read_bytes() == before
    assert rummy(*WRITERS[own].split(), own)[0] == 0


@pytest.mark.parametrize("name", ["results.json", "results-2.json"])
def test_the_results_of_earlier_releases_are_results(name, rummy, tmp_path):
    assert rummy(*PAIR.split(), "--json", shutil.copy(SAMPLES / name, tmp_path))[0] == 0


def test_two_reports_with_one_stem_keep_their_own_replays(rummy, tmp_path, monkeypatch):
    monkeypatch.setattr("agents.apps.reports.losses._replay", lambda *_: "a replay")
    for seed in (1, 2):
        page = tmp_path / f"run.{seed}"
        rummy("evaluate", "greedy", "random", "--hands=2", f"--seed={seed}", "--html", page)
    assert len(list(tmp_path.glob("*-replays"))) == 2


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_plot_replaces_only_a_plot(suffix, rummy, tmp_path):
    paper, plot = tmp_path / f"paper.{suffix}", tmp_path / f"plot.{suffix}"
    paper.write_text("years of work")
    statuses = [rummy("plot", SAMPLES / "run", "--out", out)[0] for out in (plot, plot, paper)]
    assert statuses == [0, 0, 2]
    assert paper.read_text() == "years of work"
