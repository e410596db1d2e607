"""A seat's log collects its events from its views, in the text that a `Follower` takes."""

import functools
from collections.abc import Iterator
from typing import Any, cast

from rummy_env.core.view import View, Views
from rummy_env.engine.records import Status
from rummy_env.errors import CannotPlay
from rummy_env.events.rows import joined_rows
from rummy_env.events.text import events_in
from rummy_env.jit import Array

HISTORY = 512
"""A batch that keeps this many events loses none before a seat's log reads them."""


class SeatLog:
    """This holds all of one seat's events in one episode, though a batch keeps only the latest."""

    def __init__(self) -> None:
        self.events: list[str] = []
        self._actions: list[int] = []
        """This has an entry for each row that was read. On one deal, the actions fix the rest."""

    def follow(self, views: Views, index: int) -> bool:
        """Add the new events of a view. Return False if it does not continue this log."""
        if views._handles:
            ring, position = views._handles[index].read()
            count = len(ring)
        elif views._logs:
            ring, position, count = views._logs.rows[index], "", views._logs.counts.item(index)
        else:
            raise CannotPlay(f"a program needs events; give the game the option history={HISTORY}")
        read = len(self._actions)
        if count - read > len(ring):
            raise CannotPlay(
                f"a program needs all its seat's events, and {count - read:,} have passed while "
                f"the game kept {len(ring):,}; give the game a longer history"
            )
        first = max(count - len(ring), 0)
        if count < read or _between(ring, first, read)["action"].tolist() != self._actions[first:]:
            return False
        rows = _between(ring, read, count)
        self.events += map(str, events_in(rows, views.setup._spec, position))
        self._actions += rows["action"].tolist()
        return True


def _between(ring: Array, first: int, stop: int) -> Array:
    start, length = first % len(ring), stop - first
    rows = ring[start : start + length]
    return rows if len(rows) == length else joined_rows([rows, ring[: length - len(rows)]])


@functools.cache
def _quick_class(view_class: Any) -> Any:
    """Return a subclass that finds its records once, for a view whose every fact is read."""

    class QuickView(view_class):
        _records = _public = _play = None

        def __init__(self, views: Views) -> None:
            super().__init__(views)
            self._records = views._records
            self._public = public = views._records[0]["public"]
            self._play = public["play"]

    return QuickView


def views_without_events(views: Views) -> Iterator[View]:
    """Yield each view without copying its events, which would take longer than reading it."""
    setup = views.setup
    view_class = _quick_class(cast(type, setup._spec.view_class))
    records, masks, seats, episodes = views._records, views._masks, views._seats, views._episodes
    for index in range(len(views)):
        row = slice(index, index + 1)
        yield view_class(Views(setup, records[row], masks[row], seats[row], episodes[row]))


def as_last_view(view: View) -> View:
    """Return the view for `episode_ended`. If play was still going on, it is truncated."""
    return view if view.is_over else type(view)(view._views._stopped(Status.TRUNCATED.value))
