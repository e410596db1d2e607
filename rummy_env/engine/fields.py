"""A State's fields are declared with their meanings, by which snapshots are written and checked.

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
    min_seat: int = 0


def meaning_of(dtype: np.dtype[Any]) -> Meaning:
    """Return the meaning stored in a field's dtype, such as `record.dtype[name]`."""
    usual = Meaning(Holds.SWITCH if dtype.base.kind == "b" else Holds.COUNT)
    return usual._replace(**dict(dtype.base.metadata or {}))


def _with_meaning(field: Field, **meaning: Any) -> Field:
    name, dtype, *shape = field
    # Each adds keys of its own, because numpy never replaces one in a dtype's metadata.
    return (name, np.dtype(dtype, metadata=meaning), *shape)


def card(name: str, *shape: int) -> Field:
    """Declare a card, or NO_CARD."""
    return _with_meaning((name, "i1", shape), holds=Holds.CARD)


def cards(name: str, dtype: Any = "i8") -> Field:
    """Declare a set of cards: a bit for each, or a record of counts."""
    return _with_meaning((name, dtype), holds=Holds.CARDS)


def seat(name: str, minimum: int = 0) -> Field:
    """Declare a seat. `minimum` is below 0 if the field may also name nobody."""
    return _with_meaning((name, "i1"), holds=Holds.SEAT, min_seat=minimum)


def switch(name: str) -> Field:
    """Declare a flag that is 0 or 1, so that kernels can add it up."""
    return _with_meaning((name, "i1"), holds=Holds.SWITCH)


def signed(name: str, dtype: str) -> Field:
    return _with_meaning((name, dtype), holds=Holds.SIGNED)


def code(name: str, dtype: str, holds: Holds) -> Field:
    """Declare the number of a phase, an ending or an action."""
    return _with_meaning((name, dtype), holds=holds)


def per_seat(seats: int, field: Field) -> Field:
    name, dtype, *shape = field
    return _with_meaning((name, dtype, (seats, *(shape[0] if shape else ()))), is_per_seat=True)


def fixed(field: Field) -> Field:
    """Mark a field that follows from the rules, and so is the same in every hand."""
    return _with_meaning(field, origin=Origin.RULES)


def derived(field: Field) -> Field:
    """Mark a field that the game's `complete_snapshot` computes from the piles and other fields."""
    return _with_meaning(field, origin=Origin.OTHER_FIELDS)
