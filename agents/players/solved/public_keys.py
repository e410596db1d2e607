"""A key hashes a public history: the dealer, the up-card and the moves, as one seat sees them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rummy_env import Agent, Event, Setup, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import mover_masks, spec_of, with_history

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_KIND, _SEAT, _ACTION, _CARD = map(Event.FIELDS.index, ("kind", "seat", "action", "card"))
_DEAL, _TURN_UP, _MOVE = map(Event.KINDS.index, ("deal", "turn_up", "move"))
_OTHER_EVENTS = 6
"""A hand has at most this many events besides the cards dealt and two moves per turn."""


class KeyedAgent(Agent, ABC):
    """This agent reads its history only through the key. The walk gives it each node's key, and
    so needs neither events nor the order of its draws."""

    history: int

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """Return the probability that `act` gives each action, as float64 [views, actions]."""
        views = with_history(Views.of(views), self.history)
        return self._probabilities_at(views, self._keys_of(views))

    def _keys_of(self, views: Views) -> Array:
        self._check_rules(views.setup)
        mover_masks(views)
        return keys_of(views)

    @abstractmethod
    def _check_rules(self, setup: Setup) -> None:
        """Raise `CannotPlay` unless the keys are for these rules."""

    @abstractmethod
    def _probabilities_at(self, views: Views, keys: Array) -> Array:
        """Return its policy as float64 [views, actions]."""


def max_events(setup: Setup) -> int:
    """Return the maximum number of events that a seat has seen when it is to move."""
    tree_size = spec_of(setup).tree_size
    assert tree_size is not None
    return setup.rules.hand_size + 2 * tree_size(setup.rules).turns + _OTHER_EVENTS


def find_keys(known: Array, keys: Array) -> tuple[Array, Array]:
    """Return each key's index among the sorted `known` ones, and whether it is there at all."""
    indices = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return indices, known[indices] == keys


def root_key(setup: Setup, seats: Array, dealers: Array, upcards: Array) -> Array:
    """Return the roots' keys. `dealers` are relative to `seats`."""
    seats = seats * (setup.rules.first_dealer == "random")  # A fixed dealer implies the seat.
    return key_after(key_after(seats.astype(np.uint64) + 1, dealers), upcards)


def key_after(keys: Array, actions: Array) -> Array:
    mixed = (keys + actions.astype(np.uint64) + 1) * _HASH_FACTOR
    return (mixed ^ mixed >> 32) * _HASH_FACTOR


def keys_of(views: Views) -> Array:
    """Return each view's key. Its history must reach back to the deal."""
    keys, seats = np.zeros(len(views), np.uint64), views.seat
    dealers = np.zeros(len(views), np.int16)
    for events in views.history.transpose(1, 2, 0):
        kinds = events[_KIND]
        dealers = np.where(kinds == _DEAL, events[_SEAT], dealers)
        root_keys = root_key(views.setup, seats, dealers, events[_CARD])
        next_keys = key_after(keys, events[_ACTION])
        keys = np.select([kinds == _TURN_UP, kinds == _MOVE], [root_keys, next_keys], keys)
    return keys
