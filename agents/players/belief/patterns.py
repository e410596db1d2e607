"""These kernels say how each card would fit the part of a hand that has been drawn so far.

They know only sets and runs in general. The network learns what those are worth in its game.
"""

import numpy as np

from rummy_env.cards import ACES, DECK, HIGH_ACE, MELD_SIZE, bit, holds, ranks_in
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, local_record

PATTERNS = 14
"""A pattern is a set of cards, such as those that would complete a run."""

_MAX_LEFT, _MAX_LOOSE, _MAX_WILDS, _MAX_SLACK = 11, 11, 3, 6
_LOOSE_AT = _MAX_LEFT + 1
_WILDS_AT = _LOOSE_AT + _MAX_LOOSE + 1
_LONELY_SLACK_AT = _WILDS_AT + _MAX_WILDS + 1 + _MAX_SLACK
_LOOSE_SLACK_AT = _LONELY_SLACK_AT + 2 * _MAX_SLACK + 1
_RUNS_AT, _MAX_RUNS, _PAIRS_LEFT = _LOOSE_SLACK_AT + _MAX_SLACK + 1, 2, 5
STAGES, STAGES_AT_ONCE = _RUNS_AT + (_MAX_RUNS + 1) * _PAIRS_LEFT, 6
"""A stage is a value of one of six counts, such as that of the cards left to draw."""

_LAST_DRAWS = 3
_HIGH_ACES = ACES << HIGH_ACE

new_hand = local_record(
    np.dtype(
        [
            ("once", "i8"),  # natural cards
            ("twice", "i8"),
            ("wilds", "i8"),  # how many
            ("patterns", "i8", (PATTERNS,)),
            ("stages", "i8", (STAGES_AT_ONCE,)),
        ]
    )
)


@kernel
def add_card(hand: Record, card: int, wilds: int) -> None:
    natural = bit(card) & ~wilds
    hand.twice |= hand.once & natural
    hand.once |= natural
    hand.wilds += holds(wilds, card)


@kernel
def _with_high_aces(cards: int) -> int:
    return cards | (cards & ACES) << HIGH_ACE


@kernel
def _without_high_aces(row: int) -> int:
    return (row | (row & _HIGH_ACES) >> HIGH_ACE) & DECK


@kernel
def _ranks_held(cards: int) -> tuple[int, int, int]:
    """Return all the cards of the ranks that are held in at least one, two and three suits."""
    a, b, c, d = cards & 0xFFFF, cards >> 16 & 0xFFFF, cards >> 32 & 0xFFFF, cards >> 48
    two, three = (a | b) & (c | d) | a & b | c & d, a & b & (c | d) | c & d & (a | b)
    return ACES * (a | b | c | d), ACES * two, ACES * three


@kernel
def _run_completers(row: int) -> int:
    pairs = row & row >> 1
    return _without_high_aces(pairs >> 1 | pairs << 2 | (row & row >> 2) << 1)


@kernel
def _clipped(count: int, low: int, high: int) -> int:
    return min(max(count, low), high)


@kernel
def find_patterns(hand: Record, wilds: int, left: int) -> None:
    """Fill in the patterns and the stages of a hand that has `left` cards to come."""
    row = _with_high_aces(hand.once)
    starts = row & row >> 1 & row >> 2
    run_row = starts | starts << 1 | starts << 2
    runs = _without_high_aces(run_row)
    spare = hand.once & ~runs | hand.twice & runs
    sets = _ranks_held(spare)[2]
    loose = spare & ~sets | hand.twice & ~runs & sets
    ranks, pairs, _ = _ranks_held(loose)
    loose_row = _with_high_aces(loose)
    above, below = _without_high_aces(loose_row << 1), _without_high_aces(loose_row >> 1)
    apart = _without_high_aces(loose_row << 2 | loose_row >> 2)
    lonely = loose & ~(pairs | above | below | apart)
    lonely_row = _with_high_aces(lonely)
    near_lonely = ACES * ranks_in(lonely) | _without_high_aces(lonely_row << 1 | lonely_row >> 1)
    extensions = _without_high_aces(run_row << 1 | run_row >> 1) & ~runs
    unrelated = DECK & ~(ranks | sets | above | below | apart | extensions)
    patterns = (
        hand.once,
        ranks & ~pairs,
        pairs,
        sets,
        ACES * ranks_in(hand.twice),
        above,
        below,
        apart,
        _run_completers(loose_row),
        _run_completers(row) & ~hand.once,
        extensions,
        near_lonely,
        unrelated if left <= _LAST_DRAWS else 0,
    )
    for index in range(PATTERNS - 1):
        hand.patterns[index] = patterns[index] & ~wilds
    hand.patterns[PATTERNS - 1] = wilds
    loose_count, spare_draws = count_bits(loose), left + hand.wilds - count_bits(lonely)
    unmet = left + 2 * hand.wilds - loose_count
    hand.stages[0] = min(left - 1, _MAX_LEFT)
    hand.stages[1] = _LOOSE_AT + min(loose_count, _MAX_LOOSE)
    hand.stages[2] = _WILDS_AT + min(hand.wilds, _MAX_WILDS)
    hand.stages[3] = _LONELY_SLACK_AT + _clipped(spare_draws, -_MAX_SLACK, _MAX_SLACK)
    hand.stages[4] = _LOOSE_SLACK_AT + _clipped(unmet, -_MAX_SLACK, _MAX_SLACK)
    # Some games need a run without wild cards, and it grows urgent as the draws run out.
    run_count = min(count_bits(runs) // MELD_SIZE, _MAX_RUNS)
    hand.stages[5] = _RUNS_AT + run_count * _PAIRS_LEFT + min((left - 1) // 2, _PAIRS_LEFT - 1)
