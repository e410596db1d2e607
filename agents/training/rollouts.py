"""The learner's decisions from any number of seats, and what PPO makes of them."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from agents.training.policy import WEIGHT
from rummy_env.jit import Array, entry_point

OPEN, LAST = -1, -2
"""In place of a decision's successor: it is not known yet, or the hand ended first."""

_SURE_MOVE_WEIGHT = 0.15
"""A move that the policy was sure of teaches only the critic; this is what that is worth."""

_EVEN_SHARE = 0.25
"""Of the mean merit, given to every decision so that no weight exceeds 5."""


@dataclass
class Decisions:
    """One row a decision."""

    observations: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array

    def take(self, rows: Array) -> "Decisions":
        return Decisions(*(column[rows] for column in vars(self).values()))


@dataclass
class Lesson:
    """Decisions to learn from. It stands in for MaskablePPO's rollout buffer."""

    decisions: Decisions
    advantages: Array
    returns: Array
    rng: np.random.Generator
    device: torch.device | str = "cpu"

    @property
    def values(self) -> Array:
        return self.decisions.values

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        order = self.rng.permutation(len(self.returns))
        for rows in np.array_split(order, max(1, round(len(order) / batch_size))):
            part = self.decisions.take(rows)
            columns = {
                "observations": part.observations,
                "actions": part.actions,
                "old_values": part.values,
                "old_log_prob": part.log_probs,
                "advantages": self.advantages[rows],
                "returns": self.returns[rows],
                "action_masks": part.masks,
            }
            yield MaskableRolloutBufferSamples(
                **{name: torch.as_tensor(v, device=self.device) for name, v in columns.items()}
            )


class Experience:
    """Chains each seat's decisions in a hand, so that none is paid another seat's reward.

    A decision whose sequel is not known when a rollout ends waits for the next one.
    """

    def __init__(self, games: int, players: int, steps: int, row_size: int, actions: int) -> None:
        room = games * (steps + players)
        self._decisions = Decisions(
            np.zeros((room, row_size), np.float32),
            np.zeros((room, actions), bool),
            np.zeros(room, np.int64),
            *np.zeros((2, room), np.float32),
        )
        self._successors, self._rewards = np.full(room, OPEN), np.zeros(room, np.float32)
        self._latest, self._count = np.full((games, players), OPEN), 0
        _compile()

    def _append(self, decisions: Decisions) -> Array:
        rows = slice(self._count, self._count + len(decisions.actions))
        for name, column in vars(self._decisions).items():
            column[rows] = getattr(decisions, name)
        self._successors[rows], self._count = OPEN, rows.stop
        return np.arange(rows.start, rows.stop)

    def add(self, seats: Array, decisions: Decisions) -> None:
        """One decision in each game."""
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
        advantages = np.zeros(self._count, np.float32)
        _estimate(successors, self._rewards, everything.values, gamma, decay, advantages)
        rows = np.flatnonzero(successors != OPEN)
        mean, spread = advantages[rows].mean(), advantages[rows].std() + 1e-8
        weights = np.ones(len(rows), np.float32)
        if share < 1:
            picks, weights = _resample(advantages[rows], everything.log_probs[rows], share, rng)
            rows = rows[picks]
        kept, advantages = everything.take(rows), advantages[rows]
        kept.observations[:, WEIGHT] = weights
        waiting, self._count = self._latest != OPEN, 0
        self._latest[waiting] = self._append(everything.take(self._latest[waiting]))
        returns = kept.values + weights * advantages
        return Lesson(kept, weights * (advantages - mean) / spread, returns, rng)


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
