"""The splits by seat and by dealer agree with a count of the saved games."""

import csv
import json

import numpy as np
import pytest

import agents
from rummy_env import load_records


def counted(path, names):
    """Yield the seat, the first dealer, the points and the win of each seat that `names` allows."""
    lines = map(json.loads, path.read_text().splitlines())
    dealers = [line["dealer"] for line in lines if line.get("hand") == 1]
    for record, dealer in zip(load_records(path), dealers, strict=True):
        game = record.replay()
        sides, again = game.setup.sides, next(record.steps())
        points = np.sum([again.step(action) for _, action in game.moves], axis=0)
        winners = {seat % sides for seat in game.winners} or set(range(sides))
        for seat in range(len(record.names)):
            if names(record.names, seat):
                yield seat, dealer, points[seat], (seat % sides in winners) / len(winners)


def check(figures, games):
    seats, dealers, points, wins = np.array(list(games)).T
    count = len(figures.by_seat)
    assert len(set(dealers)) > 1 and count == len(set(seats)) == len(figures.by_dealer)
    for splits, places in [
        (figures.by_seat, seats),
        (figures.by_dealer, (seats - dealers) % count),
    ]:
        for place, split in enumerate(splits):
            own = places == place
            assert split["n"] == own.sum()
            assert split["mean_points"] == pytest.approx(points[own].mean())
            assert split["win_rate"] == pytest.approx(wins[own].mean())
            assert split["mean_points_ci"][0] < split["mean_points"] < split["mean_points_ci"][1]


@pytest.mark.parametrize(
    ("game", "terms"),
    [
        ("gin", {"hands": 80}),
        ("gin", {"matches": 12, "target_score": 30}),
        ("rummy", {"hands": 18, "players": 3}),
        pytest.param("canasta", {"hands": 12}, marks=pytest.mark.exhaustive),
    ],
)
def test_a_pairs_splits(game, terms, tmp_path):
    path = tmp_path / "games.jsonl"
    done = agents.tournament(game, ["expert", "greedy"], records=path, seed=0, **terms)
    sides = done.setup.sides
    for result in done.results:

        def is_alone(names, seat, agent=result.agent):
            return seat < sides and names[seat] == agent and names[:sides].count(agent) == 1

        check(result, counted(path, is_alone))


def test_a_tables_splits(tmp_path):
    path, names = tmp_path / "games.jsonl", ["expert", "greedy", "greedy"]
    done = agents.evaluate_table("rummy", names, hands=18, records=path, seed=0)
    for standing in done.standings:
        check(standing, counted(path, lambda names, seat, own=standing: names[seat] == own.name))


def test_a_splits_interval_is_students_over_its_deals():
    done = agents.tournament("gin", ["expert", "greedy"], hands=100, seed=0)
    rows = done.outcomes()
    points = rows["points"][(rows["agent"] == "expert") & (rows["side"] == rows["dealer"])]
    margin = 2.0096 * points.std(ddof=1) / np.sqrt(50)
    expected = (points.mean() - margin, points.mean() + margin)
    assert done.results[0].by_dealer[0]["mean_points_ci"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", [[], ["--table"]])
def test_every_output_has_the_splits(kind, rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, printed, _ = rummy("evaluate", "expert", "greedy", "--hands=40", "--json=out.json", *kind)
    flags = ["--csv=out.csv", "--html=out.html", "--no-replays"]
    assert rummy("report", "out.json", *flags)[1] == printed
    stored = json.loads((tmp_path / "out.json").read_text())
    row = stored["agents" if kind else "results"][0]
    points = row["by_dealer"][1]["mean_points"]
    first = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert float(first["by_dealer_1_mean_points"]) == points
    assert f"{points:+.2f} +-" in printed
    assert f'"non-dealer">{points:+.2f}<small>' in (tmp_path / "out.html").read_text()
    row["by_seat"].pop()
    (tmp_path / "out.json").write_text(json.dumps(stored))
    assert "by_seat must have 2 items" in rummy("report", "out.json")[2]
