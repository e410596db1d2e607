"""A hint comes with the values of the best few moves, from the same routine as `analyze`."""

import math

from agents.analysis.judge import MATCH, Judge
from agents.analysis.moves import analysis_by
from agents.apps.pages.panels import Data
from agents.apps.replay.costs import counts_other_points
from rummy_env import View
from rummy_env.display.guide import guide_for

_ROLLOUTS, _MIN_WORLDS, _MAX_WORLDS = 4096, 32, 1024
_MOVES_LISTED = 3


def values_data(judge: Judge, view: View, hinted: int) -> Data:
    """Return `rows` for the best moves and the `hinted` action, with a `verdict` and the `meaning`
    of the values. There are no rows if the move is forced, or the values would mislead."""
    count = len(view.legal_actions())
    if count == 1 or counts_other_points(judge.unit, view):
        return {"rows": [], "verdict": "", "meaning": ""}
    worlds = min(max(_ROLLOUTS // count, _MIN_WORLDS), _MAX_WORLDS)
    analysis, guide = analysis_by(judge, view, worlds, seed=0), guide_for(view)
    style = "z.1%" if judge.unit == MATCH else "+z.1f"
    # The gains are compared, and not the values, since the luck of a world cancels in them.
    gains = analysis.gains
    margins = [(high - low) / 2 for low, high in analysis.gain_intervals]
    is_close = [
        gains[0] - gain <= math.hypot(margins[0], margin)
        for gain, margin in zip(gains, margins, strict=True)
    ]
    rows = [
        {
            "label": guide.offer_for(action).label,
            "value": format(analysis.values[rank], style),
            "interval": " to ".join(format(end, style) for end in analysis.intervals[rank]),
            "is_close": is_close[rank] and sum(is_close) > 1,
        }
        for rank, action in enumerate(analysis.actions)
        if rank < _MOVES_LISTED or action == hinted
    ]
    verdict = "The first move is clearly the best."
    if sum(is_close) > 1:
        verdict = f"{sum(is_close)} moves are too close to call (≈)."
    unit = "the probability of winning the match" if judge.unit == MATCH else "zero-sum points"
    meaning = f"Values are {unit} if {judge.name} plays on, with 95% intervals."
    return {"rows": rows, "verdict": verdict, "meaning": meaning}
