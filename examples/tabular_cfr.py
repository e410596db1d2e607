"""This is external-sampling Monte Carlo CFR (Lanctot et al., 2009), on batches of deals.

Its table has a row for each view that it has seen, so it suits gin's preset `mini` and no larger
game. Later iterations have more weight, as in linear CFR (Brown and Sandholm, 2019).

For a full run: python tabular_cfr.py 30000000 [SEED]
"""

import sys
from typing import Any

import numpy as np

import agents
import rummy_env

DEALS, MAX_ACTIONS, MAX_ROWS = 2048, 10, 20_000_000


def normalize(weights: np.ndarray, is_legal: np.ndarray) -> np.ndarray:
    """Return probabilities in proportion to the positive weights, or uniform ones without any."""
    weights = np.maximum(weights, 0, dtype=np.float64) * is_legal
    weights = np.where(weights.any(axis=1, keepdims=True), weights, is_legal)
    return weights / weights.sum(axis=1, keepdims=True)


class Solver(agents.Agent):
    """The solver plays its average strategy. The columns of a row are its legal actions."""

    thread_safe = True

    def __init__(self, seed: int, **rules: Any) -> None:
        self.rng, self.steps, self.iterations = np.random.default_rng(seed), 0, 0
        self.games = rummy_env.Batch("gin", DEALS, seed=seed, observation="none", **rules)
        size = rummy_env.Setup("gin", observation="planes").observation_size
        self.salt = self.rng.integers(2**63, size=size, dtype=np.uint64) * 2 + 1
        self.rows: dict[int, int] = {}
        # Row 0 stays empty, for views that were never seen. Untouched rows take no memory.
        self.regrets, self.average = np.zeros((2, MAX_ROWS, MAX_ACTIONS), np.float32)

    def keys(self, views: rummy_env.Views) -> list[int]:
        """Return a hash of each view's facts."""
        return np.einsum("ij,j->i", views.encode("planes").view(np.uint32), self.salt).tolist()

    def train(self, steps: int) -> None:
        """Train until the total number of moves reaches `steps`."""
        while self.steps < steps:
            self.iterations += 1
            self.games.reset()
            self.values(self.games, traverser=self.iterations % 2)

    def values(self, games: rummy_env.Batch, traverser: int) -> np.ndarray:
        """Return each game's value to the traverser, who tries every action.

        The other seat samples one action.
        """
        views, known = games.views(), self.rows
        rows = np.array([known.setdefault(key, len(known) + 1) for key in self.keys(views)])
        actions, is_legal = legal_actions(views)
        strategy, traversing = normalize(self.regrets[rows], is_legal), views.seat == traverser
        weighted = np.float32(self.iterations * strategy[~traversing])
        np.add.at(self.average, rows[~traversing], weighted)
        sampled = self.sample(strategy)[:, None] == np.arange(MAX_ACTIONS)
        game, column = np.nonzero(np.where(traversing[:, None], is_legal, sampled))
        after, self.steps = games.take(game), self.steps + len(game)
        step = after.step(actions[game, column])
        returns, not_done = step.reward[:, traverser].copy(), np.flatnonzero(step.end_reason == 0)
        if len(not_done):
            returns[not_done] = self.values(after.take(not_done), traverser)
        action_values = np.zeros(strategy.shape)
        action_values[game, column] = returns
        value = (action_values * np.where(traversing[:, None], strategy, sampled)).sum(axis=1)
        regrets = self.iterations * (action_values - value[:, None]) * is_legal
        np.add.at(self.regrets, rows[traversing], np.float32(regrets[traversing]))
        return value

    def sample(self, probabilities: np.ndarray) -> np.ndarray:
        cumulative = probabilities.cumsum(axis=1)
        threshold = self.rng.random((len(cumulative), 1)) * cumulative[:, -1:]
        return (cumulative > threshold).argmax(axis=1)

    def action_probabilities(self, views: Any) -> np.ndarray:
        views = rummy_env.Views.of(views)
        rows = [self.rows.get(key, 0) for key in self.keys(views)]
        mask = views.action_mask.view(bool)
        is_legal = np.arange(MAX_ACTIONS) < mask.sum(axis=1)[:, None]
        probabilities = np.zeros(mask.shape)
        probabilities[mask] = normalize(self.average[rows], is_legal)[is_legal]
        return probabilities

    def act(self, views: Any) -> np.ndarray:
        return self.sample(self.action_probabilities(views))


def legal_actions(views: rummy_env.Views) -> tuple[np.ndarray, np.ndarray]:
    """Return each view's legal actions, padded on the right, and the mask of the real ones."""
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
    exploitability = agents.exploitability(solver, "gin", progress=True, **rules)
    print(f"{len(solver.rows):,} rows, exploitability {exploitability:.3f} points per hand")
