"""Measure how often `sprt` gives a wrong verdict, and how many deals it takes.

python benchmarks/sprt_errors.py [RUNS]

Each case lies where an error is likeliest: the true lead is 0, or it equals the margin. Long runs
give the true leads. `covered` says how often the 95% interval contains the lead after the stop.
`fixed` has the deals of a fixed-size test with the same error rates, if it knew the variance.
"""

import statistics
import sys
from typing import Any, NamedTuple

import numpy as np

import agents

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
LONG, SEED = 400_000, 10**6
Z = statistics.NormalDist().inv_cdf(0.95)


class Case(NamedTuple):
    title: str
    players: list[Any]
    margin: float | None = None
    """With a margin, the true lead is 0. Without one, the margin is the true lead."""
    game: str = "gin"
    episodes: str = "hands"
    column: str = "points"
    preset: str | None = None
    judge: str | None = None
    slowness: int = 1
    """A slow case gets so many times fewer runs."""

    def play(self, count: int, seed: int, **more: Any) -> agents.Tournament:
        more |= {self.episodes: count, "preset": self.preset}
        return agents.tournament(self.game, self.players, seed=seed, workers=1, **more)

    def leads(self) -> np.ndarray:
        """Return the first agent's lead over par in each deal of a long run."""
        is_quick = (self.game, self.episodes, self.slowness) == ("gin", "hands", 1)
        outcomes = self.play(LONG if is_quick else LONG // 10, SEED).outcomes()
        by_deal = outcomes[self.column].reshape(2, -1, 2)[0].mean(axis=1)
        return by_deal - (0.5 if self.column == "win" else 0)


def measure(case: Case) -> None:
    leads, runs, is_rate = case.leads(), RUNS // case.slowness, case.column == "win"
    margin = case.margin or float(leads.mean())
    wrong, truth = ("better", 0) if case.margin else ("not better", margin)
    field = "win_rate" if is_rate else "adjusted_points" if case.judge else "mean_points"
    errors, covered, deals = 0, 0, []
    for seed in range(runs):
        done = case.play(10**7, seed, sprt=f"{margin:%}" if is_rate else margin, judge=case.judge)
        assert done.sprt
        low, high = getattr(done.results[0], f"{field}_ci")
        errors += done.sprt["verdict"] == wrong
        covered += low <= truth + is_rate / 2 <= high
        deals.append(done.sprt["deals"])
    fixed = (2 * Z * leads.std() / margin) ** 2
    cells = f"{truth:8.3f} {margin:8.3f} {runs:6} {errors / runs:6.1%} {covered / runs:7.1%}"
    print(f"{case.title:36} {cells} {np.mean(deals):6.0f} {fixed:6.0f}", flush=True)


gain, loss = (Case("", [name, "greedy"]).leads().mean() for name in ("expert", "random"))
even = agents.mixture({"expert": -loss, "random": gain}, "gin")
lapsing = agents.mixture({"expert": 0.97, "random": 0.03}, "gin")
PAIR = ["expert", "greedy"]
CASES = [
    Case("an agent against itself", ["expert", "expert"], 2),
    Case("one that samples, against itself", ["patient", "patient"], 2),
    Case("matches against itself", ["patient", "patient"], 10, episodes="matches"),
    Case("small gains and rare large losses", [("even", even), "greedy"], 5, slowness=5),
    Case("an ordinary pair", PAIR),
    Case("an ordinary pair, by wins", PAIR[::-1], column="win"),
    Case("a lopsided pair", ["expert", "random"]),
    Case("a pair that nearly always ties", ["expert", ("lapsing", lapsing)], slowness=5),
    Case("heavy tails (canasta)", PAIR, game="canasta"),
    Case("matches", PAIR, episodes="matches"),
    Case("matches, by wins", PAIR, episodes="matches", column="win"),
    Case("with a judge (mini)", PAIR[::-1], preset="mini", judge="expert", slowness=5),
]

print(f"{'case':36}     lead   margin   runs  wrong covered  deals  fixed")
for each in sorted(CASES, key=lambda case: case.slowness):
    measure(each)
