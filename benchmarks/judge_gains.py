"""Measure how many duplicate hands one judged hand is worth, against `ppo` as opponent and judge.

python benchmarks/judge_gains.py [GAME...]

A gain is a ratio of squared interval widths, at equal numbers of hands. For the points lost, the
interval is first rescaled by the true margin over the points lost, so understating gains nothing.
"""

import sys
import time
from typing import Any

from leaderboard import label, setups_of

import agents
from rummy_env import GAMES, Setup

JUDGE = "ppo:version=2"
TRUE_HANDS, USUAL_HANDS = 10_000, 120
HANDS = {"gin": 800, "rummy": 160, "three_thirteen": 400, "indian": 300, "canasta": 80}


def half_width(interval: tuple[float, float]) -> float:
    return (interval[1] - interval[0]) / 2


def cell(mean: float, interval: tuple[float, float]) -> str:
    digits = 1 if half_width(interval) < 10 else 0
    return f"{mean:+z.{digits}f} ± {half_width(interval):.{digits}f}"


def row(name: str, setup: Setup) -> list[str]:
    def evaluate(**arguments: Any) -> Any:
        arguments |= {"preset": setup.preset, "workers": 1, "progress": True}
        if setup.sides == 2:
            return agents.evaluate(setup.game, [name, JUDGE], **arguments)[0]
        table = agents.evaluate_table(setup.game, [name, *[JUDGE] * (setup.sides - 1)], **arguments)
        return next(standing for standing in table.standings if standing.name == name)

    truth = evaluate(hands=TRUE_HANDS, seed=0)
    evaluate(hands=1, judge=JUDGE, seed=0)  # This compiles.
    started = time.process_time()
    judged = evaluate(hands=HANDS.get(setup.game, USUAL_HANDS), judge=JUDGE, seed=1)
    seconds = (time.process_time() - started) / judged.n

    def gain(interval: tuple[float, float]) -> float:
        return (half_width(truth.mean_points_ci) / half_width(interval)) ** 2 * truth.n / judged.n

    share = judged.points_lost / -truth.mean_points
    return [
        label(setup),
        f"`{name}`",
        cell(truth.mean_points, truth.mean_points_ci),
        f"{judged.n:,}",
        cell(judged.adjusted_points, judged.adjusted_points_ci),
        f"{gain(judged.adjusted_points_ci):.1f}",
        cell(judged.points_lost, judged.points_lost_ci).removeprefix("+"),
        f"{gain(judged.points_lost_ci) * share**2:.1f}",
        f"{seconds:.2f}",
    ]


def main() -> None:
    headings = "game, player, true score, hands, adjusted score, gain, points lost, gain, s a hand"
    print("|", headings.replace(",", " |"), "|\n" + "|---" * 9 + "|")
    for setup in setups_of(sys.argv[1:] or GAMES):
        for name in ("expert", "greedy") if setup.game == "gin" else ("expert",):
            print("|", " | ".join(row(name, setup)), "|", flush=True)


if __name__ == "__main__":
    main()
