"""How many episodes on fresh deals give an interval as narrow as one episode on duplicate deals.

python benchmarks/duplicate_savings.py [GAME...]

Fresh deals, with the seats rotated just the same, would leave a side's episodes independent of the
other sides'. So their variance is the sum over the sides, and needs no second tournament.
"""

import sys

import numpy as np

import agents
from rummy_env import GAMES

HANDS, MATCHES = 20_000, 4000


def saving(outcomes: dict[str, np.ndarray], measure: str) -> float:
    sides, is_expert = outcomes["side"], outcomes["agent"] == "expert"
    by_side = np.array([outcomes[measure][is_expert & (sides == s)] for s in np.unique(sides)])
    return float(by_side.var(axis=1, ddof=1).sum() / by_side.sum(axis=0).var(ddof=1))


def main() -> None:
    print("| game | `expert` against `greedy`, by | for points | for the win rate |")
    print("|---|---|---|---|")
    for game in sys.argv[1:] or GAMES:
        for hands, matches in [(HANDS, None), (None, MATCHES)][: 2 if game == "gin" else 1]:
            done = agents.tournament(
                game, ["expert", "greedy"], hands=hands, matches=matches, seed=0
            )
            figures = [saving(done.outcomes(), measure) for measure in ("points", "win")]
            print(f"| {game} | {done.setup.episode} | {figures[0]:.2f} | {figures[1]:.2f} |")


if __name__ == "__main__":
    main()
