"""Users catch two errors, `InvalidInput` and `IllegalMove`. The checks here raise them."""

import errno
import math
import os
import reprlib
import sys
import unicodedata
from collections.abc import Collection, Sized
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

LARGEST_NUMBER = 10**300
"""This limits a seed, or any other number that has no limit of its own. It still fits a float."""

MAX_GAMES = 10**7
"""One batch or vector environment holds at most this many games."""

_LONGEST_MESSAGE = 1200
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")

Kind = TypeVar("Kind")


def printable(text: str) -> str:
    """Return one line that cannot steer a terminal: control characters are spelt out, as in
    \x1b."""
    if text.isprintable():
        return text
    return "".join(
        ascii(sign)[1:-1]
        if unicodedata.category(sign) in _UNPRINTABLE
        or unicodedata.bidirectional(sign) in _REORDERING
        else sign
        for sign in text
    )


def message_of(text: str) -> str:
    """Return one printable line. A long one keeps its start and its end, the cause and the
    choices."""
    line, part = printable(text), (_LONGEST_MESSAGE - len(" ... ")) // 3
    return line if len(line) <= _LONGEST_MESSAGE else f"{line[:part]} ... {line[-2 * part :]}"


class InvalidInput(ValueError):
    """A game, rule, card, position, agent or file is wrong. The message is one line."""

    def __str__(self) -> str:
        return message_of(super().__str__())


class IllegalMove(ValueError):
    """The rules refuse a move. The message says why, and nothing has changed."""

    def __str__(self) -> str:
        return message_of(super().__str__())


class CannotPlay(InvalidInput):
    """An agent raises this if it cannot play for a reason that says nothing of its skill, such as
    a server that is down. A tournament then stops and keeps its progress, and nobody forfeits."""


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 80

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to write out a very long one.
        return "a number of over 300 digits" if abs(x) > LARGEST_NUMBER else super().repr_int(x, 1)


shown = _Brief().repr
"""This formats a user's value for a message, and cuts it short if it is long."""


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    """Return `value` as it is spelt in `choices`, ignoring letter case."""
    name = value.strip().lower() if isinstance(value, str) else None
    if name is None or name not in choices:
        raise InvalidInput(f"unknown {what} {shown(value)}; choose from {', '.join(choices)}")
    return name


def whole_number(what: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        if low <= int(value) <= (LARGEST_NUMBER if high is None else high):
            return int(value)
        high = "10^300" if high is None and int(value) > low else high  # type: ignore[assignment]
    span = f"{low} or more" if high is None else f"from {low} to {high}"
    raise InvalidInput(f"{what} must be a whole number {span}, not {shown(value)}")


def real_number(what: str, value: Any, low: float, high: float = math.inf) -> float:
    """Return `value` as a float if it is a finite number from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= min(high, float(LARGEST_NUMBER))):
        span = f"{low} or more" if high == math.inf else f"from {low} to {high}"
        raise InvalidInput(f"{what} must be a number {span}, not {shown(value)}")
    return float(value)


def optional_seed(seed: object) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)


def flag(what: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "false" would count as true."""
    if value is None or (isinstance(value, Integral | np.bool_) and value in (0, 1)):
        return bool(value)
    raise InvalidInput(f"{what} must be True or False, not {shown(value)}")


def of_kind(what: str, value: object, kind: type[Kind], wanted: str) -> Kind:
    """Return `value` if it is a `kind`, which `wanted` names in words."""
    if not isinstance(value, kind):
        raise InvalidInput(f"{what} must be {wanted}, not {shown(value)}")
    return value


def as_path(what: str, value: Any) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not _can_name_a_file(text):
        raise InvalidInput(f"{what} must be a path, not {shown(value)}")
    return Path(text)


def _can_name_a_file(text: str) -> bool:
    try:
        os.lstat(text)
    except ValueError:  # A NUL, or a sign that the file system cannot spell.
        return False
    except OSError as error:
        return error.errno != errno.ENAMETOOLONG
    return True


def length(values: Sized) -> int:
    """Return the length, even of a range of more than 2^63 numbers, for which `len` fails."""
    try:
        return len(values)
    except OverflowError:
        return sys.maxsize


def check_memory(what: str, size: int) -> None:
    """Refuse so many bytes now, where the system would grant them and later kill the process."""
    if sys.platform != "win32":  # Windows grants only what it has.
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if size > memory:
            raise InvalidInput(
                f"{what} would need {size / 2**30:,.0f} GiB of memory, "
                f"and this machine has {memory / 2**30:,.0f}"
            )
