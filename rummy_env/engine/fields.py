"""Declaring a State's fields, each with what it means. Snapshots are written and checked by that.

A field is a tuple as `np.dtype` takes it. A bare one is a count, or with the dtype "?" a switch.
"""

from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

Field = tuple[Any, ...]


class Holds(Enum):
    COUNT = auto()
    SIGNED = auto()
    SWITCH = auto()
    SEAT = auto()
    CARD = auto()
    CARDS = auto()
    PHASE = auto()
    ENDING = auto()
    ACTION = auto()


class Origin(Enum):
    PLAY = auto()
    RULES = auto()
    OTHER_FIELDS = auto()


class Meaning(NamedTuple):
    holds: Holds = Holds.COUNT
    origin: Origin = Origin.PLAY
    is_per_seat: bool = False
    least_seat: int = 0


def meaning_of(dtype: np.dtype[Any]) -> Meaning:
    """For a field's dtype, as in `record.dtype[name]`."""
    usual = Meaning(Holds.SWITCH if dtype.base.kind == "b" else Holds.COUNT)
    return usual._replace(**dict(dtype.base.metadata or {}))


def _with_meaning(field: Field, **meaning: Any) -> Field:
    name, dtype, *shape = field
    # Each adds keys of its own, because numpy never replaces one in a dtype's metadata.
    return (name, np.dtype(dtype, metadata=meaning), *shape)


def card(name: str, *shape: int) -> Field:
    """A card, or NO_CARD."""
    return _with_meaning((name, "i1", shape), holds=Holds.CARD)


def cards(name: str, dtype: Any = "i8") -> Field:
    """A bit for each card, or a record of counts."""
    return _with_meaning((name, dtype), holds=Holds.CARDS)


def seat(name: str, minimum: int = 0) -> Field:
    """`minimum` is below 0 if it may also be nobody."""
    return _with_meaning((name, "i1"), holds=Holds.SEAT, least_seat=minimum)


def switch(name: str) -> Field:
    """0 or 1, as a number that kernels can add up."""
    return _with_meaning((name, "i1"), holds=Holds.SWITCH)


def signed(name: str, dtype: str) -> Field:
    return _with_meaning((name, dtype), holds=Holds.SIGNED)


def code(name: str, dtype: str, holds: Holds) -> Field:
    """The number of a phase, an ending or an action."""
    return _with_meaning((name, dtype), holds=holds)


def per_seat(seats: int, field: Field) -> Field:
    name, dtype, *shape = field
    return _with_meaning((name, dtype, (seats, *(shape[0] if shape else ()))), is_per_seat=True)


def fixed(field: Field) -> Field:
    """It follows from the rules, and is as in any other hand."""
    return _with_meaning(field, origin=Origin.RULES)


def derived(field: Field) -> Field:
    """It follows from the piles and the other fields: the game's `complete_snapshot` fills it."""
    return _with_meaning(field, origin=Origin.OTHER_FIELDS)
