"""An observation is made of named blocks. Those about the match are the same in every game."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rummy_env.engine.records import HANDS_REMEMBERED, STILL_PLAYING, Scoring
from rummy_env.jit import Array, Record, kernel

HALF_TURNS = 20
HALF_HANDS = 4
RECENT_TURNS = 6


@dataclass(frozen=True)
class Block:
    """A block is a named slice of an observation. All its values lie between 0 and 1."""

    name: str
    meaning: str
    count: int = 1
    """It holds this many numbers, or this many planes if it is `per_card`."""
    per_card: bool = False
    about_match: bool = False
    """It describes only earlier hands, and so says nothing in a single hand."""
    is_always_written: bool = False
    """The game writes this plane for every card that gets a row, so it need not be cleared for
    rows. A `Batch` of gin with `cards` then steps 1.06 times as fast."""


class Surveyed(NamedTuple):
    """This picks one plane of a block. For a block with a plane per seat, 1 is the next seat."""

    block: str
    plane: int = 0
    weights: str = ""
    """The plane is multiplied by the block of this name."""


def usual_survey(pile: str) -> list[Surveyed]:
    """Return the planes that most games survey. `pile` names the block of the discard pile."""
    return [
        Surveyed("hand"),
        Surveyed("unseen"),
        Surveyed("known", 1),
        Surveyed("discarded", 1, weights="recency"),
        Surveyed(pile, weights="recency"),
    ]


def plane(name: str, meaning: str, count: int = 1) -> Block:
    return Block(name, meaning, count, per_card=True)


def always_written(*blocks: Block) -> list[Block]:
    return [replace(block, is_always_written=block.per_card) for block in blocks]


@functools.cache  # At every call, numba compares equal but separate dtypes field by field.
def offsets_dtype(block_names: tuple[str, ...], plane_size: int) -> np.dtype[Any]:
    """Return the record in which kernels find blocks by name, so one compile serves any table size.
    The offsets are unsigned, which spares each write the check for a negative index."""
    names = ["first_cleared", *block_names]
    # Its length, as part of the type, is a constant to the compiler.
    a_plane = ("a_plane", "u1", (plane_size,))
    return np.dtype([*((name, "u4") for name in names), a_plane], align=True)


def match_block(name: str, meaning: str, count: int = 1) -> Block:
    return Block(name, meaning, count, about_match=True)


def match_blocks(players: int, reasons: int) -> list[Block]:
    endings = "per seat and end reason: hands that it ended so, squashed at 4"
    lengths = "per seat: the mean length of those hands, squashed at 20"
    return [
        match_block("totals", "per seat: match score, squashed as a score", players),
        match_block("hands_played", "hands finished, squashed at 4"),
        match_block("endings", endings, players * reasons),
        match_block("ending_turns", lengths, players),
    ]


def past_hand_blocks(players: int, reasons: int) -> list[Block]:
    each, each_seat = "per remembered hand", "per remembered hand and seat"
    blocks = [
        ("past_reason", f"{each}: its end reason, one-hot", reasons),
        ("past_turns", f"{each}: its length, squashed at 20", 1),
        ("past_ended_by", f"{each}: who moved last, one-hot", players),
        ("past_points", f"{each_seat}: points, squashed as a score", players),
        ("past_deadwood", f"{each_seat}: deadwood shown, squashed at a typical score", players),
    ]
    return [match_block(name, meaning, HANDS_REMEMBERED * n) for name, meaning, n in blocks]


@kernel
def squash(value: float, half: float) -> float:
    """Map 0, `half` and infinity to 0, 0.5 and 1, so that no size is out of range or lost."""
    return value / (value + half)


def squash_table(maximum: int, half: int) -> Array:
    """Tabulate `squash` for each whole number from 0, as a look-up is faster than a division."""
    values = np.arange(maximum + 1)
    return (values / (values + half)).astype(np.float32)


@kernel
def look_up(table: Array, index: int) -> float:
    return table[np.uint16(index)]  # Unsigned, it needs no check of its sign.


@kernel
def squash_score(public: Record, points: int) -> float:
    """Squash a score. Where scores can be negative, 0 maps to 0.5."""
    if public.scoring == Scoring.NET_GAINS or public.scoring == Scoring.PAYMENTS:
        return 0.5 + 0.5 * points / (abs(points) + public.half_points)
    return squash(points, public.half_points)


@kernel
def recency_of(turn: int, discard_turn: int) -> np.float32:
    discarded = np.float32(discard_turn)  # Floats fill vector instructions better than int64.
    age = np.float32(RECENT_TURNS + turn) - discarded
    return (np.float32(RECENT_TURNS) if discarded > 0 else np.float32(0)) / age


@kernel
def seat_at(view: Record, place: int) -> int:
    """Return the seat `place` seats to the viewer's left. Observations list seats in this order."""
    seat = view.seat + place
    return seat if seat < view.public.rules.players else seat - view.public.rules.players


@kernel
def hands_remembered(match: Record) -> int:
    """Count the results in the history. Those from before a position are not known."""
    count = 0
    while count < HANDS_REMEMBERED and match.history[count].reason != STILL_PLAYING:
        count += 1
    return count


@kernel
def encode_match(view: Record, at: Record, out: Array) -> None:
    match, players = view.public.match, view.public.rules.players
    has_score = match.hands_played > 0
    for seat in range(players):  # A position may bring totals without the hands that made them.
        has_score |= match.totals[seat] != 0
    if not has_score:
        return
    reasons = match.endings.shape[1] - 1
    remembered = hands_remembered(match)
    out[at.hands_played] = squash(match.hands_played, HALF_HANDS)
    for age in range(remembered):
        out[at.past_reason + age * reasons + match.history[age].reason - 1] = 1.0
        out[at.past_turns + age] = squash(match.history[age].turns, HALF_TURNS)
    for place in range(players):
        seat = seat_at(view, place)
        out[at.totals + place] = squash_score(view.public, match.totals[seat])
        ended = 0
        for reason in range(1, reasons + 1):
            hands = match.endings[seat, reason]
            out[at.endings + place * reasons + reason - 1] = squash(hands, HALF_HANDS)
            ended += hands
        out[at.ending_turns + place] = squash(match.ending_turns[seat], HALF_TURNS * max(ended, 1))
        for age in range(remembered):
            result, cell = match.history[age], age * players + place
            out[at.past_ended_by + cell] = result.ended_by == seat
            out[at.past_points + cell] = squash_score(view.public, result.points[seat])
            deadwood = result.shown_deadwood[seat]
            out[at.past_deadwood + cell] = squash(deadwood, view.public.half_points)
