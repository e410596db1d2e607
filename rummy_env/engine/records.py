"""Every game's State and View have these fields.

A State is `public`, which all seats know, plus what is hidden. A View is a copy of `public` plus
one seat's own cards. So a fact reaches an agent only if a rule wrote it into `public`.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from rummy_env.engine import fields
from rummy_env.engine.rng import RNG
from rummy_env.engine.rules import Rules, rules_dtype
from rummy_env.jit import Array, owned_by

NOBODY = -1
BEST_SCORE = -2
"""In place of a hand's winner, this means whoever has the best points. Ties are shared."""

STILL_PLAYING = 0
"""This is the end reason of a hand that has not ended. Each game numbers its own from 1."""

HANDS_REMEMBERED = 4
"""A match keeps this many of its hands in full, and counts all of them in `endings`."""

Fields = list[fields.Field]


class Status(IntEnum):
    PLAYING = 0
    TERMINATED = 1
    TRUNCATED = 2


class Scoring(IntEnum):
    """A game's points are of one of these kinds."""

    GAINS = 0
    NET_GAINS = 1  # which may be negative
    PENALTIES = 2
    PAYMENTS = 3  # which sum to zero already


class Dtypes(NamedTuple):
    public: np.dtype[Any]
    state: np.dtype[Any]
    view: np.dtype[Any]


def blank_records(dtype: np.dtype[Any], count: int) -> Array:
    """Return zeroed records. `np.zeros` walks every field, which costs more than a step."""
    return np.frombuffer(bytearray(count * dtype.itemsize), dtype)


def unset_records(dtype: np.dtype[Any], count: int) -> Array:
    return np.frombuffer(np.empty(count * dtype.itemsize, np.uint8), dtype)


def copied_records(records: Array, rows: Any) -> Array:
    """Return `records.take(rows)`, without its slow walk over every field."""
    return np.frombuffer(as_bytes(records).take(rows), records.dtype)


def as_bytes(records: Array) -> Array:
    """View records as bytes, so that numpy copies each whole and not field by field."""
    return records.view(f"V{records.itemsize}")


def _record(parts: Fields) -> np.dtype[Any]:
    return np.dtype(parts, align=True)


def game_dtypes(
    rules: type[Rules],
    seats: int,
    end_reasons: type[IntEnum],
    *,
    hand: Fields,
    hidden: Fields,
    own: Fields,
    lasting: Sequence[fields.Field] = (),
) -> Dtypes:
    """Build a game's records from the fields of a hand that are public (`hand`), `hidden` or known
    to one seat (`own`), and the public fields that are `lasting` through a match."""
    reasons = len(end_reasons) + 1
    result = _record(
        [
            fields.per_seat(seats, fields.signed("points", "i2")),
            fields.per_seat(seats, ("shown_deadwood", "i2")),  # zero where the cards stayed hidden
            ("turns", "i2"),
            fields.code("reason", "i1", fields.Holds.ENDING),
            fields.seat("ended_by"),
            fields.seat("winner", minimum=BEST_SCORE),
            ("sat_out", "i1"),  # a bit for each seat that was not dealt in
        ]
    )
    match = _record(
        [
            ("history", result, (HANDS_REMEMBERED,)),  # newest first
            fields.per_seat(seats, fields.signed("totals", "i4")),
            fields.per_seat(seats, ("bonuses", "i4")),
            # summed over the hands that each seat ended
            fields.per_seat(seats, ("ending_turns", "i4")),
            # by the seat that made the last move
            fields.per_seat(seats, ("endings", "i2", (reasons,))),
            fields.per_seat(seats, ("hands_won", "i2")),
            ("hands_played", "i2"),
            fields.per_seat(seats, fields.switch("winners")),
            fields.seat("dealer"),
            ("status", "i1"),
            ("eliminated", "i1"),  # a bit for each seat
            *lasting,
        ]
    )
    play = _record(
        [
            *hand,
            ("result", result),
            ("turn", "i2"),
            fields.seat("to_move"),
            fields.code("phase", "i1", fields.Holds.PHASE),
        ]
    )
    public = _record(
        [
            ("play", play),  # the hand in progress
            ("match", match),
            ("rules", rules_dtype(rules)),
            ("half_points", "i2"),  # the score that observations squash to a half
            ("scoring", "i1"),
            ("sides", "i1"),  # seats that are equal modulo this are partners
            ("is_match", "?"),
            ("pays_wins", "?"),
            owned_by(f"{rules.__module__}.{rules.__qualname__}"),
        ]
    )
    # Deals have a generator to themselves, so that play cannot change the cards of later hands.
    state = _record([("public", public), ("deal_rng", RNG), ("play_rng", RNG), *hidden])
    return Dtypes(public, state, _record([("public", public), *own, ("seat", "i1")]))
