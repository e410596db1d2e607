"""Every network agent gives a policy and a value for a position, and plays by that policy."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from agents.players.network.win_probability import WinProbability
from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import last_points, mover_masks, records_of


class ValueUnit(NamedTuple):
    name: str
    """The name follows a number, as "points" does."""
    meaning: str
    per_output: float = 1.0
    """An output of 1 stands for this many units."""
    earned: Callable[[Views, Views], Array] | None = None
    """This function gives the rewards of hands in the unit, if a value is exactly their mean."""
    win_model: WinProbability | None = None
    """This predicts the match from the score, if the network has learned that for this table."""
    is_for_other_rules: bool = False


@dataclass(frozen=True)
class Opinion:
    """An opinion holds a network's policy and value for some positions."""

    probabilities: Array
    """The policy at temperature 1 is float64 [views, actions]. Illegal actions have 0."""
    values: Array
    """The network expects each view's seat to earn this much, as float32 [views]."""
    value_unit: str
    """The values have this unit, such as "points". It is empty if the checkpoint does not say."""
    value_meaning: str
    """This sentence explains what the values mean."""
    values_are_returns: bool = False
    """This is true if the values estimate the result of the agent's `earned`. It is false if their
    unit is unknown, or if training used a discount, shaping, or rewards for winning hands."""


class NetworkAgent(Agent, ABC):
    """This agent has a policy and a value. It is "ppo", a checkpoint, a run or an "sb3:" model."""

    name: str

    def __init__(self, temperature: float = 0.0) -> None:
        self._temperature = temperature
        self._rng = np.random.default_rng()

    @property
    def temperature(self) -> float:
        """At 0 the agent plays its most probable action. Otherwise it divides its logits by this
        number, and samples. The name sets it, as in "ppo:temperature=1"."""
        return self._temperature

    def opinion(self, views: Views | Sequence[View]) -> Opinion:
        """Return the policy and value for each view. A seat not to move raises `IllegalMove`."""
        views = _mover_views(views)
        (logits, values), unit = self._logits_and_values(views), self._unit_for(views.setup)
        policy, are_returns = _softmax(logits, 1.0), unit.earned is not None
        return Opinion(policy, values * unit.per_output, unit.name, unit.meaning, are_returns)

    def earned(self, before: Views | Sequence[View], after: Views | Sequence[View]) -> Array:
        """Return each seat's reward for a hand, given a view during it and a view just after it.

        The result is float64 [views, players]. It is in the unit of the values if
        `values_are_returns`, and else in points.
        """
        before, after = Views.of(before), Views.of(after)
        hands = [records_of(each)["public"]["match"]["hands_played"] for each in (before, after)]
        if before.setup != after.setup or not np.array_equal(hands[0] + 1, hands[1]):
            raise InvalidInput("exactly one hand must end between each view before and after")
        return (self._unit_for(before.setup).earned or points_earned)(before, after)

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """Return the probability that `act` gives each action, as float64 [views, actions].

        At temperature 0, the most probable action has 1. The lowest action number wins a tie.
        """
        logits = self._logits(_mover_views(views))
        if self._temperature:
            return _softmax(logits, self._temperature)
        return (np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]).astype(np.float64)

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view, sampled from `action_probabilities`."""
        logits = self._logits(_mover_views(Views.of(views)))
        if not self._temperature:
            return logits.argmax(axis=1)
        cumulative = _softmax(logits, self._temperature).cumsum(axis=1)
        # Scaled by the total, so that rounding cannot carry a draw past the last legal action.
        draws = self._rng.random((len(cumulative), 1)) * cumulative[:, -1:]
        return (cumulative > draws).argmax(axis=1)

    def with_seed(self, seed: int | None) -> Self:
        """Return the same network with a random generator of its own."""
        seed = optional_seed(seed)
        return self._with_generator(np.random.default_rng(seed)) if self._temperature else self

    def _branch(self) -> Self:
        return self._with_generator(copy.deepcopy(self._rng)) if self._temperature else self

    def _with_generator(self, rng: np.random.Generator) -> Self:
        clone = copy.copy(self)
        clone._rng = rng
        return clone

    def _logits(self, views: Views) -> Array:
        return self._logits_and_values(views)[0]

    @abstractmethod
    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        """Return logits, which are -inf for illegal actions, and the value head's raw output."""

    @abstractmethod
    def _unit_for(self, setup: Setup) -> ValueUnit: ...


def best_moves_and_values(network: NetworkAgent, views: Views) -> tuple[Array, Array]:
    """Return the most probable moves and the values of an `opinion`, without its softmax."""
    logits, values = network._logits_and_values(views)
    return logits.argmax(axis=1), values * network._unit_for(views.setup).per_output


def win_model_of(agent: Agent, setup: Setup) -> WinProbability | None:
    """Return the model of who wins a match that a network learned for this setup, if it did."""
    unit = _learned_unit(agent, setup)
    return unit.win_model if unit else None


def values_points(agent: Agent, setup: Setup) -> bool:
    """Return whether an agent's values estimate a hand's zero-sum points under this setup."""
    unit = _learned_unit(agent, setup)
    return unit is not None and unit.earned is points_earned


def _learned_unit(agent: Agent, setup: Setup) -> ValueUnit | None:
    unit = agent._unit_for(setup) if isinstance(agent, NetworkAgent) else None
    return None if unit is None or unit.is_for_other_rules else unit


def points_earned(before: Views, after: Views) -> Array:
    return last_points(after)


def _mover_views(views: Views | Sequence[View]) -> Views:
    if isinstance(views, View):
        raise InvalidInput("expected Views or a list of them; for one view, give [view]")
    views = Views.of(views)
    mover_masks(views)
    return views


def _softmax(logits: Array, temperature: float) -> Array:
    """Compute the softmax over only the legal actions, which are few."""
    legal, probabilities = np.flatnonzero(logits != -np.inf), np.zeros(logits.shape)
    rows = legal // logits.shape[1]
    shifted = logits.ravel()[legal].astype(np.float64) - logits.max(axis=1)[rows]
    with np.errstate(over="ignore", under="ignore"):
        weights = np.exp(shifted / temperature)
    probabilities.ravel()[legal] = weights / np.bincount(rows, weights)[rows]
    return probabilities
