"""A sequential test keeps its error rates, stops early, and plays no game twice."""

import json
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import agents
from agents.arena.run.stopping import SequentialTest
from rummy_env import CannotPlay, InvalidInput
from tests.support.model_server import first_move

RUNS, LIMIT = 400, 5000


def drawn(values, probabilities):
    values = np.array(values, float)
    return lambda rng, mean: rng.choice(values, LIMIT, p=probabilities) + mean


def rare_swings(rng, mean):
    """Most deals tie exactly, and the whole lead comes from the few that do not."""
    return rng.choice([0.0, 60, -60], LIMIT, p=[0.94, 0.03 + mean / 120, 0.03 - mean / 120])


def verdicts(sample, mean, margin, bound=65, alpha=None, beta=None):
    rng, rule, found, deals = (
        np.random.default_rng(0),
        SequentialTest(margin, alpha, beta, False),
        [],
        [],
    )
    for _ in range(RUNS):
        leads = sample(rng, mean)

        def evidence(count, leads=leads):
            own = leads[:count]
            return SimpleNamespace(_lead_of_first=lambda _: (own, max(bound, abs(own).max())))

        _, summary = rule.play(evidence, LIMIT)
        found.append(summary["verdict"])
        deals.append(summary["deals"])
    return Counter(found), np.mean(deals)


def at_most(rate):
    """A count with this rate stays below this in 99 of 100 simulations."""
    return RUNS * rate + 2.33 * np.sqrt(RUNS * rate * (1 - rate))


@pytest.mark.parametrize(
    ("sample", "margin"),
    [
        (lambda rng, mean: mean + 10 * rng.standard_t(2.5, LIMIT), 6),
        (drawn([3, -57], [0.95, 0.05]), 4),
        (drawn([-3, 57], [0.95, 0.05]), 4),
        (rare_swings, 3),
    ],
    ids=["heavy tails", "rare losses", "rare gains", "ties"],
)
def test_each_wrong_verdict_is_as_rare_as_stated(sample, margin):
    for mean, wrong in [(0, "better"), (margin, "not better")]:
        found, _ = verdicts(sample, mean, margin)
        assert found[wrong] <= at_most(0.05) and not found["undecided"]


def test_the_two_error_rates_are_set_apart_and_it_beats_a_fixed_size():
    def normal(rng, mean):
        return rng.normal(mean, 18, LIMIT)

    (none, deals), (some, _) = (verdicts(normal, mean, 3, alpha=0.01, beta=0.2) for mean in (0, 3))
    assert none["better"] <= at_most(0.01) < at_most(0.05) < some["not better"] <= at_most(0.2)
    assert deals < 0.6 * ((2.326 + 0.842) * 18 / 3) ** 2


def test_real_games_of_equal_agents_seldom_find_one_better():
    def verdict(seed):
        done = agents.tournament("gin", ["patient", "patient"], sprt=5, seed=seed, workers=1)
        return done.sprt["verdict"]

    found = Counter(map(verdict, range(60)))
    assert found["better"] <= 7 and found["better"] + found["not better"] == 60


@pytest.mark.parametrize("play", [agents.tournament, agents.evaluate_table])
@pytest.mark.parametrize(
    ("names", "arguments", "verdict", "measure", "max_deals"),
    [
        (["expert", "random"], {"sprt": 0.5}, "better", "points", 16),
        (["random", "expert"], {"sprt": 0.5}, "not better", "points", 16),
        (["expert", "random"], {"sprt": "2%", "matches": 999}, "better", "win_rate", 8),
        (["expert", ("twin", "expert")], {"sprt": 5}, "not better", "points", 80),
        (["expert", "greedy"], {"sprt": "0.1", "hands": 21}, "undecided", "points", 11),
    ],
)
def test_the_verdict_comes_early(play, names, arguments, verdict, measure, max_deals):
    done = play("gin", names, seed=1, **arguments)
    assert (done.sprt["verdict"], done.sprt["measure"]) == (verdict, measure)
    assert done.sprt["deals"] == done.outcomes()["deal"].max() + 1 <= max_deals
    assert ("optimistic" in str(done)) == (verdict != "undecided")


def test_with_a_judge_it_reads_the_adjusted_points():
    done = agents.tournament("gin", ["expert", "random"], sprt=2, judge="expert", preset="mini")
    assert (done.sprt["verdict"], done.sprt["measure"]) == ("better", "adjusted_points")


def test_the_workers_change_nothing():
    one, three = (
        agents.tournament("gin", ["patient", "greedy"], sprt=3, seed=2, workers=count)
        for count in (1, 3)
    )
    assert one.sprt == three.sprt and one.results == three.results and one.sprt["deals"] > 8


def test_a_model_is_asked_nothing_twice_even_after_a_resume(tmp_path):
    prompts, limit = [], [10**9]

    def model(prompt):
        if len(prompts) >= limit[0]:
            raise CannotPlay("out of credit")
        prompts.append(prompt)
        return first_move(prompt)

    def play(**more):
        players = [agents.TextAgent(model), "random"]
        terms = {"preset": "mini", "hands": 32, "seed": 0, "sprt": 0.01, "state": tmp_path}
        return agents.tournament("gin", players, **terms, **more)

    whole, paid = play(), len(prompts)
    assert whole.results[0].calls == paid and whole.sprt["deals"] == 16
    limit[0] = paid + 2 * paid // 3
    with pytest.raises(CannotPlay):
        play()
    limit[0] = 10**9
    resumed = play(resume=True)
    assert len(prompts) == 2 * paid and resumed.sprt == whole.sprt
    assert resumed.results[0].by_dealer == whole.results[0].by_dealer


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"sprt": bad}, "must be a margin") for bad in (0, -1, "50%", "x", True, float("nan"))),
        ({"sprt": 1, "sprt_alpha": 0.5}, "sprt_alpha must be"),
        ({"sprt_beta": 0.1}, "need sprt"),
        ({"sprt": 1, "precision": 0.1}, "not both"),
        ({"sprt": 1, "in_order": True}, "independent deals"),
        ({"sprt": 1, "suite": "v2"}, "leave out sprt"),
        ({"sprt": 1, "agents": ["expert", "greedy", "random"]}, "exactly two"),
        ({"sprt": 1, "agents": ["expert", ("both", ["greedy", "random"])]}, "no groups"),
    ],
)
def test_a_test_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        agents.tournament("gin", **{"agents": ["expert", "greedy"]} | arguments)


def test_the_verdict_is_stored_and_reported(rummy, tmp_path):
    results, page = tmp_path / "results.json", tmp_path / "page.html"
    flags = ["--sprt", "2%", "--sprt-alpha", "1%", "--sprt-beta", "0.1", f"--json={results}"]
    _, printed, _ = rummy("evaluate", "random", "expert", f"--state={tmp_path}", *flags)
    stored = json.loads(results.read_text())["sprt"]
    assert (stored["margin"], stored["alpha"], stored["beta"]) == (0.02, 0.01, 0.1)
    assert rummy("report", str(results), f"--html={page}", "--no-replays")[1] == printed
    for text in (printed, page.read_text()):
        assert "random is not better than expert by 2% of the wins" in text
