"""What a view has of its episode beside the present: whose it is, and what has happened."""

import hashlib
import itertools
import os
import secrets
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rummy_env.errors import MAX_GAMES, InvalidInput, whole_number
from rummy_env.events.history import LONGEST_HISTORY
from rummy_env.events.rows import MAX_SEATS
from rummy_env.jit import Array


class EventLog(NamedTuple):
    """All of one seat's episode so far."""

    rows: Array
    position: str = ""
    """The text of the position that it opens with, if it does."""


class _Numbering:
    """It starts at random, since a game may be copied to another process. It uses no seed, so
    that a number says nothing of a deal."""

    def __init__(self) -> None:
        self._begin()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        # Threads share a counter that is written in C, since Ctrl-C could leave a lock held.
        self._firsts = itertools.count(secrets.randbits(58) * MAX_SEATS, MAX_GAMES * MAX_SEATS)

    def __call__(self, count: int) -> Array:
        first = next(self._firsts) % 2**62
        return np.arange(first, first + count * MAX_SEATS, MAX_SEATS)


new_episodes = _Numbering()
"""(count) -> numbers that no other episode has, each with room to add a seat."""


NO_EPISODE = -MAX_SEATS
"""The number of a view that stands for every way of reaching its position."""


def keys_of(episodes: Array, seats: Array) -> Array:
    """Hash the numbers, since their order would link the seats of a game, and the plays of a
    duplicate deal."""
    if (episodes == NO_EPISODE).any():
        raise InvalidInput(
            "an exact best response cannot judge an agent that reads view.key, since it asks about "
            "each position alone; play from the View, or ask for events with history=N"
        )
    numbers = (episodes + seats).tolist()
    digests = (hashlib.blake2b(n.to_bytes(8), digest_size=8).digest() for n in numbers)
    return (np.frombuffer(b"".join(digests), np.uint64) >> np.uint64(1)).astype(np.int64)


def history_length(history: object) -> int:
    return 0 if history is None else whole_number("history", history, 0, LONGEST_HISTORY)


def history_requested(agent: Any) -> int:
    """An agent's own attribute of that name, such as a list of its moves, asks for none."""
    wanted = getattr(agent, "history", None)
    is_number = isinstance(wanted, Integral) and not isinstance(wanted, bool)
    return history_length(wanted) if is_number else 0
