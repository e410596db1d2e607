"""External-sampling Monte Carlo CFR (Lanctot et al., 2009), thousands of deals at a time.

Its table has a row for each view that it has met, so it suits gin's preset mini and no larger game.
Later rounds weigh more, as in linear CFR (Brown and Sandholm, 2019).

For real: python tabular_cfr.py 30000000 [SEED]
"""

import sys
from typing import Any

import numpy as np

import agents
import rummy_env

DEALS, MAX_ACTIONS, MAX_ROWS = 2048, 10, 20_000_000


def shares(weights: np.ndarray, is_legal: np.ndarray) -> np.ndarray:
    """In proportion to those above 0, or else evenly."""
    weights = np.maximum(weights, 0, dtype=np.float64) * is_legal
    weights = np.where(weights.any(axis=1, keepdims=True), weights, is_legal)
    return weights / weights.sum(axis=1, keepdims=True)


class Solver(agents.Agent):
    """As an agent, it plays its average strategy. A row's columns are the legal actions."""

    thread_safe = True

    def __init__(self, seed: int, **rules: Any) -> None:
        self.rng, self.steps, self.rounds = np.random.default_rng(seed), 0, 0
        self.games = rummy_env.Batch("gin", DEALS, seed=seed, observation="none", **rules)
        size = rummy_env.Setup("gin", observation="planes").observation_size
        self.salt = self.rng.integers(2**63, size=size, dtype=np.uint64) * 2 + 1
        self.rows: dict[int, int] = {}
        # Row 0 stays empty, for views that it never met. Untouched rows take no memory.
        self.regrets, self.average = np.zeros((2, MAX_ROWS, MAX_ACTIONS), np.float32)

    def keys(self, views: rummy_env.Views) -> list[int]:
        """A hash of each view's facts."""
        return np.einsum("ij,j->i", views.encode("planes").view(np.uint32), self.salt).tolist()

    def train(self, steps: int) -> None:
        """Until it has made so many moves in all."""
        while self.steps < steps:
            self.rounds += 1
            self.games.reset()
            self.values(self.games, learner=self.rounds % 2)

    def values(self, games: rummy_env.Batch, learner: int) -> np.ndarray:
        """Of each game to the learner, who tries every action. The other seat samples one."""
        views, known = games.views(), self.rows
        rows = np.array([known.setdefault(key, len(known) + 1) for key in self.keys(views)])
        actions, is_legal = legal_actions(views)
        strategy, learns = shares(self.regrets[rows], is_legal), views.seat == learner
        np.add.at(self.average, rows[~learns], np.float32(self.rounds * strategy[~learns]))
        sampled = self.sample(strategy)[:, None] == np.arange(MAX_ACTIONS)
        game, place = np.nonzero(np.where(learns[:, None], is_legal, sampled))
        after, self.steps = games.take(game), self.steps + len(game)
        step = after.step(actions[game, place])
        earned, goes_on = step.reward[:, learner].copy(), np.flatnonzero(step.end_reason == 0)
        if len(goes_on):
            earned[goes_on] = self.values(after.take(goes_on), learner)
        worth = np.zeros(strategy.shape)
        worth[game, place] = earned
        value = (worth * np.where(learns[:, None], strategy, sampled)).sum(axis=1)
        regrets = self.rounds * (worth - value[:, None]) * is_legal
        np.add.at(self.regrets, rows[learns], np.float32(regrets[learns]))
        return value

    def sample(self, chances: np.ndarray) -> np.ndarray:
        running = chances.cumsum(axis=1)
        return (running > self.rng.random((len(running), 1)) * running[:, -1:]).argmax(axis=1)

    def action_probabilities(self, views: Any) -> np.ndarray:
        views = rummy_env.Views.of(views)
        rows = [self.rows.get(key, 0) for key in self.keys(views)]
        mask = views.action_mask.view(bool)
        is_legal, chances = (
            np.arange(MAX_ACTIONS) < mask.sum(axis=1)[:, None],
            np.zeros(mask.shape),
        )
        chances[mask] = shares(self.average[rows], is_legal)[is_legal]
        return chances

    def act(self, views: Any) -> np.ndarray:
        return self.sample(self.action_probabilities(views))


def legal_actions(views: rummy_env.Views) -> tuple[np.ndarray, np.ndarray]:
    """Each view's, from the first column on; and which columns have one."""
    game, action = np.nonzero(views.action_mask)
    is_legal = np.arange(MAX_ACTIONS) < np.bincount(game)[:, None]
    actions = np.zeros(is_legal.shape, np.int64)
    actions[is_legal] = action
    return actions, is_legal


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 200_000
    rules: dict[str, Any] = {"preset": "mini"} | ({} if sys.argv[1:] else {"max_turns": 1})
    solver = Solver(int(sys.argv[2]) if sys.argv[2:] else 0, **rules)
    solver.train(steps)
    figure = agents.exploitability(solver, "gin", progress=True, **rules)
    print(f"{len(solver.rows):,} rows, exploitable by {figure:.3f} points a hand")
