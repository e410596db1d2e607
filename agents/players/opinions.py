"""What an agent with a policy and a value can say beyond its choice."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from rummy_env import Agent, Views
from rummy_env.jit import Array


class ValueUnit(NamedTuple):
    name: str
    """To follow a number, as in "points"."""
    meaning: str
    """A sentence."""
    per_output: float = 1.0
    """So many of them make 1 of the network's output."""


class Opinions(NamedTuple):
    probabilities: Array
    """A row for each view, and a column for each action."""
    values: Array
    unit: ValueUnit


class NetworkAgent(Agent, ABC):
    @abstractmethod
    def opinions(self, views: Views) -> Opinions:
        """For views of seats that are to move. Its choice is the likeliest action."""
