"""Measure how often the 95% intervals of mixed tables, differences and splits contain the truth.

python benchmarks/interval_coverage.py

One run of 50,000 deals gives the true values. Each coverage is over 1,000 runs with other seeds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import agents

RUNS, TRUE_DEALS = 1000, 50_000
MEASURES = ("points", "win_rate")

Estimates = list[tuple[float, tuple[float, float]]]


def mixed_table(game: str, names: list[Any], seatings: int) -> Callable[[int, int], Estimates]:
    def play(deals: int, seed: int) -> Estimates:
        results = agents.evaluate_table(game, names, hands=deals * seatings, seed=seed, workers=1)
        score: Any = (results.partnerships or results.standings)[0]
        leads = [results.difference("expert", "greedy", measure=measure) for measure in MEASURES]
        own = [(score.mean_points, score.mean_points_ci), (score.win_rate, score.win_rate_ci)]
        return own + [(lead.mean, lead.mean_ci) for lead in leads]

    return play


def round_robin(deals: int, seed: int) -> Estimates:
    names = ["expert", "patient", "greedy"]
    results = agents.tournament("gin", names, hands=2 * deals, seed=seed, workers=1)
    leads = [
        results.difference("expert", "patient", measure=measure, against=against)
        for against in (None, "greedy")
        for measure in MEASURES
    ]
    return [(lead.mean, lead.mean_ci) for lead in leads]


def splits(deals: int, seed: int) -> Estimates:
    result, _ = agents.evaluate("gin", ["expert", "greedy"], hands=2 * deals, seed=seed, workers=1)
    parts: list[Any] = [result.by_seat[0], result.by_dealer[0]]
    return [(own[key], own[f"{key}_ci"]) for own in parts for key in ("mean_points", "win_rate")]


CASES = {
    "rummy table: an agent's points and wins, a lead in each": mixed_table(
        "rummy", ["expert", "greedy", "greedy"], 3
    ),
    "canasta table: a partnership's points and wins, a lead in each": mixed_table(
        "canasta", [("expert", "expert:version=1"), "greedy", "greedy", "greedy"], 4
    ),
    "gin round robin: a lead in points and wins, overall and against one": round_robin,
    "gin splits: points and wins in seat 0, and as the dealer": splits,
}

for title, play in CASES.items():
    truths = np.array([mean for mean, _ in play(TRUE_DEALS, RUNS)])
    print(title)
    for deals in (10, 30, 100):
        ends = np.array([[interval for _, interval in play(deals, seed)] for seed in range(RUNS)])
        coverage = ((ends[..., 0] <= truths) & (truths <= ends[..., 1])).mean(axis=0)
        print(f"{deals:5} deals:", *(f"{share:6.1%}" for share in coverage), flush=True)
