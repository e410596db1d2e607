"""A review's page holds the figures, and a replay of each hand that has a worst decision."""

from collections.abc import Sequence

from agents.analysis import review_text
from agents.analysis.review_text import Figure, can_rate
from agents.analysis.reviews import Decision
from agents.apps.pages import asset, render
from agents.apps.pages.panels import Data
from agents.apps.replay.costs import labelled, worst_data
from agents.apps.replay.page import names_in, packed, replay_data, viewer
from agents.apps.replay.steps import Viewpoint, replay_steps
from agents.apps.reports.page import Axis
from agents.apps.review.model import PlayerReview


def review_page(players: Sequence[PlayerReview], notes: Sequence[str]) -> str:
    replays: list[str] = []
    sections = [_section(reviewed, replays) for reviewed in players]
    own_style = asset("report.css", "agents.apps.reports") + asset("review.css", __package__)
    return render(
        "review.html",
        __package__,
        **viewer(asset("review.js", __package__), own_style),
        own_style=own_style,
        sections=sections,
        notes=notes,
        replays=replays,
        words=review_text,
        axis_for=_axis_for,
    )


def _axis_for(figures: Sequence[Figure]) -> Axis:
    return Axis.around([end for figure in figures for end in figure.interval or ()])


def _section(reviewed: PlayerReview, replays: list[str]) -> Data:
    """Return what the page shows of a player, and add the hands of the worst moves to `replays`."""
    review, links = reviewed.review, dict[Decision, str]()
    by_hand: dict[tuple[int, int, int], list[Decision]] = {}
    for each in review.worst:
        by_hand.setdefault((each.game, each.hand, each.seat), []).append(each)
    for decisions in by_hand.values():
        data = _replay_of_hand(reviewed, decisions)
        replays.append(packed(data))
        for each, move in zip(decisions, data["costs"]["moves"], strict=True):
            links[each] = f"#replay={len(replays)}&step={move['step'] + 1}&side={each.seat}"
    own = Figure(reviewed.player, review.points_lost, review.points_lost_ci)
    ours = [Figure(*reference[:3]) for reference in review.our_agents if can_rate(review)]
    return {
        "reviewed": reviewed,
        "own": own,
        "ranking": sorted([own, *ours], key=lambda figure: figure.value) if ours else [],
        "kinds": [
            Figure(kind, loss.points_lost, loss.points_lost_ci)
            for kind, loss in review.by_kind.items()
        ],
        "worst": [
            {
                "link": links[each],
                "played": labelled(each.view, each.move)["label"],
                "better": labelled(each.view, each.judge_move)["label"],
                "cells": Figure("", each.points_lost, each.points_lost_ci).cells,
                "place": _place(reviewed, each),
            }
            for each in review.worst
        ],
    }


def _place(reviewed: PlayerReview, decision: Decision) -> str:
    hand = f"hand {decision.hand + 1} in " if reviewed.setup.episode == "match" else ""
    return f"{hand}{reviewed.games[decision.game]}"


def _replay_of_hand(reviewed: PlayerReview, decisions: Sequence[Decision]) -> Data:
    first = decisions[0]
    found, hand = reviewed.games[first.game], first.hand + 1
    steps, viewpoints = replay_steps(found.game), [Viewpoint(first.seat)]
    if not reviewed.is_one_sided:
        viewpoints.append(Viewpoint(first.seat, sees_all=True))
    data = replay_data(
        steps,
        names_in(found.game),
        viewpoints,
        [reviewed.judge.entrant],
        hands=range(hand, hand + 1),
        caption=f"This is {_place(reviewed, first)}.",
    )
    shown = [step for step in steps if step.hand == hand]
    return data | {"costs": worst_data(reviewed.judge, decisions, shown)}
