"""How a single game began: with a deal, with a position, or with a past that is made up."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.invention import invent_logs, whole_hands
from rummy_env.core.keys import EventLog
from rummy_env.core.snapshot import public_facts
from rummy_env.core.states import States
from rummy_env.events import watching
from rummy_env.events.rows import Kind, joined_rows, latest, unset_logs
from rummy_env.jit import Array


def deal_events(start: States) -> EventLog:
    return EventLog(_opening_rows(start, is_dealt=True))


def position_events(start: States) -> EventLog:
    facts = json.dumps(public_facts(start), separators=(",", ":"))
    return EventLog(_opening_rows(start, is_dealt=False), facts)


def logged_events(rows: Array, start: States) -> EventLog:
    """For a game out of a batch whose log is whole."""
    return EventLog(rows) if rows["kind"][0, 0] == Kind.DEAL else position_events(start)


def _opening_rows(start: States, is_dealt: bool) -> Array:
    logs = unset_logs(start.setup.players, watching.MAX_ROWS_PER_MOVE)
    watching.tell_opening(start.records, is_dealt, logs)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class SampledPast(NamedTuple):
    """The past of a world that was sampled from a seat's view."""

    memory: Any
    seat: int
    sampled: States

    def fitted(self, least: int | None = None) -> tuple[States, EventLog]:
        """Return the world with cards that this past leads to, and at least so many of its latest
        events. Hands are made up from the last to the first, so neither depends on how many."""
        rows, position = whole_hands(self.memory, least)
        world = self.sampled.copy()
        logs = invent_logs(world, latest(rows, len(rows)), np.array([self.seat]), may_redeal=True)
        return world, EventLog(logs.rows[0], position)


def sampled_events(memory: Any, seat: int, world: States) -> EventLog:
    """For a world that was sampled from that seat's view. It may end with other hidden cards."""
    _, story = SampledPast(memory, seat, world).fitted()
    return story


Opening = Callable[[States], EventLog] | SampledPast


class GameStart:
    """How a game began. Its clones share it, and it sees every card."""

    def __init__(self, start: States, opening: Opening, is_position: bool = False) -> None:
        self.start, self._opening, self.is_position = start, opening, is_position
        self._told: dict[int | None, EventLog] = {}

    def story(self, least: int | None) -> EventLog:
        """Its events before the first move: all, or at least so many of the latest."""
        if least not in self._told:
            if isinstance(self._opening, SampledPast):
                _, self._told[least] = self._opening.fitted(least)
            else:
                self._told[least] = self._opening(self.start)
        return self._told[least]

    def __reduce__(self) -> tuple[Any, ...]:
        return GameStart, (self.start, self._opening, self.is_position)
