"""The learner's decisions from any number of seats, and what PPO makes of them."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agents.players.network.preprocessing import Columns
from rummy_env.jit import Array, entry_point

OPEN, LAST = -1, -2
"""In place of a decision's successor: it is not known yet, or the hand ended first."""

_SURE_MOVE_WEIGHT = 0.15
"""A move that the policy was sure of teaches only the critic; this is what that is worth."""

_EVEN_SHARE = 0.25
"""Of the mean merit, given to every decision so that no weight exceeds 5."""


def _taken(decisions: Columns, rows: Array | slice) -> Columns:
    return {name: column[rows] for name, column in decisions.items()}


@dataclass
class Lesson:
    """Decisions to learn from, in a random order. Their columns are fields of a `Minibatch`."""

    decisions: Columns
    rng: np.random.Generator

    def __len__(self) -> int:
        return len(self.decisions["action"])

    def minibatches(self, count: int, epochs: int) -> Iterator[Columns]:
        """So many in each pass, and none empty."""
        bounds = np.linspace(0, len(self), count + 1).astype(int)
        for epoch in range(epochs):
            order = self.rng.permutation(len(self)) if epoch else None
            for rows in map(slice, bounds, np.maximum(bounds[1:], bounds[:-1] + 1)):
                yield _taken(self.decisions, rows if order is None else order[rows])


class Experience:
    """Chains each seat's decisions in a hand, so that none is paid another seat's reward.

    A decision whose sequel is not known when a rollout ends waits for the next one.
    """

    def __init__(self, games: int, players: int, steps: int) -> None:
        room = games * (steps + players)
        self._decisions: Columns = {}
        self._successors, self._rewards = np.full(room, OPEN), np.zeros(room, np.float32)
        self._latest, self._count = np.full((games, players), OPEN), 0
        _compile()

    def _append(self, decisions: Columns) -> Array:
        rows = slice(self._count, self._count + len(decisions["action"]))
        for name, column in decisions.items():
            if name not in self._decisions:
                shape = len(self._rewards), *column.shape[1:]
                self._decisions[name] = np.zeros(shape, column.dtype)
            self._decisions[name][rows] = column
        self._successors[rows], self._count = OPEN, rows.stop
        return np.arange(rows.start, rows.stop)

    def add(self, seats: Array, decisions: Columns) -> None:
        """One decision in each game: its "action", "old_log_prob" and "old_value", any
        "potential", and whatever else is to be kept."""
        games, rows = np.arange(len(seats)), self._append(decisions)
        earlier = self._latest[games, seats]
        self._successors[earlier[earlier != OPEN]] = rows[earlier != OPEN]
        self._latest[games, seats] = rows

    def end_hands(self, games: Array, rewards: Array) -> None:
        """`rewards` has a row for each of `games`, and a column a seat."""
        latest = self._latest[games]
        self._successors[latest[latest != OPEN]] = LAST
        self._rewards[latest[latest != OPEN]] = rewards[latest != OPEN]
        self._latest[games] = OPEN

    def harvest(self, gamma: float, decay: float, share: float, rng: np.random.Generator) -> Lesson:
        """Give up the decisions whose sequel is known, and keep the most telling `share`."""
        successors, everything = self._successors[: self._count], self._decisions
        # Paying each decision the change in a potential is the same as adding it to the values.
        worth = everything["old_value"] + everything.get("potential", 0)
        advantages = np.zeros(self._count, np.float32)
        _estimate(successors, self._rewards, worth, gamma, decay, advantages)
        rows = np.flatnonzero(successors != OPEN)
        mean, spread = advantages[rows].mean(), advantages[rows].std() + 1e-8
        picks, weights = np.arange(len(rows)), np.ones(len(rows), np.float32)
        if share < 1:
            log_probs = everything["old_log_prob"][rows]
            picks, weights = _resample(advantages[rows], log_probs, share, rng)
        order = rng.permutation(len(picks))
        rows = rows[picks[order]]
        kept = _taken(everything, rows)
        kept.pop("potential", None)
        kept["weight"], kept["advantage"] = weights[order], (advantages[rows] - mean) / spread
        kept["returns"] = kept["old_value"] + advantages[rows]
        waiting, self._count = self._latest != OPEN, 0
        self._latest[waiting] = self._append(_taken(everything, self._latest[waiting]))
        return Lesson(kept, rng)


def _resample(
    advantages: Array, log_probs: Array, share: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Pick decisions in proportion to their likely gradient, with weights that undo the bias."""
    surprise = np.hypot(-np.expm1(log_probs), _SURE_MOVE_WEIGHT)
    merit = np.abs(advantages, dtype=np.float64) * surprise
    merit += _EVEN_SHARE * merit.mean() + 1e-12
    count = max(2, round(share * len(merit)))
    marks = (np.arange(count) + rng.random()) * (merit.sum() / count)
    picks = np.minimum(np.searchsorted(merit.cumsum(), marks), len(merit) - 1)
    return picks, (merit.mean() / merit[picks]).astype(np.float32)


@entry_point("learner")
def _estimate(
    successors: Array, rewards: Array, values: Array, gamma: float, decay: float, advantages: Array
) -> None:
    """Generalised advantage estimation along each chain."""
    for index in range(len(successors) - 1, -1, -1):
        successor = successors[index]
        if successor == LAST:
            advantages[index] = rewards[index] - values[index]
        elif successor != OPEN:
            future = values[successor] + decay * advantages[successor]
            advantages[index] = gamma * future - values[index]


def sample(logits: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """An action for each row, and its log probability."""
    actions, log_probs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    legal, odds = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1], np.float32)
    _sample(logits, rng.random(len(logits)), legal, odds, actions, log_probs)
    return actions, log_probs


@entry_point("learner")
def _sample(
    all_logits: Array, chances: Array, legal: Array, odds: Array, actions: Array, log_probs: Array
) -> None:
    """`legal` and `odds` are scratch space."""
    for index in range(len(all_logits)):
        logits, count = all_logits[index], np.uint64(0)
        for action in range(len(logits)):
            legal[count] = action
            count += np.uint64(logits[action] > -math.inf)
        top, total = logits[legal[0]], 0.0
        for place in range(count):
            top = max(top, logits[legal[place]])
        for place in range(count):
            odds[place] = math.exp(logits[legal[place]] - top)
            total += odds[place]
        left = chances[index] * total
        for place in range(count):
            if left >= 0:
                left -= odds[place]
                actions[index] = legal[place]
        log_probs[index] = logits[actions[index]] - top - math.log(total)


@functools.cache
def _compile() -> None:
    nothing = np.empty(0, np.float32)
    _estimate(np.empty(0, np.int64), nothing, nothing, 1.0, 1.0, nothing)
    sample(np.empty((0, 0), np.float32), np.random.default_rng(0))
