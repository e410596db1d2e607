"""From a View alone, these kernels judge what the next draw may bring and a discard may feed."""

import numpy as np

from rummy_env.cards import BOARD_BITS, beside, bit, count_same_rank
from rummy_env.families.one_deck.discards import judge_discards, new_discards
from rummy_env.families.one_deck.melds import Melding, run_starts
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record

_IF_DISCARDED = np.dtype(
    [(name, "i2") for name in ("deadwood", "loose", "improving", "gain", "finishing")]
)

new_outlook = local_record(np.dtype([("without", _IF_DISCARDED, (BOARD_BITS,))]))


@kernel
def look_a_draw_ahead(cards: int, drawable: int, melding: Melding, outlook: Record) -> None:
    """Fill `outlook.without[card]` for each card, with what `judge_discards` finds."""
    discards = new_discards()
    judge_discards(cards, drawable, melding, 0, discards)
    for nth, card in enumerate(each_bit(cards)):
        option = outlook.without[card]
        option.deadwood, option.loose = discards.deadwood[nth], discards.loose[nth]
        option.improving, option.gain = discards.improving[nth], discards.gain[nth]
        option.finishing = discards.finishing[nth]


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
