"""The data of the panels that static/panels.js builds."""

from collections.abc import Sequence
from typing import Any

from rummy_env import View
from rummy_env._display.scene import reason_in_words
from rummy_env._engine.records import Scoring

Data = dict[str, Any]


def showdown_data(view: View, names: Sequence[str]) -> Data:
    """For the view of a hand that is over."""
    showdown = view.setup._spec.scorer_class(view).showdown(names)
    seats = [
        {"name": name, "points": points, "lines": [line._asdict() for line in score.lines]}
        for name, points, score in zip(names, view.points, showdown.seats, strict=True)
    ]
    are_penalties = view.setup._spec.scoring == Scoring.PENALTIES
    return {"headline": showdown.headline, "seats": seats, "are_penalties": are_penalties}


def sheet_data(view: View, hand_ends: Sequence[View], names: Sequence[str]) -> Data:
    """The score sheet as of `view`, given a view of the end of each hand so far."""
    scorer = view.setup._spec.scorer_class(view)
    rows = [
        {
            "label": f"{end.hands_played}. {reason_in_words(end)}",
            "points": end.points,
        }
        for end in hand_ends
    ]
    if view.is_over:
        bonuses = [scorer.match_lines(seat) for seat in range(len(names))]
        for words in dict.fromkeys(line.words for lines in bonuses for line in lines):
            points = [
                sum(line.points for line in lines if line.words == words) for lines in bonuses
            ]
            rows.append({"label": words, "points": points})
    return {
        "names": list(names),
        "rows": rows,
        "totals": view.totals,
        "winners": view.winners,
        "goal": scorer.goal(),
    }
