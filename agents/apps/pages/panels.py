"""These functions give static/panels.js the data for its panels. Partners share an entry."""

from collections.abc import Sequence
from typing import Any

from rummy_env import View
from rummy_env.display.scorer import scorer_for
from rummy_env.display.words import join_words

Data = dict[str, Any]

PERSON = "You"
"""The table's records give the human this name."""


def unique_names(names: Sequence[str]) -> list[str]:
    """Add the seat number to each name that several seats have."""
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def side_names(view: View, names: Sequence[str]) -> list[str]:
    sides = view.setup.sides
    return [join_words(names[side::sides]) for side in range(sides)]


def result_sentence(view: View, names: Sequence[str]) -> str:
    """Return a sentence that says who won, or "" if the game is not over."""
    if not view.is_over:
        return ""
    if view.is_truncated:
        return f"The match was cut off after {view.hands_played} hands."
    winners = join_words(names[seat] for seat in view.winners) or "Nobody"
    return f"{winners} won the {view.setup.episode}."


def showdown_data(view: View, names: Sequence[str]) -> Data:
    """Return how a hand was scored, given a view of its end."""
    scorer = scorer_for(view)
    showdown = scorer.showdown(names)
    sides = [
        {
            "name": name,
            "points": scorer.score_changes()[side],
            "lines": [line._asdict() for line in showdown.seats[side].lines],
        }
        for side, name in enumerate(side_names(view, names))
    ]
    return {"headline": showdown.headline, "sides": sides, "are_penalties": scorer.are_penalties}


def sheet_data(view: View, hand_ends: Sequence[View], names: Sequence[str]) -> Data:
    """Return the score sheet as of `view`, given a view of the end of each hand so far."""
    sides = view.setup.sides
    rows = [
        {
            "label": f"{end.hands_played}. {str(end.end_reason).replace('_', ' ')}",
            "points": scorer_for(end).score_changes()[:sides],
        }
        for end in hand_ends
    ]
    if view.is_over:
        bonuses = [dict(scorer_for(view).match_lines(side)) for side in range(sides)]
        for words in dict.fromkeys(words for lines in bonuses for words in lines):
            rows.append({"label": words, "points": [lines.get(words, 0) for lines in bonuses]})
    return {
        "names": side_names(view, names),
        "rows": rows,
        "totals": view.totals[:sides],
        "winners": view.winners,
        "goal": scorer_for(view).goal(),
    }
