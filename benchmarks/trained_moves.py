"""Find out which of a trained exploiter's moves win, by letting `ppo` make all the others.

python benchmarks/trained_moves.py GAME RUN [HANDS]
"""

import sys

import numpy as np
from leaderboard import format_mean

import agents
from rummy_env import Agent, Setup, Views

DECISIONS = ("draws", "which card to discard", "what to meld, and when")
STYLE = {"goes out": "{:.0%}", "turns a hand": "{:.1f}"}


class Hybrid(Agent):
    """It plays as the exploiter in some kinds of decision, and as `ppo` in the rest."""

    def __init__(self, setup: Setup, run: str, decisions: tuple[str, ...]) -> None:
        self.ppo, self.exploiter = agents.load("ppo", setup), agents.load(run, setup)
        self.is_draw = np.array([action.kind.startswith("draw") for action in setup.actions])
        self.is_discard = np.array([action.kind == "discard" for action in setup.actions])
        self.follows = np.isin(DECISIONS, decisions)

    def act(self, views: Views) -> np.ndarray:  # type: ignore[override]
        usual, other = self.ppo.act(views), self.exploiter.act(views)
        kinds = np.select(
            [self.is_draw[usual], self.is_discard[usual] & self.is_discard[other]], [0, 1], 2
        )
        return np.where(self.follows[kinds], other, usual)


def main(game: str, run: str, hands: str = "6000") -> None:
    print(f"| it plays as the exploiter in | points a hand | {' | '.join(STYLE)} |\n{'|---' * 4}|")
    rows = {"nothing": (), **{name: (name,) for name in DECISIONS}, "everything": DECISIONS}
    for name, decisions in rows.items():
        players = [("hybrid", Hybrid(Setup(game), run, decisions)), "ppo"]
        done = agents.tournament(game, players, hands=int(hands), seed=1, strict=True)
        (style,) = (each.style for each in done.standings if each.name == "hybrid")
        points = format_mean(done.results[0].mean_points, done.results[0].mean_points_ci)
        cells = [
            form.format(style[label]) if label in style else "" for label, form in STYLE.items()
        ]
        print(f"| {name} | {points} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
