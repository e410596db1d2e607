"""The learner's decisions from any number of seats, and what PPO makes of them."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from agents._ppo.policy import WEIGHT
from rummy_env._engine.jit import Array, announcing, entry_point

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
    device: torch.device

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

    def most_telling(self, share: float) -> "Lesson":
        """Resample in proportion to each decision's likely gradient, and weigh to undo that."""
        surprise = np.hypot(-np.expm1(self.decisions.log_probs), _SURE_MOVE_WEIGHT)
        merit = np.abs(self.returns - self.values, dtype=np.float64) * surprise
        merit += _EVEN_SHARE * merit.mean() + 1e-12
        count = max(2, round(share * len(merit)))
        marks = (np.arange(count) + self.rng.random()) * (merit.sum() / count)
        rows = np.minimum(np.searchsorted(merit.cumsum(), marks), len(merit) - 1)
        weights, kept = (merit.mean() / merit[rows]).astype(np.float32), self.decisions.take(rows)
        kept.observations[:, WEIGHT] = weights
        return dataclasses.replace(
            self,
            decisions=kept,
            advantages=weights * self.advantages[rows],
            returns=kept.values + weights * (self.returns[rows] - kept.values),
        )


class Experience:
    """Chains each seat's decisions in a hand, so that none is paid another seat's reward.

    A decision whose sequel is not known when a rollout ends waits for the next one.
    """

    def __init__(self, games: int, players: int) -> None:
        self._latest = np.full((games, players), OPEN)
        self._parts: list[Decisions] = []
        self._successors, self._rewards = np.empty(0, np.int64), np.empty(0, np.float32)
        _compile()

    def add(self, seats: Array, decisions: Decisions) -> None:
        """One decision in each game."""
        games, first = np.arange(len(seats)), len(self._successors)
        self._parts.append(decisions)
        self._successors = np.concatenate([self._successors, np.full(len(seats), OPEN)])
        self._rewards = np.concatenate([self._rewards, np.zeros(len(seats), np.float32)])
        earlier = self._latest[games, seats]
        self._successors[earlier[earlier != OPEN]] = first + games[earlier != OPEN]
        self._latest[games, seats] = first + games

    def end_hands(self, games: Array, rewards: Array) -> None:
        """`rewards` has a row for each of `games`, and a column a seat."""
        latest = self._latest[games]
        self._successors[latest[latest != OPEN]] = LAST
        self._rewards[latest[latest != OPEN]] = rewards[latest != OPEN]
        self._latest[games] = OPEN

    def harvest(self, gamma: float, gae_lambda: float) -> tuple[Decisions, Array]:
        """Give up the decisions whose sequel is known, with their advantages."""
        columns = zip(*(vars(part).values() for part in self._parts), strict=True)
        decisions = Decisions(*map(np.concatenate, columns))
        advantages = np.zeros(len(self._rewards), np.float32)
        _estimate(self._successors, self._rewards, decisions.values, gamma, gae_lambda, advantages)
        settled, waiting = self._successors != OPEN, self._latest != OPEN
        count = np.count_nonzero(waiting)
        self._parts = [decisions.take(self._latest[waiting])]
        self._latest[waiting] = np.arange(count)
        self._successors, self._rewards = np.full(count, OPEN), np.zeros(count, np.float32)
        return decisions.take(settled), advantages[settled]


@entry_point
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
    _sample(logits, rng.random(len(logits)), actions, log_probs)
    return actions, log_probs


@entry_point
def _sample(all_logits: Array, chances: Array, actions: Array, log_probs: Array) -> None:
    for index in range(len(all_logits)):
        logits, top, total = all_logits[index], -math.inf, 0.0
        for logit in logits:
            top = max(top, logit)
        for logit in logits:
            if logit > -math.inf:
                total += math.exp(logit - top)
        left = chances[index] * total
        for action in range(len(logits)):
            if logits[action] > -math.inf and left >= 0:
                left -= math.exp(logits[action] - top)
                actions[index] = action
        log_probs[index] = logits[actions[index]] - top - math.log(total)


@functools.cache
def _compile() -> None:
    nothing = np.empty(0, np.float32)
    with announcing("the learner"):
        _estimate(np.empty(0, np.int64), nothing, nothing, 1.0, 1.0, nothing)
        sample(np.empty((0, 0), np.float32), np.random.default_rng(0))
