"""At the end of a hand, what an outside referee says counts for more than our rules."""

import numpy as np

from rummy_env.cards import NO_CARD
from rummy_env.core.states import States
from rummy_env.engine.records import BEST_SCORE, NOBODY, Scoring
from rummy_env.errors import whole_number
from rummy_env.events import recording
from rummy_env.events.rows import ABSENT, Kind, Logs
from rummy_env.following.steps import Fact, Impossible, ReportedStep, StepResult, awaited, rows_of
from rummy_env.jit import Record

_MAX_POINTS = int(np.iinfo(np.int16).max)


def close_hand(
    states: States, logs: Logs, viewer: int, step: ReportedStep, awaits: str
) -> StepResult:
    """Finish a move. Score the hand if it has ended, and all of it has been told."""
    result = states.records[0]["public"]["play"]["result"]
    if not result["reason"]:
        if step.ending or step.scores:
            raise Impossible("by these rules the hand is not over")
        return StepResult(states, rows_of(logs, viewer), awaits)
    if step.scores:
        _take_scores(states, result, step)
    if step.ending:
        _take_ending(states, result, step, Kind.SHOW in rows_of(logs, viewer)["kind"])
    deals_next = not awaits and recording.close_hand(states.records, 0, logs)
    return StepResult(states, rows_of(logs, viewer), awaits, deals_next)


def _take_scores(states: States, result: Record, step: ReportedStep) -> None:
    """A seat whose score is not told keeps ours, unless only one seat can score."""
    setup, scoring = states.setup, states.setup._spec.scoring
    minimum = -_MAX_POINTS if scoring in (Scoring.NET_GAINS, Scoring.PAYMENTS) else 0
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
        points[partners] = whole_number("a score", score, minimum, _MAX_POINTS)
    if scoring == Scoring.GAINS and points.tolist() != ours:
        result["winner"] = points.argmax() if points.any() else NOBODY


def _take_ending(states: States, result: Record, step: ReportedStep, is_showdown: bool) -> None:
    assert step.ending
    reason, winner = step.ending
    if reason != result["reason"] and not is_showdown:
        raise Impossible(f"the hand ended by {states.setup.end_reasons[result['reason']]}")
    result["reason"] = reason
    if winner != ABSENT and result["winner"] != BEST_SCORE:
        if result["sat_out"] >> winner & 1:
            raise Impossible(f"seat {winner} is out of the match")
        result["winner"] = winner


def result_at_hand_end(
    before: States, viewer: int, step: ReportedStep | None, outcome: StepResult
) -> StepResult | None:
    """Return the result with nothing guessed in its view, if the hand is scored or its last mover
    has shown its cards. Otherwise return None."""
    states, spec = outcome.states.copy(), before.setup._spec
    play, earlier = (each.records[0]["public"]["play"] for each in (states, before))
    if step is None or step.kind != Kind.MOVE or not play["result"]["reason"]:
        return None
    if outcome.deals_next:
        states.match["dealer"] = before.match["dealer"]
        return outcome._replace(states=states)
    is_mover_hidden = outcome.awaits == awaited([Fact(Kind.SHOW, step.seat, NO_CARD)])
    if is_mover_hidden or spec.actions[step.detail].kind not in spec.showing_kinds:
        return None
    # The other hands are still a guess, and so is the score.
    for seat in set(range(states.setup.players)) - {viewer, step.seat}:
        if "unplaced" in play.dtype.names:
            play["unplaced"]["of"] += play["known"][seat]["of"] - earlier["known"][seat]["of"]
        play["known"][seat] = earlier["known"][seat]
    play["result"] = earlier["result"]
    assert outcome.rows is not None
    is_guess = (outcome.rows["kind"] == Kind.SHOW) & (outcome.rows["seat"] != step.seat)
    return outcome._replace(states=states, rows=outcome.rows[~is_guess])
