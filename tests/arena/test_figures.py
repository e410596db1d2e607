"""A figure means what its reader takes it to mean."""

import csv
import json
import random

import numpy as np
import pytest

import agents
from agents.apps.reports import figures
from agents.apps.reports.page import report_page
from agents.arena.results.tables import tables
from rummy_env import InvalidInput
from tests.apps.test_reports import tournament
from tests.release.add_samples import SAMPLES


@pytest.mark.parametrize(
    ("game", "players", "episodes"),
    [
        ("rummy", 6, {"hands": 60}),
        ("three_thirteen", 3, {"hands": 300}),
        ("rummy", 3, {"matches": 30}),
    ],
)
def test_the_sides_shares_of_the_wins_add_up_to_one(game, players, episodes):
    """Equal players that leave nothing to chance get every side's share in turn."""
    rules = {"players": players, "max_turns": 2 * players, "max_hands": 2}
    first = ("first", lambda view: view.legal_actions()[0])
    done = agents.tournament(game, [first, first], **episodes, **rules)
    assert done.results[0].win_rate == pytest.approx(1 / players)
    assert f"par is {1 / players:.1%}" in str(done)


@pytest.mark.parametrize("episodes", [{"hands": 300}, {"matches": 30}])
@pytest.mark.parametrize("first", ["random", lambda view: view.legal_actions()[-1]])
def test_hands_without_a_winner_are_in_the_table(episodes, first):
    done = agents.tournament("rummy", [first, "greedy"], players=6, max_hands=5, **episodes)
    result = done.results[0]
    unscored = sum(result.end_reasons[reason] for reason in ("stock", "stalemate", "max_turns"))
    assert result.no_winner_rate == pytest.approx(unscored) and unscored > 0.3
    assert str(done).splitlines()[2].endswith(f"{unscored:.1%}")


def test_hands_are_ranked_by_points_and_the_rating_stays_in_the_file():
    done = agents.tournament("gin", [("ppo", "ppo:version=1"), "expert", "greedy"], hands=2000)
    ranked = [line.split()[0] for line in str(done).split("\n\n")[1].splitlines()[1:]]
    assert ranked == ["ppo", "expert", "greedy"]
    assert max(done.document()["agents"], key=lambda agent: agent["rating"])["name"] == "greedy"
    own, (low, high) = done.results[:2], done.standings[0].mean_points_ci
    assert (
        low
        < np.mean([result.mean_points for result in own])
        == done.standings[0].mean_points
        < high
    )


@pytest.mark.parametrize("seed", range(12))
def test_few_deals_give_wide_intervals(seed):
    def flaky(view):
        return view.legal_actions()[0 if random.random() < 0.9 else 1000]

    entrants = ["expert", flaky, ("both", ["greedy", "random"])]
    done = agents.tournament("rummy", entrants, hands=8, players=4, seed=seed)
    assert min(np.ptp(standing.rating_ci) for standing in done.standings) > 400
    assert min(np.ptp(result.win_rate_ci) for result in done.results) > 0.8
    assert min(np.ptp(each.mean_points_ci) for each in [*done.results, *done.standings]) > 100


class Bot:
    def choose(self, view):
        return view.legal_actions()[0]


def test_one_name_stands_for_one_player():
    for entrants in [["greedy", ("greedy", ["expert", "patient"])], [("a", "greedy"), ("a", Bot)]]:
        with pytest.raises(InvalidInput, match="two different entrants are named"):
            agents.tournament("gin", entrants, hands=2)
    twice = ["greedy", agents.load("greedy", "gin"), Bot(), Bot(), ("Bot", "random")]
    names = [standing.name for standing in agents.tournament("gin", twice, hands=2).standings]
    assert names == ["greedy", "greedy", "Bot (2)", "Bot (3)", "Bot"]


def test_a_report_of_the_first_release_says_how_it_counted(rummy, tmp_path):
    document = json.loads((SAMPLES / "results.json").read_text())
    document |= {"game": "rummy", "preset": "classic", "rules": {"players": 3}}
    (tmp_path / "old.json").write_text(json.dumps(document))
    page, sheet = tmp_path / "old.html", tmp_path / "old.csv"
    _, out, _ = rummy(
        "report", tmp_path / "old.json", "--html", page, "--csv", sheet, "--no-replays"
    )
    for text in (out, page.read_text(), sheet.read_text()):
        assert "half a win for every seat" in text and "par is" not in text
    rows = list(csv.DictReader(sheet.read_text().splitlines()))
    assert {row["agent"]: row["version"] for row in rows} == {"scripted": "", "random": "1"}
    assert float(rows[0]["win_rate"]) == document["results"][0]["win_rate"]


def test_a_name_or_an_error_cannot_steer_the_terminal_or_forge_a_row():
    def failing(view):
        raise RuntimeError("\x1b[2J")

    plain = str(agents.tournament("gin", [("a", failing), "greedy"], hands=2))
    forged = str(agents.tournament("gin", [("a\nb\x1b[1A\u202e\x85", failing), "greedy"], hands=2))
    assert forged.count("\n") == plain.count("\n") and forged.replace("\n", "").isprintable()
    assert r"a\nb\x1b[1A" in forged and r"\x1b[2J" in forged
    assert str(InvalidInput("no file a\nb")) == r"no file a\nb"


def test_a_reports_work_grows_as_its_rows_do(monkeypatch, tmp_path):
    around, counts = figures.Scale.around, []
    monkeypatch.setattr(
        figures.Scale, "around", lambda ends: counts.append(len(ends)) or around(ends)
    )

    def numbers_read(size):
        counts.clear()
        document = tournament([f"agent {n}" for n in range(size)], range(size))
        assert "agent 0" in tables(document) and report_page(tmp_path / "page.html", document)
        return sum(counts) / len(document["results"])

    assert numbers_read(20) <= numbers_read(10)
