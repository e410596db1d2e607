"""This module puts a review into words. `reviews` imports it, so a `Review` is typed as Any."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from agents.analysis.judge import MATCH
from agents.analysis.moves import Interval
from agents.analysis.reference import Reference
from agents.columns import columns
from rummy_env import Setup
from rummy_env.display.words import join_words, plural
from rummy_env.errors import printable

_MIN_DECISIONS = 30
"""A player may match the judge in fewer decisions by luck, and then has no interval at all."""


class Figure(NamedTuple):
    label: str
    value: float
    interval: Interval | None
    style: str = "z.1f"

    @property
    def cells(self) -> list[str]:
        ends = (format(end, self.style) for end in self.interval or ())
        return [format(self.value, self.style), " to ".join(ends)]


def unit_of(review: Any) -> str:
    return "% of a match" if review.unit == MATCH else "points"


def main_figures(review: Any) -> list[Figure]:
    each_decision = (review.points_lost_per_decision, review.points_lost_per_decision_ci)
    figures = [
        Figure("lost per hand", review.points_lost, review.points_lost_ci),
        Figure("lost per unforced decision", *each_decision, "z.2f"),
    ]
    if review.luck is not None:
        figures.append(Figure("scored per hand", review.points, None, "+z.1f"))
        figures.append(Figure("luck in that score", review.luck, review.luck_ci, "+z.1f"))
    return figures


def extent(review: Any) -> str:
    decisions = plural(len(review.decisions), "unforced decision")
    return f"{plural(review.hands, 'hand')} with {decisions}, judged by {review.judge}"


def no_mistake(review: Any) -> str:
    return f"{review.judge} finds no move that was clearly a mistake."


def can_rate(review: Any) -> bool:
    return review.hands > 1 and len(review.decisions) >= _MIN_DECISIONS


def standing(review: Any) -> str:
    """Say where the player stands among our agents, as far as the intervals can tell."""
    if not can_rate(review):
        one_hand = " With one hand, the intervals cover only the error of the sampled worlds."
        return f"That is too little play to rate a player.{one_hand if review.hands == 1 else ''}"
    if not review.our_agents:
        return "Our agents have not been measured by this judge, in this unit and at this table."
    own_margin, by_side = _margin(review.points_lost_ci), dict[int, list[str]]()
    for agent, lost, interval, _ in review.our_agents:
        lead = lost - review.points_lost
        is_clear = abs(lead) > math.hypot(own_margin, _margin(interval))
        side = (1 if lead > 0 else -1) if is_clear else 0
        by_side.setdefault(side, []).append(f"{agent} ({lost:z.1f})")
    words = {1: "better than", 0: "too close to call against", -1: "worse than"}
    parts = [f"{words[side]} {join_words(by_side[side])}" for side in words if side in by_side]
    verdict = f"By the points lost per hand, that is {'; '.join(parts)}."
    return verdict + _other_rules_note(review.our_agents, review.decisions[0].view.setup)


def _margin(interval: Interval) -> float:
    return (interval[1] - interval[0]) / 2


def _other_rules_note(references: Sequence[Reference], setup: Setup) -> str:
    preset = references[0].preset
    if setup.rules != Setup(setup.game, preset=preset, players=setup.players).rules:
        return f" Our agents were measured under other rules, those of the preset {preset}."
    return " Our agents were measured in single hands." if setup.episode == "match" else ""


def _by_index(decision: Any) -> str:
    return f"game={decision.game}, step={decision.step}"


def review_text(review: Any, place_of: Callable[[Any], str] = _by_index) -> str:
    """Return the review as tables. `place_of` says where to find a decision."""
    rows = [[figure.label, *figure.cells] for figure in main_figures(review)]
    figures = columns([["", unit_of(review), "95% interval"], *rows], 1)
    parts = [f"{printable(extent(review))}\n{figures}\n{standing(review)}"]
    if rows := [
        [kind, str(loss.decisions), *Figure(kind, loss.points_lost, loss.points_lost_ci).cells]
        for kind, loss in review.by_kind.items()
    ]:
        parts.append(
            columns([["kind of move", "decisions", "lost per hand", "95% interval"], *rows], 1)
        )
    if not review.worst:
        return "\n\n".join([*parts, printable(no_mistake(review))])
    rows = [
        [each.move, each.judge_move, *Figure("", each.points_lost, each.points_lost_ci).cells]
        for each in review.worst
    ]
    lines = columns([["worst moves", "better", "lost", "95% interval"], *rows], 2).split("\n")
    places = ["where", *(printable(place_of(each)) for each in review.worst)]
    return "\n\n".join([*parts, "\n".join(map("  ".join, zip(lines, places, strict=True)))])
