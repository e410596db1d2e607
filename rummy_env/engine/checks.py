"""These checks apply to any game's State that was read from a file.

Compiled code trusts its State: it indexes by it and loops on it. So each game's `checks` module
must refuse whatever could lead that code astray, and accept all that play can lead to.
"""

from typing import Any

import numpy as np

from rummy_env.engine.records import HANDS_REMEMBERED, Scoring, Status
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.errors import InvalidInput
from rummy_env.jit import Record

MAX_POINTS = 10**9
"""A position may give a seat this many points at most."""


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise InvalidInput(fault)


def within(name: str, values: Any, low: Any, high: Any) -> None:
    for value in np.ravel(values).tolist():
        span = f"{low}" if low == high else f"from {low} to {high}"
        require(low <= value <= high, f"{name} must be {span}, not {value}")


def expect(record: Record, **facts: Any) -> None:
    for name, value in facts.items():
        require(np.all(record[name] == value), f"{name} does not agree with the rest of the game")


def is_blank(record: Any) -> bool:
    return bool(np.all(record == np.zeros((), record.dtype)))


def is_playing(public: Record) -> bool:
    return bool(public["match"]["status"] == Status.PLAYING)


def seats_dealt_in(public: Record) -> list[int]:
    """Return the seats in this hand, or in the last one if the match is over."""
    out = (
        public["match"]["eliminated"] if is_playing(public) else public["play"]["result"]["sat_out"]
    )
    return [seat for seat in range(public["rules"]["players"]) if not out >> seat & 1]


def check_match(public: Record, rules: Any, out_at: int | None = None, overtime: int = 0) -> None:
    """Check the match. A total of `out_at` eliminates, and `overtime` extends `max_turns`."""
    match, play, playing = public["match"], public["play"], is_playing(public)
    within("status", match["status"], min(Status), max(Status))
    max_hands, hands = rules.max_hands if public["is_match"] else 1, int(match["hands_played"])
    within("hands_played", hands, int(not playing), max_hands - playing)
    ended = int(match["endings"][:, 1:].sum())  # The hands before a position have no ending.
    within("the sum of endings", ended, int(not playing), hands)
    within("ending_turns", match["ending_turns"], 0, hands * np.iinfo(np.int16).max)
    within("hands_won", match["hands_won"], 0, max_hands + hands)
    for age in range(HANDS_REMEMBERED):
        result = match["history"][age]
        require(
            result["reason"] if age < ended else is_blank(result),
            "history must have an ended hand for each of the last hands played",
        )
    if playing:
        require(is_blank(play["result"]), "a hand in play has no result")
        expect(match, winners=0, bonuses=0)
    else:
        expect(play, result=match["history"][0])
    _check_points(public, hands)

    totals = match["totals"][: rules.players].tolist()
    is_out = [bool(public["is_match"] and out_at and total >= out_at) for total in totals]
    expect(match, eliminated=sum(out << seat for seat, out in enumerate(is_out)))
    seats = seats_dealt_in(public)
    require(len(seats) >= 2, "a hand needs two seats")
    require(play["to_move"] in seats, "the seat to move is out of the match")
    within("turn", play["turn"], 0, (rules.max_turns or MAX_TURN_CAP) + overtime - playing)
    within("discard_turn", play["discard_turn"].max(), 0, play["turn"])


def _check_points(public: Record, hands: int) -> None:
    match, max_points = public["match"], np.iinfo(np.int16).max
    is_signed = public["scoring"] in (Scoring.NET_GAINS, Scoring.PAYMENTS)
    within("points", match["history"]["points"], -max_points * is_signed, max_points)
    totals = match["totals"].astype(np.int64) - match["bonuses"]
    max_total = MAX_POINTS + hands * max_points
    within("totals", totals, -max_total * is_signed, max_total)
