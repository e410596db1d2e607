"""A judge adds figures to a tournament, changes nothing else, and costs no paid call."""

import csv
import dataclasses
import json

import numpy as np
import pytest

import agents
from agents.arena.run.judging import Part
from rummy_env import CannotPlay, InvalidInput, load_records
from tests.support.model_server import first_move

MINI = {"preset": "mini", "hands": 24, "seed": 5, "workers": 1}
FIGURES = ("adjusted_points", "adjusted_points_ci", "points_lost", "points_lost_ci")


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agents.arena.run.judging._MOVES_IN_A_PART", 32)


@pytest.fixture
def parts(monkeypatch):
    """This lists the parts of real games that get judged, and raises `error` at the third."""

    class Judged(list):
        error = None

    found, judged_by = Judged(), Part.judged_by

    def counted(part, *arguments):
        if part.seed:
            if found.error and len(found) == 2:
                raise found.error
            found.append(part.key)
        return judged_by(part, *arguments)

    monkeypatch.setattr(Part, "judged_by", counted)
    return found


def play(players=("random", "expert"), how=agents.tournament, **arguments):
    return how("gin", players, **MINI | {"judge": "expert"} | arguments)


def figures(done):
    return [[getattr(row, name) for name in FIGURES] for row in done.standings]


def last_action(view):
    return view.legal_actions()[-1]


class Model:
    def __init__(self):
        self.calls = 0

    def __call__(self, prompt):
        self.calls += 1
        return first_move(prompt)


@pytest.mark.parametrize(
    ("players", "arguments"),
    [
        (["random", "greedy"], {}),
        ([last_action, "random"], {"in_order": True}),
        ([("both", ["random", "greedy"]), "expert"], {}),
        (["random", "greedy"], {"how": agents.evaluate_table}),
    ],
)
def test_the_games_and_the_other_figures_stay_the_same(players, arguments, tmp_path):
    plain = play(players, judge=None, records="plain.jsonl", **arguments)
    judged = play(players, records="judged.jsonl", **arguments)
    assert (tmp_path / "plain.jsonl").read_bytes() == (tmp_path / "judged.jsonl").read_bytes()
    rows = [[*getattr(done, "results", ()), *done.standings] for done in (plain, judged)]
    for without, row in zip(*rows, strict=True):
        assert None not in [getattr(row, name) for name in FIGURES]
        timed = {"style": without.style} if hasattr(row, "style") else {}
        assert dataclasses.replace(row, **dict.fromkeys(FIGURES), **timed) == without
    assert plain.judge is None and judged.judge == {"name": "expert", "version": 1}
    worst = [[each["worst"] for each in done.document()["results"]] for done in (plain, judged)]
    assert worst[0] == worst[1]


@pytest.mark.parametrize("more", [{"workers": 3}, {"workers": 2, "processes": True}])
def test_the_workers_change_no_figure(more):
    assert figures(play(**more)) == figures(play())


def test_against_the_judge_both_figures_estimate_the_score():
    truth = play(judge=None, hands=100_000).results[0].mean_points
    weak, judge = play(hands=200).results
    assert weak.adjusted_points_ci[0] < truth < weak.adjusted_points_ci[1]
    assert np.ptp(weak.adjusted_points_ci) < np.ptp(weak.mean_points_ci)
    assert judge.adjusted_points == pytest.approx(-weak.adjusted_points)
    assert weak.points_lost == pytest.approx(-truth, rel=0.3)
    assert judge.points_lost == 0 and judge.points_lost_ci == (0, 0)


def test_the_default_judge_knows_its_own_seats(monkeypatch):
    seats, judged_by = set(), Part.judged_by

    def noted(part, *arguments):
        seats.add(tuple(part.is_judge))
        return judged_by(part, *arguments)

    monkeypatch.setattr(Part, "judged_by", noted)
    done = agents.tournament("gin", ["greedy", "ppo"], hands=4, judge=True, seed=0)
    assert done.judge["name"] == "ppo" and seats == {(False, True), (True, False)}
    assert done.results[1].points_lost == 0 != done.results[0].points_lost


@pytest.mark.parametrize("how", [agents.tournament, agents.evaluate_table])
def test_in_matches_points_are_lost_by_the_hand(how):
    done = play(how=how, hands=None, matches=60, target_score=8, records="games.jsonl")
    rows, standing = done.outcomes(), done.standings[0]
    own = {name: column[rows["agent"] == "random"] for name, column in rows.items()}
    hands = [record.replay().view(0).hands_played for record in load_records("games.jsonl")]
    assert sorted(own["hands"]) == sorted(hands) and max(hands) > 1
    assert standing.adjusted_points == pytest.approx(own["adjusted_points"].mean())
    assert standing.points_lost == pytest.approx(own["points_lost"].sum() / sum(hands))
    lost, count = (np.bincount(own["deal"], own[name]) for name in ("points_lost", "hands"))
    jackknife = (lost.sum() - lost) / (count.sum() - count)
    most_extreme = np.square(jackknife - jackknife.mean()).max()  # That deal counts twice.
    margin = 2.045 * np.sqrt(29 * jackknife.var() + most_extreme)
    assert np.ptp(standing.points_lost_ci) / 2 == pytest.approx(margin, rel=0.1)


@pytest.mark.exhaustive
def test_partners_add_up_their_losses():
    names = ["greedy", "expert", "expert", "expert"]
    done = agents.evaluate_table("canasta", names, hands=8, judge="expert", seed=0, max_turns=12)
    greedy, expert = done.standings
    assert expert.points_lost == 0 != greedy.points_lost
    assert [each.points_lost for each in done.partnerships] == pytest.approx(
        [greedy.points_lost, 0]
    )


def test_a_forfeit_loses_the_worst_score():
    done = play([("broken", lambda view: -1), "expert"])
    broken, rows = done.results[0], done.outcomes()
    forfeited = (rows["agent"] == "broken") & (rows["forfeiter"] == "broken")
    assert forfeited.any() and (rows["points_lost"][forfeited] == -done.setup.worst_reward).all()
    assert broken.adjusted_points == pytest.approx(broken.mean_points, abs=2)


def test_a_resumed_run_judges_only_what_is_left(parts, tmp_path):
    whole, count = play(), len(parts)
    parts.clear()
    parts.error = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        play(state=tmp_path)
    parts.error = None
    assert figures(play(state=tmp_path, resume=True)) == figures(whole)
    assert len(parts) == len(set(parts)) == count > 3


@pytest.mark.parametrize("judge", ["greedy", None])
def test_paid_games_resume_with_another_judge_or_none(judge, parts, tmp_path):
    players = [("model", agents.TextAgent(model := Model())), "expert"]
    parts.error = RuntimeError("no memory")
    with pytest.raises(CannotPlay, match=r"the judge expert failed .* no memory.*--resume"):
        play(players, state=tmp_path)
    parts.error, paid = None, model.calls
    resumed = play(players, state=tmp_path, resume=True, judge=judge)
    assert model.calls == paid == resumed.results[0].calls
    assert figures(resumed) == figures(play(players, judge=judge))


@pytest.mark.parametrize("error", [RuntimeError("no memory"), KeyboardInterrupt()])
def test_without_saved_progress_paid_games_outlive_their_judging(error, parts):
    parts.error, model = error, Model()
    with pytest.warns(match="the play alone"):
        done = play([agents.TextAgent(model), "expert"])
    assert done.results[0].calls == model.calls > 0
    assert done.judge is None and done.results[0].points_lost is None


@pytest.mark.parametrize("measure", FIGURES[::2])
def test_a_precision_of_a_judges_figure_judges_no_game_twice(measure, parts, monkeypatch):
    monkeypatch.setattr("agents.arena.run.stopping.SMALL_BLOCK", 32)
    monkeypatch.setattr("agents.arena.run.judging._MOVES_IN_A_PART", 256)
    done = play(["expert", "random"], hands=None, precision=0.7, precision_of=measure)
    result = done.results[1]
    width = np.ptp(getattr(result, f"{measure}_ci"))
    assert width / 2 == pytest.approx(done.precision["reached"])
    assert done.precision["reached"] <= 0.7 and result.n > 64 and len(parts) == len(set(parts))
    assert figures(done) == figures(play(["expert", "random"], hands=result.n))


def test_a_suite_pins_the_judges_version(monkeypatch):
    small = agents.arena.suites.SuiteConfig("standard", 2, hands=2, opponents=("greedy",))
    monkeypatch.setitem(agents.arena.suites.SUITES["v1"], "gin", small)
    done = agents.tournament("gin", ["expert"], suite="v1", judge=True)
    assert done.judge == {"name": "ppo", "version": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"judge": "nobody"}, "nobody"),
        ({"judge": agents.TextAgent(first_move)}, "cannot be the judge"),
        ({"judge": lambda view: 1 / 0}, "ZeroDivisionError"),
        ({"judge": lambda view: 10**6}, "failed"),
        ({"judge": None, "precision": 1, "precision_of": "points_lost"}, "needs a judge"),
    ],
)
def test_a_bad_judge_is_refused_before_the_play(arguments, message):
    model = Model()
    with pytest.raises(InvalidInput, match=message):
        play([agents.TextAgent(model), "expert"], **arguments)
    assert not model.calls


@pytest.mark.parametrize("kind", ["--differences", "--table"])
def test_every_output_has_the_figures(kind, rummy, tmp_path):
    words = ["random", "expert", "--preset=mini", "--hands=12", "--json=out.json", kind]
    words.append("--rule=gin_bonus=11")  # `ppo` refuses this, so `expert` judges.
    status, printed, _ = rummy("evaluate", *words, "--outcomes=deals.csv", "--judge")
    flags = ["--csv=out.csv", "--html=out.html", "--no-replays"]
    assert status == 0 and rummy("report", "out.json", *flags)[1] == printed
    stored = json.loads((tmp_path / "out.json").read_text())
    row = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    deals = list(csv.DictReader((tmp_path / "deals.csv").read_text().splitlines()))
    assert (row["judge"], row["judge_version"]) == ("expert", "1")
    for name, lead in zip(FIGURES[::2], stored["judged_differences"], strict=True):
        value, other = (each[name] for each in stored["agents"])
        assert float(row[name]) == value and lead["mean"] == pytest.approx(value - other)
        own = [float(deal[name]) for deal in deals if deal["agent"] == "random"]
        assert np.mean(own) == pytest.approx(value)
        for text in (printed, (tmp_path / "out.html").read_text()):
            assert f"{value:.2f}" in text and "The judge is expert, version 1." in text
