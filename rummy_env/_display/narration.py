"""What happened at the table, a sentence for each run of moves by one seat."""

from collections.abc import Iterable
from itertools import groupby

from rummy_env._view import View


def narrate(steps: Iterable[tuple[View, int, View]]) -> list[tuple[int, str]]:
    """(mover, what it did) from one seat's (view before, action, view after) for each step."""
    told = []
    for seat, run in groupby(steps, lambda step: step[0].to_move):
        parts = [view.setup._spec.guide_class(view).tell(*rest) for view, *rest in run]
        told.append((seat, ", ".join(filter(None, parts))))
    return told
