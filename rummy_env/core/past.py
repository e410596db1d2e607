"""A single game's events. They are worked out from its start and its moves, when asked for."""

import json
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.memory import Memory
from rummy_env.core.snapshot import public_facts
from rummy_env.core.states import States
from rummy_env.events import inventing, watching
from rummy_env.events.rows import Kind, blank_logs, joined_rows, latest, unset_logs
from rummy_env.jit import Array

Moves = list[tuple[int, int]]

_MOVES_A_CALL = 32


class Story(NamedTuple):
    rows: Array
    """By seat, and in order."""
    position: str = ""
    """The text of the position that it opens with, if it does."""

    def seen_by(self, seat: int) -> Memory:
        return Memory(joined_rows([self.rows[seat]]), self.position)


def dealt_story(start: States) -> Story:
    return Story(opening_rows(start, is_dealt=True))


def position_story(start: States) -> Story:
    facts = json.dumps(public_facts(start), separators=(",", ":"))
    return Story(opening_rows(start, is_dealt=False), facts)


def logged_story(rows: Array, start: States) -> Story:
    """For a game out of a batch whose log is whole."""
    return Story(rows) if rows["kind"][0, 0] == Kind.DEAL else position_story(start)


def invented_story(recollection: Any, seat: int, start: States) -> Story:
    """For a world that was sampled from that seat's view."""
    rows, position = recollection.recall()
    logs = blank_logs(1, start.setup.players, len(rows))
    inventing.invent(start.records, latest(rows, len(rows)), np.array([seat]), logs)
    return Story(logs.rows[0], position)


def opening_rows(start: States, is_dealt: bool) -> Array:
    logs = unset_logs(start.setup.players, watching.MOST_ROWS_A_MOVE)
    watching.tell_opening(start.records, is_dealt, logs)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class _Told(NamedTuple):
    moves: Moves
    states: States
    story: Story


class Past:
    """How a game began. Its clones share it, and it sees every card."""

    def __init__(self, start: States, opening: Callable[[States], Story]) -> None:
        self.start, self._opening = start, opening
        self._first: _Told | None = None
        self._latest: _Told | None = None

    def story(self, moves: Moves) -> Story:
        told = self._latest
        if told is None or moves[: len(told.moves)] != told.moves:
            told = self._first = self._first or _Told([], self.start, self._opening(self.start))
        if len(told.moves) < len(moves):
            states, parts = told.states.copy(), [told.story.rows]
            for first in range(len(told.moves), len(moves), _MOVES_A_CALL):
                actions = np.array([action for _, action in moves[first : first + _MOVES_A_CALL]])
                room = len(actions) * watching.MOST_ROWS_A_MOVE
                states.logs = logs = unset_logs(states.setup.players, room)
                states.advance(np.zeros(len(actions), np.intp), actions)
                parts.append(joined_rows([logs.rows[0, :, : logs.counts[0]]]))
            states.logs = None
            told = _Told(moves, states, told.story._replace(rows=joined_rows(parts)))
        self._latest = told
        return told.story

    def __reduce__(self) -> tuple[Any, ...]:
        return Past, (self.start, self._opening)


class Seal:
    """Stands for a `Past` in a view, which must not hold one."""

    def __init__(self, past: Past) -> None:
        _SEALED[self] = past

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


_SEALED: weakref.WeakKeyDictionary[Seal, Past] = weakref.WeakKeyDictionary()


class Recollection:
    """A `Memory` that has not been asked for yet. Moves are public, and the log only grows."""

    __slots__ = ("_count", "_log", "_seal", "_seat")

    def __init__(self, seal: Seal, seat: int, log: Moves, count: int) -> None:
        self._seal, self._seat, self._log, self._count = seal, seat, log, count

    def recall(self) -> Memory:
        return _SEALED[self._seal].story(self._log[: self._count]).seen_by(self._seat)

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, tuple(self.recall())
