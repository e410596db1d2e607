"""A single game starts with a deal, with a position, or with a past that is sampled for it."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS
from rummy_env.core.snapshot import public_facts
from rummy_env.core.states import States
from rummy_env.events import recording, resampling
from rummy_env.events.history import EventLog
from rummy_env.events.rows import Kind, Logs, blank_logs, joined_rows, latest, unset_logs
from rummy_env.jit import Array

_REDEALS = 10
"""A world's cards are exchanged up to this many times, if its mover is left with no legal move."""
_TYPICAL_HAND_EVENTS = 128


def deal_events(start: States) -> EventLog:
    return EventLog(_opening_rows(start, is_dealt=True))


def position_events(start: States) -> EventLog:
    facts = json.dumps(public_facts(start), separators=(",", ":"))
    return EventLog(_opening_rows(start, is_dealt=False), facts)


def logged_events(rows: Array, start: States) -> EventLog:
    """Return the opening events of a game that is taken from a batch with a complete log."""
    return EventLog(rows) if rows["kind"][0, 0] == Kind.DEAL else position_events(start)


def _opening_rows(start: States, is_dealt: bool) -> Array:
    logs = unset_logs(start.setup.players, recording.MAX_ROWS_PER_MOVE)
    recording.log_opening(start.records, is_dealt, logs)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class SampledPast(NamedTuple):
    """This is the past of a world that was sampled from one seat's view."""

    seen: Any
    """This is the seat's `EventLog`, or a handle that can `read` it."""
    seat: int
    sampled: States

    def fit(self, min_events: int | None = None) -> tuple[States, EventLog]:
        """Return the world with cards that this past leads to, and its latest events.

        Hands are sampled from the last to the first, so neither depends on `min_events`.
        """
        rows, position = self._whole_hands(min_events)
        world = self.sampled.copy()
        logs = sample_logs(world, latest(rows, len(rows)), np.array([self.seat]), may_redeal=True)
        return world, EventLog(logs.rows[0], position)

    def _whole_hands(self, min_events: int | None) -> EventLog:
        """Read all of the seat's events, or enough of the latest that they begin with a deal."""
        asked = min_events and min_events + _TYPICAL_HAND_EVENTS
        while True:
            rows, position = self.seen.read(asked)
            if not min_events or not asked or len(rows) < asked:
                return EventLog(rows, position)
            deals = np.flatnonzero(rows["kind"][: len(rows) - min_events + 1] == Kind.DEAL)
            if len(deals):
                return EventLog(joined_rows([rows[deals[-1] :]]))
            asked *= 2


def sample_logs(worlds: States, seen: Logs, seats: Array, may_redeal: bool) -> Logs:
    """Sample every seat's log in each world, to fit the log of the view that it came from.

    With `may_redeal`, hidden cards are exchanged in the worlds that no such past leads to.
    """
    players, length, numbers = worlds.setup.players, seen.rows.shape[-1], worlds.all_rows
    logs, space = blank_logs(len(numbers), players, length), resampling.empty_workspace(length)
    hands, stocks = worlds.records["hands"], worlds.records["stock"]
    for attempt in range(_REDEALS + 1):
        gains, stocks_before = np.zeros((len(hands), players, BOARD_BITS), np.int8), stocks.copy()
        terms = (may_redeal and attempt < _REDEALS, attempt, space, logs, gains)
        resampling.resample_logs(worlds.records, numbers, seen, seats, *terms)
        if not gains.any():
            break
        _add_cards(hands, gains)
        numbers = numbers[worlds.are_stuck(numbers)]
        _add_cards(hands, -gains * np.isin(worlds.all_rows, numbers)[:, None, None])
        stocks[numbers] = stocks_before[numbers]
    return logs


def _add_cards(hands: Array, gains: Array) -> None:
    players = gains.shape[1]
    if hands.dtype.names:
        hands["of"][:, :players] += gains
    else:
        hands[:, :players] += (gains.astype(np.int64) << np.arange(BOARD_BITS)).sum(axis=-1)


Opening = Callable[[States], EventLog] | SampledPast


class GameStart:
    """This holds a game's first state, with every card. The game's clones share it."""

    def __init__(self, states: States, opening: Opening, is_position: bool = False) -> None:
        self.states, self._opening, self.is_position = states, opening, is_position
        self._cache: dict[int | None, EventLog] = {}

    def events(self, min_events: int | None) -> EventLog:
        """Return the events before the first move: all, or at least so many of the latest."""
        if min_events not in self._cache:
            if isinstance(self._opening, SampledPast):
                _, self._cache[min_events] = self._opening.fit(min_events)
            else:
                self._cache[min_events] = self._opening(self.states)
        return self._cache[min_events]

    def __reduce__(self) -> tuple[Any, ...]:
        return GameStart, (self.states, self._opening, self.is_position)
