"""What happened at the table, a sentence for each run of moves by one seat."""

from collections.abc import Iterable
from itertools import groupby

from rummy_env.core.view import View
from rummy_env.display.guide import guide_for
from rummy_env.display.table_melds import Deed, Growth
from rummy_env.display.words import joined


def narrate(steps: Iterable[tuple[View, int, View]]) -> list[tuple[int, str]]:
    """(mover, what it did) from one seat's (view before, action, view after) for each step.

    A run with nothing worth telling, such as a pass on a call, is left out.
    """
    told = []
    for (seat, _), run in groupby(steps, lambda step: (step[0].to_move, step[0].hands_played)):
        deeds: list[Deed] = []
        for view, action, after in run:
            for deed in guide_for(view).deeds(action, after):
                _add(deeds, deed)
        if deeds:
            told.append((seat, joined(map(str, deeds))))
    return told


def _add(deeds: list[Deed], deed: Deed) -> None:
    """A meld's steps read as one, unless something other than melding came between them."""
    for index, earlier in reversed(list(enumerate(deeds))):
        if not isinstance(deed, Growth) or not isinstance(earlier, Growth):
            break
        if earlier.number == deed.number:
            deeds[index] = earlier._replace(after=deed.after)
            return
    deeds.append(deed)
