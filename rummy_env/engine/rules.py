"""A game's rules are a frozen, validated dataclass, which reaches the engine as a record."""

import dataclasses
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral
from typing import Any

import numpy as np

from rummy_env.errors import InvalidInput, length, shown

NONE = -1
"""The engine sees a rule that is None as this number."""

MAX_TURN_CAP = 30_000
"""Turns and hands are counted in 16 bits."""

LIST_BITS, LONGEST_LIST = 4, 15


@dataclass(frozen=True)
class _Values:
    """This says which values one rule accepts, and how the engine stores them."""

    numbers: range | tuple[int, ...] = ()
    words: tuple[tuple[Any, int], ...] = ()

    def normalise(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            text = value.strip().lower()
            if text.isdecimal() and len(text) < 20:
                value = int(text)
            else:
                value = {"true": True, "false": False, "none": None}.get(text, text)
        elif isinstance(value, np.bool_):
            value = bool(value)
        if isinstance(value, Integral) and not isinstance(value, bool):
            if int(value) in self.numbers:
                return int(value)
        elif any(type(value) is type(word) and value == word for word, _ in self.words):
            return value
        raise InvalidInput(f"{name} cannot be {shown(value)}; choose from {self}")

    def code(self, value: Any) -> int:
        return value if type(value) is int else dict(self.words)[value]

    def departure(self, value: Any, usual: Any) -> list[float]:
        """Encode a value in numbers between 0 and 1, which are all zero for the usual value."""
        if not self.numbers and len(self.words) == 2:
            return [value != usual]
        encoded: list[float] = [value != usual and value == word for word, _ in self.words]
        if not self.numbers:
            return encoded
        if type(value) is not int:
            return [*encoded, 0, 0]
        change = (value - usual) / (value + usual + 1) if type(usual) is int else 1
        return [*encoded, max(-change, 0), max(change, 0)]

    @property
    def storage(self) -> str:
        if self.numbers:
            return "i4" if self.numbers[-1] > 100 else "i1"
        return "?" if self.words[0][0] is True else "i1"

    def __str__(self) -> str:
        numbers = [str(number) for number in self.numbers[:4]]
        if len(self.numbers) > 4:
            numbers = [f"{self.numbers[0]} to {self.numbers[-1]}"]
        return ", ".join(numbers + [str(word).lower() for word, _ in self.words])


@dataclass(frozen=True)
class _List(_Values):
    """A list is text such as "1,2,3". The engine sees its first number in the lowest bits."""

    def normalise(self, name: str, value: Any) -> Any:
        parts = value if isinstance(value, list | tuple | range) else [value]
        if isinstance(value, str):
            parts = value.strip(" []").replace(",", " ").split()
        if not 1 <= length(parts) <= LONGEST_LIST:
            raise InvalidInput(
                f"{name} cannot be {shown(value)}; list 1 to {LONGEST_LIST} of {self}"
            )
        return ",".join(str(_Values.normalise(self, name, part)) for part in parts)

    def code(self, value: Any) -> int:
        return sum(int(part) << LIST_BITS * at for at, part in enumerate(value.split(",")))

    def departure(self, value: Any, usual: Any) -> list[float]:
        return [value != usual]

    @property
    def storage(self) -> str:
        return "i8"


def _rule(default: Any, values: _Values) -> Any:
    return dataclasses.field(default=default, metadata={"values": values})


def number(default: Any, low: int, high: int, *, none: bool = False, word: str = "") -> Any:
    """Declare a whole-number rule. It may also allow None or one word, both coded as NONE."""
    words = ((None, NONE),) if none else ((word, NONE),) if word else ()
    return _rule(default, _Values(range(low, high + 1), words))


def number_from(default: int, numbers: tuple[int, ...]) -> Any:
    return _rule(default, _Values(numbers))


def number_list(low: int, high: int) -> Any:
    """Declare a rule that lists numbers from 1 to 15. Its default is all from `low` to `high`."""
    return _rule(",".join(map(str, range(low, high + 1))), _List(range(low, high + 1)))


def switch(default: bool) -> Any:
    return _rule(default, _Values(words=((True, 1), (False, 0))))


def choice(default: IntEnum) -> Any:
    """Declare a rule that users set by an enum member's lower-case name, not its number."""
    words = tuple(
        (None if member.name == "NONE" else member.name.lower(), member.value)
        for member in type(default)
    )
    return _rule(words[list(type(default)).index(default)][0], _Values(words=words))


@dataclass(frozen=True)
class Rules:
    """Every game has these rules. Values may be given as text: "10", "true", "none".

    Each rule's docstring is its row in the manual.
    """

    players: int = number(2, 2, 2)
    """The game has this many seats."""
    first_dealer: int | str = number("random", 0, 7, word="random")
    """This seat deals first."""
    max_hands: int = number(200, 1, MAX_TURN_CAP)
    """A match that is not over after this many hands is truncated."""

    def __post_init__(self) -> None:
        for name, values in _values_by_rule(type(self)).items():
            object.__setattr__(self, name, values.normalise(name, getattr(self, name)))
        if isinstance(self.first_dealer, int) and self.first_dealer >= self.players:
            raise InvalidInput(
                f"first_dealer cannot be {self.first_dealer}; "
                f"choose from 0 to {self.players - 1}, random"
            )


def by_default(rules: Rules, name: str, value: int) -> None:
    """Set a rule that was left as None, and whose default depends on other rules."""
    if getattr(rules, name) is None:
        object.__setattr__(rules, name, value)


def at_most(rules: Rules, name: str, maximum: int, why: str) -> None:
    value, low = getattr(rules, name), _values_by_rule(type(rules))[name].numbers[0]
    if value is not None and value > maximum:
        raise InvalidInput(f"{name} cannot be {value} {why}; choose from {low} to {maximum}")


def player_counts(rules: type[Rules]) -> tuple[int, ...]:
    return tuple(_values_by_rule(rules)["players"].numbers)


def _values_by_rule(rules: type[Rules]) -> dict[str, _Values]:
    return {field.name: field.metadata["values"] for field in dataclasses.fields(rules)}


def encode_departures(rules: Rules) -> list[float]:
    """Say how the game's own rules differ from their defaults for this number of players."""
    usual, common = type(rules)(players=rules.players), _values_by_rule(Rules)
    return [
        number
        for name, values in _values_by_rule(type(rules)).items()
        if name not in common
        for number in values.departure(getattr(rules, name), getattr(usual, name))
    ]


def rules_dtype(rules: type[Rules]) -> np.dtype[Any]:
    fields = [(name, values.storage) for name, values in _values_by_rule(rules).items()]
    return np.dtype(sorted(fields, key=lambda field: field[1] != "i4"), align=True)


def pack_rules(rules: Rules, record: Any) -> None:
    for name, values in _values_by_rule(type(rules)).items():
        record[name] = values.code(getattr(rules, name))
