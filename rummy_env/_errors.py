"""The two errors that users are expected to catch, and the checks that raise them."""

from collections.abc import Collection
from numbers import Integral


class InvalidInput(ValueError):
    """A wrong game, rule, card, position, agent or file. The message is one line."""


class IllegalMove(ValueError):
    """A move that the rules refuse. The message says why, and nothing has changed."""


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    """Return `value` as it is spelt in `choices`, ignoring letter case."""
    name = value.strip().lower() if isinstance(value, str) else None
    if name is None or name not in choices:
        raise InvalidInput(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
    return name


def whole_number(what: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"{low} or more" if high is None else f"from {low} to {high}"
    raise InvalidInput(f"{what} must be a whole number {span}, not {value!r}")
