"""How a single game began: with a deal, with a position, or with a past that is made up."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.invention import invent_logs, whole_hands
from rummy_env.core.snapshot import public_facts
from rummy_env.core.states import States
from rummy_env.events import watching
from rummy_env.events.rows import Kind, joined_rows, latest, unset_logs
from rummy_env.jit import Array


class Story(NamedTuple):
    rows: Array
    """By seat, and in order."""
    position: str = ""
    """The text of the position that it opens with, if it does."""


def dealt_story(start: States) -> Story:
    return Story(_opening_rows(start, is_dealt=True))


def position_story(start: States) -> Story:
    facts = json.dumps(public_facts(start), separators=(",", ":"))
    return Story(_opening_rows(start, is_dealt=False), facts)


def logged_story(rows: Array, start: States) -> Story:
    """For a game out of a batch whose log is whole."""
    return Story(rows) if rows["kind"][0, 0] == Kind.DEAL else position_story(start)


def _opening_rows(start: States, is_dealt: bool) -> Array:
    logs = unset_logs(start.setup.players, watching.MOST_ROWS_A_MOVE)
    watching.tell_opening(start.records, is_dealt, logs)
    return joined_rows([logs.rows[0, :, : logs.counts[0]]])


class Invention(NamedTuple):
    """The past of a world that was sampled from a seat's view."""

    memory: Any
    seat: int
    sampled: States

    def fitted(self, least: int | None = None) -> tuple[States, Story]:
        """Return the world with cards that this past leads to, and at least so many of its latest
        events. Hands are made up from the last to the first, so neither depends on how many."""
        rows, position = whole_hands(self.memory, least)
        world = self.sampled.copy()
        logs = invent_logs(world, latest(rows, len(rows)), np.array([self.seat]), may_redeal=True)
        return world, Story(logs.rows[0], position)


def invented_story(memory: Any, seat: int, world: States) -> Story:
    """For a world that was sampled from that seat's view. It may end with other hidden cards."""
    _, story = Invention(memory, seat, world).fitted()
    return story


Opening = Callable[[States], Story] | Invention


class Past:
    """How a game began. Its clones share it, and it sees every card."""

    def __init__(self, start: States, opening: Opening, is_position: bool = False) -> None:
        self.start, self._opening, self.is_position = start, opening, is_position
        self._told: dict[int | None, Story] = {}

    def story(self, least: int | None) -> Story:
        """Its events before the first move: all, or at least so many of the latest."""
        if least not in self._told:
            if isinstance(self._opening, Invention):
                _, self._told[least] = self._opening.fitted(least)
            else:
                self._told[least] = self._opening(self.start)
        return self._told[least]

    def __reduce__(self) -> tuple[Any, ...]:
        return Past, (self.start, self._opening, self.is_position)
