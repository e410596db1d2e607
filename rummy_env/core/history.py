"""A single game's events. They are worked out from its start and its moves, when asked for.

The moves are kept in stretches, each with the state that it led to. So the latest events of a long
match cost no more than those of a short one.
"""

import itertools
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.chain import LinkedList
from rummy_env.core.keys import EventLog
from rummy_env.core.start import GameStart
from rummy_env.core.states import States
from rummy_env.events import watching
from rummy_env.events.rows import joined_rows, unset_logs
from rummy_env.jit import Array

Moves = tuple[tuple[int, int], ...]

MOVES_PER_SEGMENT = 16


def _events_of(start: States, moves: Moves) -> Array:
    states, actions = start.copy(), np.array([action for _, action in moves])
    states.logs = logs = unset_logs(states.setup.players, len(moves) * watching.MAX_ROWS_PER_MOVE)
    states.advance(np.zeros(len(moves), np.intp), actions)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class Segment:
    def __init__(self, moves: Moves, end: States) -> None:
        self.moves, self.end = moves, end
        self._rows: Array | None = None

    def rows(self, start: States) -> Array:
        if self._rows is None:
            self._rows = _events_of(start, self.moves)
        return self._rows

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.moves, self.end)


class History(NamedTuple):
    """A game so far."""

    past: GameStart
    stretches: LinkedList[Segment]
    recent: Moves
    """The moves after the last stretch."""

    @property
    def moves(self) -> list[tuple[int, int]]:
        parts = [self.recent, *(stretch.moves for stretch in self.stretches)]
        return list(itertools.chain.from_iterable(reversed(parts)))

    def story(self, least: int | None = None, seats: int | slice = slice(None)) -> EventLog:
        """All the events of some seats, or at least so many of the latest."""
        parts, count, position = [], 0, ""
        for rows in self._events_backwards():
            parts.append(rows[seats])
            if least and (count := count + rows.shape[-1]) >= least:
                break
        else:
            rows, position = self.past.story(least)
            parts.append(rows[seats])
        return EventLog(joined_rows(parts[::-1]), position)

    def _events_backwards(self) -> Iterator[Array]:
        starts = itertools.chain((stretch.end for stretch in self.stretches), [self.past.start])
        latest = next(starts)
        if self.recent:
            yield _events_of(latest, self.recent)
        for stretch, start in zip(self.stretches, starts, strict=True):
            yield stretch.rows(start)


_HISTORIES: dict["weakref.ref[HistoryHandle]", History] = {}


class HistoryHandle:
    """A `EventLog` that has not been asked for yet. It is the key to a `History`, which has every
    card, and which a view therefore must not hold."""

    __slots__ = ("__weakref__", "_seat")

    def __init__(self, course: History, seat: int) -> None:
        self._seat = seat
        # A WeakKeyDictionary would clean up in Python code, where Ctrl-C can be lost.
        _HISTORIES[weakref.ref(self, _HISTORIES.pop)] = course

    def recall(self, least: int | None = None) -> EventLog:
        return EventLog(*_HISTORIES[weakref.ref(self)].story(least, self._seat))

    def __reduce__(self) -> tuple[Any, ...]:
        return EventLog, tuple(self.recall())
