"""Each episode gets a number, from which each of its seats gets an unrelated key."""

import hashlib
import itertools
import os
import secrets

import numpy as np

from rummy_env.errors import MAX_GAMES, InvalidInput
from rummy_env.events.rows import MAX_SEATS
from rummy_env.jit import Array

NO_EPISODE = -MAX_SEATS
"""A view with this number stands for every way of reaching its position."""
NUMBERS_PER_DEAL = MAX_SEATS << MAX_GAMES.bit_length()
"""Episodes that are dealt together take their numbers from one aligned range of this length."""


class _EpisodeCounter:
    """It starts at random, since a game may be copied to another process. It uses no seed, so
    that a number says nothing of a deal."""

    def __init__(self) -> None:
        self._restart()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._restart)

    def _restart(self) -> None:
        # Threads share a counter that is written in C, since Ctrl-C could leave a lock held.
        self._firsts = itertools.count(secrets.randbits(62) * NUMBERS_PER_DEAL, NUMBERS_PER_DEAL)

    def __call__(self, count: int) -> Array:
        """Return numbers that no other episode has, each with room to add a seat."""
        first = next(self._firsts) % 2**63
        return np.arange(first, first + count * MAX_SEATS, MAX_SEATS)


new_episodes = _EpisodeCounter()


def seat_keys(episodes: Array, seats: Array) -> Array:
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
