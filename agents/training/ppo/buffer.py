"""The rollout buffer stores the learner's decisions from any seats, and computes advantages."""

from dataclasses import dataclass

import numpy as np

from agents.players.network.preprocessing import Columns
from rummy_env.jit import Array, entry_point

_PENDING, _TERMINAL = -1, -2
"""These stand in for a decision's successor, if it is not known yet or if the hand ended first."""

_CERTAIN_MOVE_PRIORITY = 0.15
"""A move that the policy was certain of trains only the critic, which is worth this much."""

_BASE_PRIORITY = 0.25
"""Every decision gets this share of the mean priority, so that no weight exceeds 5."""


def _take(decisions: Columns, rows: Array | slice) -> Columns:
    return {name: column[rows] for name, column in decisions.items()}


@dataclass
class RolloutBatch:
    """The batch holds shuffled decisions to learn from. Its columns are fields of a `Minibatch`.

    Observations are large, so they stay in the buffer until a minibatch takes them. The buffer
    keeps them while it collects one more rollout, and then writes over them.
    """

    stored: Columns
    rows: Array
    """The decisions lie in these rows of `stored`."""
    computed: Columns
    """These columns have a row for each decision."""
    capacity: int
    """No batch from the same buffer has more decisions."""
    rng: np.random.Generator

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, part: Array | slice = slice(None)) -> Columns:
        return _take(self.stored, self.rows[part]) | _take(self.computed, part)

    def column(self, name: str) -> Array:
        return self.computed[name] if name in self.computed else self.stored[name][self.rows]

    def minibatches(self, count: int, epochs: int) -> list[tuple[Array, Array]]:
        """Return the decisions and the weights of `count` minibatches in each epoch.

        None of them is empty. A decision that one has twice is computed once, with both weights.
        """
        bounds = np.linspace(0, len(self), count + 1).astype(int)
        parts = list(map(slice, bounds, np.maximum(bounds[1:], bounds[:-1] + 1)))
        shuffled = (self.rng.permutation(len(self)) for _ in range(1, epochs))
        orders = [np.arange(len(self)), *shuffled]
        return [self._merge_repeats(order[part]) for order in orders for part in parts]

    def _merge_repeats(self, part: Array) -> tuple[Array, Array]:
        _, firsts, copies = np.unique(self.rows[part], return_index=True, return_counts=True)
        weights = self.computed["weight"][part[firsts]] * copies * (len(firsts) / len(part))
        return part[firsts], weights.astype(np.float32)


class RolloutBuffer:
    """The buffer links each seat's decisions in a hand, so that none gets another seat's reward.

    A decision whose successor is not known when a rollout ends stays for the next rollout.
    """

    def __init__(self, games: int, players: int, steps: int) -> None:
        size = games * (steps + players)
        self._decisions: Columns = {}
        self._spare: Columns = {}
        """The previous rollout lies here while it is learnt from."""
        self._pending: Columns = {}
        """These decisions are left from the previous rollout, and come first in the next."""
        self._successors, self._rewards = np.full(size, _PENDING), np.zeros(size, np.float32)
        self._latest, self._count = np.full((games, players), _PENDING), 0
        empty = np.empty(0, np.float32)
        _gae(self._successors[:0], empty, empty, 1.0, 1.0, empty)  # Compile before the clock runs.

    def _append(self, decisions: Columns) -> Array:
        rows = slice(self._count, self._count + len(decisions["action"]))
        for name, column in decisions.items():
            if name not in self._decisions:
                shape = len(self._rewards), *column.shape[1:]
                self._decisions[name] = np.zeros(shape, column.dtype)
            self._decisions[name][rows] = column
        self._successors[rows], self._count = _PENDING, rows.stop
        return np.arange(rows.start, rows.stop)

    def add(self, seats: Array, decisions: Columns) -> None:
        """Add a decision for each game. It needs "action", "old_log_prob" and "old_value"."""
        if self._pending:
            self._append(self._pending)
            self._pending = {}
        games, rows = np.arange(len(seats)), self._append(decisions)
        previous = self._latest[games, seats]
        self._successors[previous[previous != _PENDING]] = rows[previous != _PENDING]
        self._latest[games, seats] = rows

    def end_hands(self, games: Array, rewards: Array) -> None:
        """End the hands of these games. `rewards` is [games, seats]."""
        latest = self._latest[games]
        self._successors[latest[latest != _PENDING]] = _TERMINAL
        self._rewards[latest[latest != _PENDING]] = rewards[latest != _PENDING]
        self._latest[games] = _PENDING

    def compute_advantages(
        self, gamma: float, gae_lambda: float, share: float, rng: np.random.Generator
    ) -> RolloutBatch:
        """Remove the decisions whose successor is known, and return a sampled `share` of them."""
        successors, stored = self._successors[: self._count], self._decisions
        # Rewarding each decision with the change in a potential equals adding it to the values.
        values = stored["old_value"] + stored.get("potential", 0)
        advantages = np.zeros(self._count, np.float32)
        _gae(successors, self._rewards, values, gamma, gae_lambda, advantages)
        rows = np.flatnonzero(successors != _PENDING)
        mean, std = advantages[rows].mean(), advantages[rows].std() + 1e-8
        picks, weights = np.arange(len(rows)), np.ones(len(rows), np.float32)
        if share < 1:
            picks, weights = _resample(advantages[rows], stored["old_log_prob"][rows], share, rng)
        order = rng.permutation(len(picks))
        rows = rows[picks[order]]
        computed = {
            "weight": weights[order],
            "advantage": (advantages[rows] - mean) / std,
            "returns": stored["old_value"][rows] + advantages[rows],
        }
        columns = {name: column for name, column in stored.items() if name != "potential"}
        is_pending = self._latest != _PENDING
        self._pending, self._count = _take(stored, self._latest[is_pending]), 0
        self._latest[is_pending] = np.arange(is_pending.sum())
        self._decisions, self._spare = self._spare, stored
        return RolloutBatch(columns, rows, computed, _sample_size(len(self._rewards), share), rng)


def _sample_size(decisions: int, share: float) -> int:
    return max(2, round(share * decisions))


def _resample(
    advantages: Array, log_probs: Array, share: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Sample decisions in proportion to their expected gradient, with importance weights.

    About a quarter of the draws are repeats. Merging all of them would save time, but the noisier
    minibatches would learn less from each step.
    """
    uncertainty = np.hypot(-np.expm1(log_probs), _CERTAIN_MOVE_PRIORITY)
    priority = np.abs(advantages, dtype=np.float64) * uncertainty
    priority += _BASE_PRIORITY * priority.mean() + 1e-12
    count = _sample_size(len(priority), share)
    points = (np.arange(count) + rng.random()) * (priority.sum() / count)
    picks = np.minimum(np.searchsorted(priority.cumsum(), points), len(priority) - 1)
    return picks, (priority.mean() / priority[picks]).astype(np.float32)


@entry_point("learner")
def _gae(
    successors: Array, rewards: Array, values: Array, gamma: float, decay: float, advantages: Array
) -> None:
    """Compute generalised advantage estimates along each seat's trajectory."""
    for index in range(len(successors) - 1, -1, -1):
        successor = successors[index]
        if successor == _TERMINAL:
            advantages[index] = rewards[index] - values[index]
        elif successor != _PENDING:
            future = values[successor] + decay * advantages[successor]
            advantages[index] = gamma * future - values[index]
