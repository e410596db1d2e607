import csv
import itertools
import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import agents
from agents.arena.run.play import Job
from agents.arena.run.schedule import seatings_of
from rummy_env import GAMES, InvalidInput, Setup


def first(view):
    return view.legal_actions()[0]


def last(view):
    return view.legal_actions()[-1]


def middle(view):
    legal = view.legal_actions()
    return legal[len(legal) // 2]


def by_deal(outcomes, name, column="points"):
    own = outcomes["agent"] == name
    deals = outcomes["deal"][own]
    return np.bincount(deals, outcomes[column][own]) / np.bincount(deals)


@pytest.mark.parametrize(
    ("game", "players", "terms"),
    [
        ("gin", [first, last], {"matches": 4, "max_hands": 2}),
        ("rummy", [first, last, middle], {"hands": 12}),
        ("canasta", [first, last, middle, last], {"hands": 24}),
    ],
)
def test_every_outcome_is_that_of_a_plain_game(game, players, terms):
    table = agents.evaluate_table(game, players, seed=4, max_turns=8, **terms)
    names, outcomes = [player.__name__ for player in players], table.outcomes()
    assert sorted(table.seatings) == sorted(set(itertools.permutations(names)))
    expected, sides = [], table.setup.sides
    for deal, seating in itertools.product(range(2), table.seatings):
        plain, earned = table.game(deal), np.zeros(len(players))
        while not plain.is_over:
            earned += plain.step(globals()[seating[plain.to_move]](plain.view()))
        winners = {seat % sides for seat in plain.view(0).winners} or set(range(sides))
        wins = [(seat % sides in winners) / len(winners) for seat in range(len(players))]
        expected += zip(seating, earned.tolist(), wins, strict=True)
    assert (
        list(zip(*(outcomes[key] for key in ("agent", "points", "win")), strict=True)) == expected
    )
    for score in table.standings:
        own = np.array([figures for name, *figures in expected if name == score.name])
        assert (score.n, score.seats) == (len(own), names.count(score.name))
        assert [score.mean_points, score.win_rate] == pytest.approx(own.mean(axis=0))


@pytest.mark.exhaustive
@pytest.mark.parametrize("game", GAMES)
def test_in_every_game_an_expert_leads_a_table_of_beginners(game):
    players, sides = Setup(game).players, Setup(game).sides
    names = ["expert"] + ["random"] * (players - 1)
    table = agents.evaluate_table(game, names, hands=8 * players)
    assert (table.deals, len(table.seatings)) == (8, players)
    assert table.difference("expert", "random").mean > 0
    assert len(table.partnerships) == (2 if sides < players else 0)
    assert sum(score.seats * score.win_rate for score in table.standings) == pytest.approx(
        players / sides
    )


def test_a_table_of_one_and_copies_gives_the_tournaments_result():
    terms = {"hands": 15, "players": 3, "max_turns": 8, "seed": 2}
    result = agents.evaluate("rummy", [last, first], **terms)[0]
    score = agents.evaluate_table("rummy", [last, first, first], **terms).standings[0]
    for key in ("n", "mean_points", "mean_points_ci", "win_rate", "win_rate_ci"):
        assert getattr(score, key) == pytest.approx(getattr(result, key))


def test_canasta_scores_each_partnership():
    players = [first, last, middle, ("other", middle)]
    table = agents.evaluate_table("canasta", players, hands=48, max_turns=8)
    points = table.outcomes()["points"].reshape(2, 24, 4)
    assert len(table.partnerships) == 6
    for score in table.partnerships:
        own = [
            points[:, number, seat]
            for number, seating in enumerate(table.seatings)
            for seat in (0, 1)
            if {seating[seat], seating[seat + 2]} == set(score.partners)
        ]
        assert (score.n, score.mean_points) == (16, pytest.approx(np.mean(own)))
    assert "first + last" in str(table)


@pytest.mark.parametrize("seats", range(2, 9))
def test_any_two_agents_take_any_two_seats_equally_often(seats):
    seatings = seatings_of(range(seats))
    assert len(set(seatings)) == {6: 60, 7: 42, 8: 56}.get(seats, math.factorial(seats))
    for one, other in itertools.combinations(range(seats), 2):
        counts = Counter((seating[one], seating[other]) for seating in seatings)
        assert counts.keys() == set(itertools.permutations(range(seats), 2))
        assert len(set(counts.values())) == 1


def test_six_seats_may_repeat_an_agent():
    names = [(name, "random") for name in "abcdee"]
    table = agents.evaluate_table("rummy", names, hands=1, max_turns=6)
    assert [score.n for score in table.standings] == [120] * 4 + [240]
    alone = agents.evaluate_table("rummy", ["random"] * 6, hands=5, max_turns=6)
    assert alone.standings[0].mean_points_ci == pytest.approx((0, 0))


def test_a_tables_difference_is_the_paired_test_of_its_outcomes():
    table = agents.evaluate_table("rummy", ["expert", "greedy", "random"], hands=240)
    test = stats.ttest_rel(*(by_deal(table.outcomes(), name) for name in ("expert", "greedy")))
    difference = table.difference("expert", "greedy")
    assert (difference.deals, difference.p_value) == (40, pytest.approx(test.pvalue))
    assert difference.mean_ci == pytest.approx(test.confidence_interval())
    expert, greedy, _ = table.standings
    wins = table.difference("greedy", "expert", measure="win_rate")
    assert wins.mean == pytest.approx(greedy.win_rate - expert.win_rate)


@pytest.mark.parametrize(("game", "players"), [("gin", 2), ("rummy", 3)])
def test_a_tournaments_difference_is_the_paired_test_of_its_outcomes(game, players):
    done = agents.tournament(game, ["expert", "greedy", "random"], hands=120, players=players)
    outcomes = done.outcomes()
    for result in done.results:
        own = (outcomes["agent"] == result.agent) & (outcomes["opponent"] == result.opponent)
        means = [outcomes[column][own].mean() for column in ("points", "win")]
        assert means == pytest.approx([result.mean_points, result.win_rate])
    for against in (None, "random"):
        rows = outcomes["opponent"] == against if against else slice(None)
        part = {key: column[rows] for key, column in outcomes.items()}
        test = stats.ttest_rel(by_deal(part, "expert"), by_deal(part, "greedy"))
        difference = done.difference("expert", "greedy", against=against)
        assert difference.p_value == pytest.approx(test.pvalue)
        assert difference.mean_ci == pytest.approx(test.confidence_interval())


def test_between_two_entrants_a_difference_restates_their_result_groups_included():
    done = agents.tournament("gin", [("ours", ["greedy", "patient", "expert"]), "random"], hands=80)
    result, outcomes = done.results[0], done.outcomes()
    points, wins = (done.difference("ours", "random", measure=m) for m in ("points", "win_rate"))
    assert points.mean_ci == pytest.approx(2 * np.array(result.mean_points_ci))
    assert wins.mean_ci == pytest.approx(2 * np.array(result.win_rate_ci) - 1)
    assert Counter(outcomes["member"]) == {"greedy": 80, "patient": 80, "expert": 80, "": 240}


@pytest.mark.parametrize(
    ("names", "terms", "cause"),
    [
        (("greedy", "nobody"), {}, "no agent is named 'nobody'; choose from random, greedy"),
        (("greedy", "greedy"), {}, "not 'greedy' twice"),
        (("greedy", "random"), {"against": "random"}, "not 'random' twice"),
        (("greedy", "random"), {"measure": "luck"}, "unknown measure"),
    ],
)
def test_a_wrong_difference_is_refused(names, terms, cause):
    with pytest.raises(InvalidInput, match=cause):
        agents.tournament("gin", ["random", "greedy"], hands=2).difference(*names, **terms)


@pytest.mark.exhaustive
def test_intervals_of_real_play_cover_what_a_long_run_gives():
    def estimates(deals, seed):
        names = ["expert", "greedy", "greedy"]
        table = agents.evaluate_table("rummy", names, hands=3 * deals, seed=seed, workers=1)
        score = table.standings[0]
        leads = [table.difference(*names[:2], measure=each) for each in ("points", "win_rate")]
        own = [(score.mean_points, *score.mean_points_ci), (score.win_rate, *score.win_rate_ci)]
        return own + [(lead.mean, *lead.mean_ci) for lead in leads]

    truths = np.array(estimates(4000, seed=200))[:, 0]
    runs = np.array([estimates(40, seed) for seed in range(200)])
    coverage = ((runs[..., 1] <= truths) & (truths <= runs[..., 2])).mean(axis=0)
    assert coverage == pytest.approx(0.95, abs=0.045)  # Three standard errors.


def test_a_forfeit_costs_the_offenders_side_and_is_named():
    names = [("bad", lambda view: 1 / 0), first, first, first]
    with pytest.warns(UserWarning, match="bad forfeited 8 time.*in the seating bad, first.*Zero"):
        table = agents.evaluate_table("canasta", names, hands=8)
    worst, outcomes = table.setup.worst_reward, table.outcomes()
    assert [score.forfeits for score in table.standings] == [8, 0]
    assert [(s.mean_points, s.win_rate) for s in table.partnerships] == [(worst, 0), (-worst, 1)]
    assert set(outcomes["forfeiter"]) == {"bad"}
    with pytest.raises(ZeroDivisionError):
        agents.evaluate_table("canasta", names, hands=8, strict=True)


def test_a_tournaments_outcomes_name_who_forfeited():
    outcomes = agents.tournament("gin", ["random", ("bad", lambda view: -1)], hands=4).outcomes()
    assert outcomes["forfeiter"].tolist() == ["bad"] * 8


def test_workers_and_an_interruption_change_nothing(tmp_path, monkeypatch):
    def run(**more):
        names = ["greedy", "random"]
        return agents.evaluate_table("gin", names, hands=20, seed=1, **more).document()

    def stopping(job, *arguments):
        played.append(job.block)
        if len(played) == 2:
            raise KeyboardInterrupt
        return play(job, *arguments)

    whole, played, play = run(workers=3), [], Job.play
    monkeypatch.setattr(Job, "play", stopping)
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        run(workers=1, state=tmp_path)
    assert run(workers=1, state=tmp_path, resume=True) == whole
    assert len(played) == 3 and not list(tmp_path.iterdir())


def test_a_precision_plays_the_usual_deals():
    table = agents.evaluate_table("gin", ["patient", "greedy"], precision=0.02)
    low, high = table.standings[0].win_rate_ci
    assert table.deals > 256 and (high - low) / 2 == pytest.approx(table.precision["reached"])
    plain = agents.evaluate_table("gin", ["patient", "greedy"], hands=2 * table.deals)
    assert table.standings == plain.standings


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_file_has_the_outcomes_and_keeps_names_as_text(tmp_path):
    done = agents.tournament("gin", [("=1+1", "random"), ('é, "x"', "greedy")], hands=4, seed=9)
    for _ in range(2):
        done.save_outcomes(tmp_path / "deals.txt")
    rows = rows_of(tmp_path / "deals.txt")
    assert [float(row["points"]) for row in rows] == done.outcomes()["points"].tolist()
    shown = [rows[0][key] for key in ("agent", "opponent", "seed", "format")]
    assert shown == ["'=1+1", 'é, "x"', "9", "1"]


def test_the_command_seats_a_table_and_writes_its_files(rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["expert", "greedy", "random"]
    flags = ["--hands=30", "--json=t.json", "--csv=t.csv", "--outcomes=o.csv"]
    table = agents.evaluate_table("rummy", names, hands=30)
    for _ in range(2):
        assert rummy("evaluate", "--game", "rummy", "--table", *names, *flags)[:2] == (
            0,
            f"{table}\n",
        )
    assert json.loads((tmp_path / "t.json").read_text()) == json.loads(json.dumps(table.document()))
    assert [row["agent"] for row in rows_of(tmp_path / "t.csv")] == names
    assert len(rows_of(tmp_path / "o.csv")) == 90
    status, _, errors = rummy("evaluate", "random", "greedy", "--outcomes", "t.json")
    assert status == 2 and "not a file of outcomes" in errors


def test_the_command_gives_a_tournaments_differences(rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, flags = ["expert", "greedy", "random"], "--hands 8 --json r.json --outcomes o.csv"
    _, out, _ = rummy("evaluate", *names, "--against", "random", *flags.split())
    points, _ = json.loads((tmp_path / "r.json").read_text())["differences"]
    expected = agents.tournament("gin", names, hands=8).difference(*names[:2], against="random")
    assert points["p_value"] == expected.p_value and f"{expected.mean:+.2f}" in out
    assert rummy("report", "r.json")[1] == out
    assert len(rows_of(tmp_path / "o.csv")) == 48
    assert rummy("evaluate", *names, "--differences", "--hands", 2)[1].count("win rate") == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--table random", "an agent for each seat"),
        ("--table random random random", "players cannot be 3"),
        ("--game rummy --players 4 --table random random random", "3 agents cannot take 4"),
        ("--table random greedy --suite v1", "--suite is for a round robin"),
        ("--table random --group ours greedy expert", "--group is for a round robin"),
        ("--table random greedy --json r --outcomes r", "a file of their own"),
        ("random greedy expert --against patient", "--against takes one of the agents"),
        ("random greedy --against greedy", "two other agents"),
    ],
)
def test_bad_words_are_one_line_and_write_nothing(rummy, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    status, out, errors = rummy("evaluate", *words.split())
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert cause in errors and not list(tmp_path.iterdir())


def test_a_group_cannot_take_a_seat():
    with pytest.raises(InvalidInput, match="ours is a group"):
        agents.evaluate_table("gin", [("ours", ["greedy", "expert"]), "random"])
