"""What all networks share: an opinion of a position, and play by it at a temperature."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import last_points, mover_masks, records_of


class ValueUnit(NamedTuple):
    name: str
    """To follow a number, as in "points"."""
    meaning: str
    """A sentence."""
    per_output: float = 1.0
    """So many of them make 1 of the network's output."""
    earned: Callable[[Views, Views], Array] | None = None
    """What hands paid in it, if a value is what the seat expects of that and no more."""


@dataclass(frozen=True)
class Opinion:
    """What a network makes of some positions."""

    probabilities: Array
    """float64 [views, actions]: its policy, whatever its temperature. Illegal actions have 0."""
    values: Array
    """float32 [views]: what it expects the seat to earn."""
    value_unit: str
    """Of the values, as in "points"; empty if the network's files do not say."""
    value_meaning: str
    """A sentence on what the values stand for."""
    values_are_returns: bool = False
    """Whether they can stand in for what the agent's `earned` gives. They cannot if their unit is
    unknown, or if training discounted them, shaped them, or paid for winning single hands."""


class NetworkAgent(Agent, ABC):
    """An agent with a policy and a value: "ppo", a checkpoint, a run folder or an "sb3:" model."""

    name: str

    def __init__(self, temperature: float = 0.0) -> None:
        self._temperature = temperature
        self._rng = np.random.default_rng()

    @property
    def temperature(self) -> float:
        """At 0 it plays its likeliest action. Otherwise it samples, with its logits divided by
        this. The name sets it, as in "ppo:temperature=1"."""
        return self._temperature

    def opinion(self, views: Views | Sequence[View]) -> Opinion:
        """Its policy and value for each view. Raises `IllegalMove` for a seat not to move."""
        views = _of_movers(views)
        (logits, values), unit = self._logits_and_values(views), self._unit_for(views.setup)
        about = unit.name, unit.meaning, unit.earned is not None
        return Opinion(_softmax(logits, 1.0), values * unit.per_output, *about)

    def earned(self, before: Views | Sequence[View], after: Views | Sequence[View]) -> Array:
        """float64 [views, players]: what a hand paid each seat, from a view during it and one just
        after it. That is in the unit of its values if `values_are_returns`, and else in points."""
        before, after = Views.of(before), Views.of(after)
        hands = [records_of(each)["public"]["match"]["hands_played"] for each in (before, after)]
        if before.setup != after.setup or not np.array_equal(hands[0] + 1, hands[1]):
            raise InvalidInput("exactly one hand must end between each view before and after")
        return (self._unit_for(before.setup).earned or points_earned)(before, after)

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """float64 [views, actions]: the chance that `act` gives each action. At temperature 0,
        all of it is on the likeliest action, and among equals on the one of the lowest number."""
        logits = self._logits(_of_movers(views))
        if self._temperature:
            return _softmax(logits, self._temperature)
        return (np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]).astype(np.float64)

    def act(self, views: Views | Sequence[View]) -> Array:
        """One legal action for each view, by the chances of `action_probabilities`."""
        logits = self._logits(_of_movers(Views.of(views)))
        if not self._temperature:
            return logits.argmax(axis=1)
        running = _softmax(logits, self._temperature).cumsum(axis=1)
        # Scaled by the total, so that rounding cannot carry a draw past the last legal action.
        return (running > self._rng.random((len(running), 1)) * running[:, -1:]).argmax(axis=1)

    def with_seed(self, seed: int | None) -> Self:
        """The same network, sampling from a generator of its own."""
        seed = optional_seed(seed)
        return self._with_generator(np.random.default_rng(seed)) if self._temperature else self

    def _branch(self) -> Self:
        return self._with_generator(copy.deepcopy(self._rng)) if self._temperature else self

    def _with_generator(self, rng: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin._rng = rng
        return twin

    def _logits(self, views: Views) -> Array:
        return self._logits_and_values(views)[0]

    @abstractmethod
    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        """An illegal action's logit is -inf. The values are the network's raw output."""

    @abstractmethod
    def _unit_for(self, setup: Setup) -> ValueUnit: ...


def points_earned(before: Views, after: Views) -> Array:
    return last_points(after)


def _of_movers(views: Views | Sequence[View]) -> Views:
    if isinstance(views, View):
        raise InvalidInput("expected Views or a list of them; for one view, give [view]")
    views = Views.of(views)
    mover_masks(views)
    return views


def _softmax(logits: Array, temperature: float) -> Array:
    """Over the legal actions alone, which are few."""
    places, chances = np.flatnonzero(logits != -np.inf), np.zeros(logits.shape)
    rows = places // logits.shape[1]
    behind = logits.ravel()[places].astype(np.float64) - logits.max(axis=1)[rows]
    with np.errstate(over="ignore", under="ignore"):
        odds = np.exp(behind / temperature)
    chances.ravel()[places] = odds / np.bincount(rows, odds)[rows]
    return chances
