"""Judgements that follow from a View: what the next draw may bring, and what a discard may feed."""

import numpy as np

from rummy_env.cards import BOARD_BITS, DECK, bit, count_same_rank, holds
from rummy_env.families.one_deck.melds import (
    Melding,
    best_discards,
    card_value,
    completers,
    loose_cards,
    run_cards,
    run_starts,
    set_cards,
    value_of,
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


@kernel
def look_a_draw_ahead(cards: int, drawable: int, melding: Melding, outlook: Record) -> None:
    """Fill `outlook.without[card]` for each card that could be discarded."""
    for card in each_bit(cards):
        option, kept = outlook.without[card], cards & ~bit(card)
        loose = loose_cards(kept, melding)
        option.deadwood, option.loose = value_of(loose, melding), count_bits(loose)
        option.outs = completers(kept, melding) & drawable
        option.improving = option.gain = option.finishing = 0
    for draw in each_bit(completers(cards, melding) & drawable):
        held = cards | bit(draw)
        least, best = best_discards(held, held, melding)
        # Doing without a card that no meld could use just saves its value, unless that card was
        # to be the next discard. This spares most calls to the solver.
        idle = held & ~(set_cards(held) | run_cards(held, melding) | melding.set_layoffs)
        if count_bits(best) == 1:
            idle &= ~best
        for card in each_bit(cards & idle):
            _note_draw(outlook.without[card], least - card_value(card, melding))
        for card in each_bit(cards & ~idle):
            if holds(outlook.without[card].outs, draw):
                after, _ = best_discards(held & ~bit(card), held & ~bit(card), melding)
                _note_draw(outlook.without[card], after)


@kernel
def _note_draw(option: Record, deadwood_after: int) -> None:
    option.improving += deadwood_after < option.deadwood
    option.gain += max(option.deadwood - deadwood_after, 0)
    option.finishing += deadwood_after == 0


@kernel
def count_at_distance(cards: int, card: int, distance: int) -> int:
    """How many of `cards` lie so many ranks from `card` in its suit."""
    return count_bits(cards & DECK & (bit(card) << distance | bit(card) >> distance))


@kernel
def sets_with(card: int, cards: int) -> int:
    """How many sets of three `card` makes with `cards`."""
    others = count_same_rank(cards, card)
    return others * (others - 1) // 2


@kernel
def runs_with(card: int, cards: int, melding: Melding) -> int:
    """How many runs of three `card` makes with `cards`."""
    with_it, without = cards | bit(card), cards & ~bit(card)
    return count_bits(run_starts(with_it, melding) & ~run_starts(without, melding))
