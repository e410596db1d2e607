"""From a View alone, these kernels judge what the next draw may bring and a discard may feed."""

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK_SIZE,
    SUIT_BITS,
    beside,
    bit,
    count_same_rank,
    holds,
)
from rummy_env.families.one_deck.melds import (
    MORE_THAN_ANY_HAND,
    Melding,
    best_discards,
    completers,
    contested_cards,
    loose_cards,
    loose_given,
    next_subset,
    run_cards,
    run_starts,
    set_cards,
    value_less_costliest,
    value_of,
    whole_ranks,
)
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record

_IF_DISCARDED = np.dtype(
    [
        ("outs", "i8"),  # drawable cards that would be in a meld with the cards kept
        ("deadwood", "i2"),
        ("loose", "i2"),  # how many cards make up that deadwood
        ("improving", "i2"),  # how many outs lower it
        ("gain", "i2"),  # by how much they lower it, in all
        ("finishing", "i2"),  # how many outs leave none after the next discard
    ],
    align=True,
)

new_outlook = local_record(np.dtype([("without", _IF_DISCARDED, (BOARD_BITS,))], align=True))

_VECTOR = 4
"""Discards are judged side by side, one in each lane, in loops that take this many at a time."""

_LANE_FIELDS = ("kept", "outs", "deadwood", "after", "improving", "gain", "finishing")
_new_lanes = local_record(np.dtype([(name, "i8", (DECK_SIZE,)) for name in _LANE_FIELDS]))


@kernel
def look_a_draw_ahead(cards: int, drawable: int, melding: Melding, outlook: Record) -> None:
    """Fill `outlook.without[card]` for each card that could be discarded."""
    lanes, count = _new_lanes(), count_bits(cards)
    width = (count + _VECTOR - 1) & -_VECTOR
    for lane, card in enumerate(each_bit(cards)):
        option, kept = outlook.without[card], cards & ~bit(card)
        loose = loose_cards(kept, melding)
        option.deadwood, option.loose = value_of(loose, melding), count_bits(loose)
        option.outs = completers(kept, melding) & drawable
        _start_lane(lanes, lane, kept, option.outs, option.deadwood)
    for spare in range(count, width):
        _start_lane(lanes, spare, 0, 0, 0)
    for draw in each_bit(completers(cards, melding) & drawable):
        held = cards | bit(draw)
        idle = held & ~(set_cards(held) | run_cards(held, melding) | melding.set_layoffs)
        if count_bits(idle) > 1:
            _try_draw(lanes, width, draw, _choices(held, melding), melding)
            continue
        for one in range(count):  # The next discard may have to come out of a meld.
            if holds(lanes.outs[one], draw):
                held = lanes.kept[one] | bit(draw)
                _note_draw(lanes, one, best_discards(held, held, melding)[0], True)
    for lane, card in enumerate(each_bit(cards)):
        option = outlook.without[card]
        option.improving, option.gain = lanes.improving[lane], lanes.gain[lane]
        option.finishing = lanes.finishing[lane]


@kernel
def _choices(hand: int, melding: Melding) -> int:
    """Return the contested cards, but only one of a set of three, as losing any breaks the set."""
    contested = contested_cards(hand, melding)
    after_another = contested << SUIT_BITS | contested << 2 * SUIT_BITS | contested << 3 * SUIT_BITS
    return contested & (~after_another | whole_ranks(hand))


@kernel
def _start_lane(lanes: Record, lane: int, kept: int, outs: int, deadwood: int) -> None:
    at = np.uint8(lane)  # Unsigned, it needs no check of its sign.
    lanes.kept[at], lanes.outs[at], lanes.deadwood[at] = kept, outs, deadwood
    lanes.after[at] = MORE_THAN_ANY_HAND
    lanes.improving[at] = lanes.gain[at] = lanes.finishing[at] = 0


@kernel
def _after_drawing(
    lanes: Record, lane: int, draw: int, kept_for_runs: int, melding: Melding
) -> int:
    loose = loose_given(lanes.kept[lane] | bit(draw), kept_for_runs, melding)
    return min(lanes.after[lane], value_less_costliest(loose, melding))


@kernel
def _try_draw(lanes: Record, width: int, draw: int, choices: int, melding: Melding) -> None:
    """Do as `best_discards` in every lane, given that each has a loose card to discard."""
    kept_for_runs = next_subset(0, choices)
    while kept_for_runs:
        for lane in range(width):
            lanes.after[lane] = _after_drawing(lanes, lane, draw, kept_for_runs, melding)
        kept_for_runs = next_subset(kept_for_runs, choices)
    for lane in range(width):
        after = _after_drawing(lanes, lane, draw, 0, melding)
        _note_draw(lanes, lane, after, lanes.outs[lane] & bit(draw) != 0)
        lanes.after[lane] = MORE_THAN_ANY_HAND


@kernel
def _note_draw(lanes: Record, lane: int, deadwood_after: int, is_out: bool) -> None:
    gain = max(lanes.deadwood[lane] - deadwood_after, 0) * is_out
    lanes.improving[lane] += gain > 0
    lanes.gain[lane] += gain
    lanes.finishing[lane] += is_out & (deadwood_after == 0)


@kernel
def count_at_distance(cards: int, card: int, distance: int) -> int:
    """Count those of `cards` that lie `distance` ranks from `card` in its suit."""
    return count_bits(cards & beside(bit(card), distance))


@kernel
def sets_with(card: int, cards: int) -> int:
    """Count the sets of three that `card` makes with `cards`."""
    others = count_same_rank(cards, card)
    return others * (others - 1) >> 1


@kernel
def runs_with(card: int, cards: int, melding: Melding) -> int:
    """Count the runs of three that `card` makes with `cards`."""
    with_it, without = cards | bit(card), cards & ~bit(card)
    return count_bits(run_starts(with_it, melding) & ~run_starts(without, melding))
