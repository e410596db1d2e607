"""Measure how many episodes on fresh deals are worth one episode on duplicate deals.

python benchmarks/duplicate_savings.py [GAME...]

With fresh deals and the same rotation of seats, the episodes of different sides would be
independent. Their variance is thus the sum over the sides, and needs no second tournament.
"""

import sys

import numpy as np

import agents
from rummy_env import GAMES

HANDS, MATCHES = 20_000, 4000


def variance_ratio(outcomes: dict[str, np.ndarray], measure: str) -> float:
    sides, is_expert = outcomes["side"], outcomes["agent"] == "expert"
    by_side = np.array([outcomes[measure][is_expert & (sides == s)] for s in np.unique(sides)])
    return float(by_side.var(axis=1, ddof=1).sum() / by_side.sum(axis=0).var(ddof=1))


def main() -> None:
    print("| game | `expert` against `greedy`, by | for points | for the win rate |")
    print("|---|---|---|---|")
    for game in sys.argv[1:] or GAMES:
        for hands, matches in [(HANDS, None), (None, MATCHES)][: 2 if game == "gin" else 1]:
            tournament = agents.tournament(
                game, ["expert", "greedy"], hands=hands, matches=matches, seed=0
            )
            ratios = [
                variance_ratio(tournament.outcomes(), measure) for measure in ("points", "win")
            ]
            print(f"| {game} | {tournament.setup.episode} | {ratios[0]:.2f} | {ratios[1]:.2f} |")


if __name__ == "__main__":
    main()
