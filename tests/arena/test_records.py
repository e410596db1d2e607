"""A tournament's records are the games that it scored."""

import contextlib
import json

import pytest

import agents
from agents.apps.reports.losses import worst_losses
from agents.arena.results.reading import read_results
from agents.cli import main
from rummy_env import GAMES, InvalidInput, load_records
from tests.support.remembering import Diary
from tests.support.sweeps import quick_for


def first_action(view):
    return view.legal_actions()[0]


def replayed(path):
    """Return each game's names, and what each seat earned when its moves are made again."""
    games = []
    for record in load_records(path):
        game, earned = next(record.steps()), [0.0] * record.setup.players
        for _, action in record.replay().moves:
            earned = [a + b for a, b in zip(earned, game.step(action), strict=True)]
        games.append((record.names, earned if game.is_over else None))
    return games


@pytest.mark.parametrize("name", quick_for(["gin"], GAMES))
def test_the_records_of_compiled_play_earn_the_outcomes(name, tmp_path):
    path = tmp_path / "games.jsonl"
    done = agents.tournament(name, ["greedy", "random"], hands=6, seed=1, records=path)
    outcomes, games = done.outcomes(), replayed(path)
    rows = range(len(outcomes["deal"]) // (2 if done.setup.sides == 2 else 1))
    for row, (names, earned) in zip(rows, games, strict=True):
        side = outcomes["side"][row]
        assert names[side] == outcomes["agent"][row] != names[side - 1]
        assert earned[side] == pytest.approx(outcomes["points"][row])


@pytest.mark.parametrize("in_order", [False, True])
def test_the_records_of_a_table_follow_its_outcomes(tmp_path, monkeypatch, in_order):
    monkeypatch.setattr("agents.arena.run.schedule.SMALL_BLOCK", 2)
    path, terms = tmp_path / "games.jsonl", {"preset": "mini", "seed": 2, "in_order": in_order}
    done = agents.evaluate_table("gin", [first_action, "random"], hands=10, records=path, **terms)
    outcomes, games = done.outcomes(), replayed(path)
    assert [name for names, _ in games for name in names] == outcomes["agent"].tolist()
    assert [each for _, earned in games for each in earned] == outcomes["points"].tolist()


@pytest.mark.parametrize("method", ["choose", "episode_ended"])
def test_a_forfeited_game_is_unfinished_and_can_be_reported(tmp_path, method):
    def fail_once(view):
        delattr(diary, method)
        raise RuntimeError

    setattr(diary := Diary(), method, fail_once)
    path, results = tmp_path / "games.jsonl", tmp_path / "results.json"
    done = agents.tournament("gin", [diary, "greedy"], hands=4, seed=1, preset="mini", records=path)
    unfinished = [earned is None for _, earned in replayed(path)]
    assert unfinished == (done.outcomes()["forfeiter"][:4] != "").tolist() and sum(unfinished) == 1
    results.write_text(json.dumps(done.document()))
    (loss, *_) = worst_losses(read_results(results))
    assert loss.is_forfeit


@pytest.mark.parametrize("had_records", [True, False])
def test_resuming_saves_every_game(tmp_path, had_records):
    def stopping(view):
        seats.append(view.seat)
        if view.seat and stops:
            raise stops.pop()
        return view.legal_actions()[-1]

    def play(path, **more):
        terms = {"hands": 6, "seed": 1, "preset": "mini", "records": path}
        agents.tournament("gin", [stopping, "random"], **terms, **more)

    seats, stops, resumed, whole = [], [KeyboardInterrupt], tmp_path / "a", tmp_path / "b"
    with pytest.raises(KeyboardInterrupt):
        play(resumed if had_records else None, state=tmp_path)
    assert not resumed.exists()
    seats.clear()
    with contextlib.nullcontext() if had_records else pytest.warns(match="without records"):
        play(resumed, state=tmp_path, resume=True)
    assert set(seats) == ({1} if had_records else {0, 1})
    play(whole)
    assert resumed.read_bytes() == whole.read_bytes()


def test_a_precision_saves_only_the_games_that_count(tmp_path, monkeypatch):
    for module in ("schedule", "stopping"):
        monkeypatch.setattr(f"agents.arena.run.{module}.SMALL_BLOCK", 4)
    path, terms = tmp_path / "games.jsonl", {"precision": 0.01, "hands": 20, "preset": "mini"}
    done = agents.tournament("gin", ["greedy", "random"], records=path, **terms)
    assert len(replayed(path)) == done.results[0].n == 20


def test_the_command_saves_records_and_replaces_no_other_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["evaluate", "greedy", "random", "--hands", "4", "--preset", "mini", "--in-order"]
    for _ in range(2):
        assert main([*command, "--records", "games.jsonl"]) == 0
    assert len(replayed("games.jsonl")) == 4 and "in order" in capsys.readouterr().out
    assert main([*command, "--records", "same", "--json", "same"]) != 0
    (notes := tmp_path / "notes.txt").write_text("mine")
    diary = Diary()
    with pytest.raises(InvalidInput, match="not a file of records"):
        agents.tournament("gin", [diary, "greedy"], records=notes)
    assert notes.read_text() == "mine" and not diary.calls


def test_records_that_cannot_be_written_cost_neither_the_result_nor_the_progress(tmp_path):
    def blocking(view):
        path.mkdir(exist_ok=True)
        return first_action(view)

    path, results = tmp_path / "games.jsonl", []
    terms = {"hands": 4, "preset": "mini", "state": tmp_path, "on_finish": results.append}
    with pytest.raises(OSError, match="cannot write"):
        agents.tournament("gin", [blocking, "greedy"], records=path, **terms)
    assert len(results) == 1
    path.rmdir()
    agents.tournament("gin", [blocking, "greedy"], records=path, resume=True, **terms)
    assert len(replayed(path)) == 4
