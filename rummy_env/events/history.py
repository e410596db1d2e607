"""A history gives an agent its seat's latest events as an array of integers."""

from enum import IntEnum
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD, index_of
from rummy_env.errors import whole_number
from rummy_env.events.rows import ABSENT, Kind, Logs
from rummy_env.jit import Array, Record, entry_point, kernel

LONGEST_HISTORY = 10_000


class EventLog(NamedTuple):
    """A log holds an episode's events in order: one seat's, or a row of them for each seat."""

    rows: Array
    position: str = ""
    """If the episode opens with a position, this is its text."""

    def read(self, min_events: int | None = None) -> "EventLog":
        """Return the log itself, so that it can stand in for a handle that computes one."""
        return self


def history_length(history: object) -> int:
    return 0 if history is None else whole_number("history", history, 0, LONGEST_HISTORY)


def history_requested(agent: Any) -> int:
    """Return how many events an agent asks for. An attribute `history` that is not a number,
    such as the agent's own list of moves, asks for none."""
    wanted = getattr(agent, "history", None)
    is_number = isinstance(wanted, Integral) and not isinstance(wanted, bool)
    return history_length(wanted) if is_number else 0


class Field(IntEnum):
    KIND = 0
    SEAT = 1
    ACTION = 2
    CARD = 3
    NUMBER = 4


@kernel
def _write(row: Record, card: int, viewer: int, players: int, out: Array) -> None:
    out[Field.KIND.value] = row.kind
    out[Field.SEAT.value] = ABSENT if row.seat == ABSENT else (row.seat - viewer) % players
    out[Field.ACTION.value] = row.action
    out[Field.CARD.value] = ABSENT if card == NO_CARD else index_of(card)
    out[Field.NUMBER.value] = row.number


@entry_point("history")
def _read(logs: Logs, seats: Array, players: int, out: Array) -> None:
    """Write each view's latest events into `out`, which must come in cleared."""
    length = logs.rows.shape[1]
    for view in range(len(seats)):
        count, free = logs.counts[view], out.shape[1]
        for number in range(count - 1, max(count - length, 0) - 1, -1):
            row = logs.rows[view, number % length]
            if row.kind == Kind.DEALT:
                for card in range(BOARD_BITS - 1, -1, -1):
                    for _ in range(min(row.cards[card], free)):
                        free -= 1
                        _write(row, card, seats[view], players, out[view, free])
            elif free:
                free -= 1
                _write(row, row.card, seats[view], players, out[view, free])


def history_in(logs: Logs, seats: Array, players: int, length: int) -> Array:
    out = np.zeros((len(seats), length, len(Field)), np.int16)
    _read(logs, seats, players, out)
    return out
