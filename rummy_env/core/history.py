"""A single game's events are computed from its start and its moves, when they are asked for.

The moves are kept in segments, each with the state that it led to. So the latest events of a long
match cost no more than those of a short one.
"""

import functools
import itertools
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from rummy_env.core.start import GameStart
from rummy_env.core.states import States
from rummy_env.events import recording
from rummy_env.events.history import EventLog
from rummy_env.events.rows import joined_rows, unset_logs
from rummy_env.jit import Array

Item = TypeVar("Item")
Moves = tuple[tuple[int, int], ...]

MOVES_PER_SEGMENT = 16


class LinkedList(Generic[Item]):
    """It is immutable, so copies of a game share it. It iterates from the newest item."""

    __slots__ = ("_link",)

    def __init__(self, link: "tuple[Item, LinkedList[Item]] | None" = None) -> None:
        self._link = link

    def plus(self, item: Item) -> "LinkedList[Item]":
        return LinkedList((item, self))

    def __iter__(self) -> Iterator[Item]:
        rest = self
        while rest._link:
            item, rest = rest._link
            yield item

    def __deepcopy__(self, memo: object) -> "LinkedList[Item]":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _linked, (list(self)[::-1],)  # Pickling it link by link would overflow the stack.


def _linked(items: Iterable[Item]) -> LinkedList[Item]:
    return functools.reduce(LinkedList.plus, items, LinkedList())


def _replay(start: States, moves: Moves) -> Array:
    """Return each seat's events from these moves."""
    states, actions = start.copy(), np.array([action for _, action in moves])
    states.logs = logs = unset_logs(states.setup.players, len(moves) * recording.MAX_ROWS_PER_MOVE)
    states.advance(np.zeros(len(moves), np.intp), actions)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class Segment:
    def __init__(self, moves: Moves, end: States) -> None:
        self.moves, self.end = moves, end
        self._rows: Array | None = None

    def rows(self, start: States) -> Array:
        if self._rows is None:
            self._rows = _replay(start, self.moves)
        return self._rows

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.moves, self.end)


class History(NamedTuple):
    """This holds all of a game so far, with every card."""

    start: GameStart
    segments: LinkedList[Segment]
    recent: Moves
    """These moves came after the last segment."""

    @property
    def moves(self) -> list[tuple[int, int]]:
        parts = [self.recent, *(segment.moves for segment in self.segments)]
        return list(itertools.chain.from_iterable(reversed(parts)))

    def events(self, min_events: int | None = None, seats: int | slice = slice(None)) -> EventLog:
        """Return all the events of some seats, or at least so many of the latest."""
        parts, count, position = [], 0, ""
        for rows in self._events_backwards():
            parts.append(rows[seats])
            if min_events and (count := count + rows.shape[-1]) >= min_events:
                break
        else:
            rows, position = self.start.events(min_events)
            parts.append(rows[seats])
        return EventLog(joined_rows(parts[::-1]), position)

    def _events_backwards(self) -> Iterator[Array]:
        starts = itertools.chain((segment.end for segment in self.segments), [self.start.states])
        latest = next(starts)
        if self.recent:
            yield _replay(latest, self.recent)
        for segment, start in zip(self.segments, starts, strict=True):
            yield segment.rows(start)


_HISTORIES: dict["weakref.ref[HistoryHandle]", History] = {}


class HistoryHandle:
    """A view holds this opaque handle to its game's history, so that an agent cannot read hidden
    cards from the view."""

    __slots__ = ("__weakref__", "_seat")

    def __init__(self, history: History, seat: int) -> None:
        self._seat = seat
        # A WeakKeyDictionary would clean up in Python code, where Ctrl-C can be lost.
        _HISTORIES[weakref.ref(self, _HISTORIES.pop)] = history

    def read(self, min_events: int | None = None) -> EventLog:
        return _HISTORIES[weakref.ref(self)].events(min_events, self._seat)

    def __reduce__(self) -> tuple[Any, ...]:
        return EventLog, tuple(self.read())
