"""The pictures and words of a replay, as one seat saw them or with all cards shown."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.apps.pages.panels import Data, showdown_data
from agents.apps.replay.steps import Step
from rummy_env.display.guide import guide_for
from rummy_env.display.picture.layout import SHAPES
from rummy_env.display.picture.table import draw_table


class Side(NamedTuple):
    seat: int
    """Whose hand is at the foot of the picture."""
    sees_all: bool = False


class Parts(dict[str, int]):
    """Numbers the fragments of drawings, most of which recur from step to step."""

    def __missing__(self, part: str) -> int:
        self[part] = len(self)
        return self[part]


def frame_data(side: Side, step: Step, after: Step, names: Sequence[str], parts: Parts) -> Data:
    """One step from one side: a picture in each shape, and what is then done or how it scored."""
    view, frame = step.views[side.seat], Data()
    others = [other for other in step.views if side.sees_all and other is not view]
    for shape in SHAPES:
        width, height, drawn = draw_table(
            view, names, shape=shape, other_views=others, credits=step.credits
        )
        frame[shape] = [width, height, *(parts[part] for part in drawn)]
    if step.action is not None:
        witness = step.mover if side.sees_all else side.seat
        guide = guide_for(step.views[witness])
        is_pass = view.setup.actions[step.action].kind == "pass"  # Everyone hears a pass.
        frame["told"] = guide.tell(step.action, after.views[witness]) or (
            "passed" if is_pass else ""
        )
    elif step.scored:
        frame["showdown"] = showdown_data(view, names)
    return frame
