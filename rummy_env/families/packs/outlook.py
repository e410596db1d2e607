"""Judgements that follow from a View: what each discard would leave, and what it may wait for."""

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK,
    JOKER,
    ONE_SUIT,
    SUIT_BITS,
    bit,
    holds,
    same_rank,
    suit_of,
)
from rummy_env.engine.match import seat_after
from rummy_env.families.packs.bags import Bag, copies, kinds_held, only, without_card
from rummy_env.families.packs.melds import cards_of, completers, row_of
from rummy_env.families.packs.solver import ARRANGEMENT, MORE_THAN_ANY_HAND, new_arrangement
from rummy_env.jit import Hook, Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit, local_record

APPRAISE = Hook()
"""(view, bag, arrangement): how far the seat would be from its aim with these cards, as a cost.

Shedding a loose card must save exactly its `terms.costs`.
"""

appraise = APPRAISE.call

new_outlook = local_record(
    np.dtype(
        [
            ("whole", ARRANGEMENT),
            ("least", "i8"),  # of `left`
            ("left", "i2", (BOARD_BITS,)),  # the cost if that card were discarded
        ],
        align=True,
    )
)


@routine
def cost_of(view: Record, bag: Bag) -> int:
    arrangement = new_arrangement()
    appraise(view, bag, arrangement)
    return arrangement.cost


@routine
def try_discards(view: Record, bag: Bag, cards: int, outlook: Record) -> None:
    """Fill `outlook.left` for some of the bag's cards."""
    whole, outlook.least = outlook.whole, MORE_THAN_ANY_HAND
    appraise(view, bag, whole)
    for card in each_bit(cards & kinds_held(bag)):
        if holds(whole.loose & DECK & ~wild_cards(view), card):
            outlook.left[card] = whole.cost - whole.terms.costs.of[card]
        else:
            outlook.left[card] = cost_of(view, without_card(bag, card))
        outlook.least = min(outlook.least, outlook.left[card])


@kernel
def _jokers_alone(view: Record) -> int:
    return bit(JOKER)


WILD_CARDS = Hook(_jokers_alone)
"""(view) -> the cards that are wild. Optional: by default, the joker."""

wild_cards = WILD_CARDS.call


@kernel
def _on_the_left(view: Record) -> int:
    return seat_after(view.public, view.seat)


NEXT_SEAT = Hook(_on_the_left)
"""(view) -> the seat that could take its discard. Optional: by default, the next one dealt in."""

next_seat = NEXT_SEAT.call


@kernel
def _in_own_suit(row: int, card: int, rules: Record) -> int:
    return cards_of(row & row_of(ONE_SUIT << SUIT_BITS * suit_of(card), rules))


@kernel
def run_outs(card: int, partners: int, live: Bag, rules: Record) -> int:
    """How many live cards would make a run of three with a card and one of its partners."""
    own, row = row_of(bit(card) & DECK, rules), row_of(partners, rules)
    above, below = own << 1 & row, own >> 1 & row
    outs = above << 1 | above >> 2 | below >> 1 | below << 2
    outs |= (own << 2 & row) >> 1 | (own >> 2 & row) << 1
    return copies(live, _in_own_suit(outs, card, rules))


@kernel
def set_outs(card: int, partners: Bag, live: Bag, rules: Record) -> int:
    """The same for a set. `partners` holds the card too."""
    rank = same_rank(card) if card != JOKER else 0
    return copies(live, completers(only(partners, rank), rules) & rank)


@kernel
def near(cards: int, card: int, distance: int, rules: Record) -> int:
    """Those of `cards` that lie so many places from `card` in its suit."""
    own = row_of(bit(card) & DECK, rules)
    return cards & _in_own_suit(own << distance | own >> distance, card, rules)
