"""The end of a hand, where what an outside referee says counts for more than our rules."""

import numpy as np

from rummy_env.core.states import States
from rummy_env.engine.records import BEST_SCORE, NOBODY, Scoring
from rummy_env.errors import whole_number
from rummy_env.events import watching
from rummy_env.events.rows import ABSENT, Kind, Logs
from rummy_env.following.steps import Impossible, Outcome, Step, rows_of
from rummy_env.jit import Record

_MAX_POINTS = int(np.iinfo(np.int16).max)


def close_hand(states: States, logs: Logs, viewer: int, step: Step, awaits: str) -> Outcome:
    """After any move. It scores the hand if that has ended and all has been told of it."""
    result = states.records[0]["public"]["play"]["result"]
    if not result["reason"]:
        if step.ending or step.scores:
            raise Impossible("by these rules the hand is not over")
        return Outcome(states, rows_of(logs, viewer), awaits)
    if step.scores:
        _take_scores(states, result, step)
    if step.ending:
        _take_ending(states, result, step, Kind.SHOW in rows_of(logs, viewer)["kind"])
    deals_next = not awaits and watching.close_hand(states.records, 0, logs)
    return Outcome(states, rows_of(logs, viewer), awaits, deals_next)


def _take_scores(states: States, result: Record, step: Step) -> None:
    """A seat whose score is not told keeps ours, unless only one seat can score."""
    setup, scoring = states.setup, states.setup._spec.scoring
    least = -_MAX_POINTS if scoring in (Scoring.NET_GAINS, Scoring.PAYMENTS) else 0
    points, ours = result["points"][: setup.players], result["points"].tolist()[: setup.players]
    scorers = [seat for seat, score in step.scores.items() if score > 0]
    if scoring == Scoring.GAINS and scorers:
        points[:] = 0
    for seat, score in step.scores.items():
        if score and result["sat_out"] >> seat & 1:
            raise Impossible(f"seat {seat} is out of the match")
        partners = range(seat % setup.sides, setup.players, setup.sides)
        if any(step.scores.get(partner, score) != score for partner in partners):
            raise Impossible("partners have the same score")
        points[partners] = whole_number("a score", score, least, _MAX_POINTS)
    if scoring == Scoring.GAINS and points.tolist() != ours:
        result["winner"] = points.argmax() if points.any() else NOBODY


def _take_ending(states: States, result: Record, step: Step, is_showdown: bool) -> None:
    assert step.ending
    reason, winner = step.ending
    if reason != result["reason"] and not is_showdown:
        raise Impossible(f"the hand ended by {states.setup.end_reasons[result['reason']]}")
    result["reason"] = reason
    if winner != ABSENT and result["winner"] != BEST_SCORE:
        if result["sat_out"] >> winner & 1:
            raise Impossible(f"seat {winner} is out of the match")
        result["winner"] = winner
