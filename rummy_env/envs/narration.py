"""This module tells a seat, in a few lines, what has happened since it was last told."""

import itertools

import numpy as np

from rummy_env.core.view import Views, event_logs
from rummy_env.events.text import events_in

KEPT_EVENTS = 256
"""A round of turns and a showdown fit in this many. A seat that is out of play may miss more."""


def narrate(views: Views, told: int) -> tuple[list[str], int]:
    """Return the events of a single view after its first `told`, and how many it has had in all.

    The view must have a history of `KEPT_EVENTS`.
    """
    (ring,), (count,) = event_logs(views, KEPT_EVENTS)
    first = max(told, count - KEPT_EVENTS)
    events = events_in(ring[np.arange(first, count) % KEPT_EVENTS], views.setup._spec)
    lines = [f"({first - told} earlier events are left out)"] if first > told else []
    for (kind, _), group in itertools.groupby(events, lambda event: (event.kind, event.seat)):
        one, *others = group
        if kind in ("dealt", "show"):  # A hand's cards on one line cost a model fewer tokens.
            lines.append(" ".join([str(one), *(str(event.card) for event in others)]))
        else:
            lines += map(str, [one, *others])
    return lines, int(count)
