"""From a View alone, these kernels judge what each discard would leave, and what a card awaits."""

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK,
    JOKER,
    MELD_SIZE,
    bit,
    holds,
    same_rank,
)
from rummy_env.engine.match import seat_after
from rummy_env.families.packs.bags import Bag, copies, kinds_held, without_card
from rummy_env.families.packs.neighbours import completing_runs, neighbours_of
from rummy_env.families.packs.solver import ARRANGEMENT, MORE_THAN_ANY_HAND, new_arrangement
from rummy_env.jit import Hook, Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record

APPRAISE = Hook()
"""(view, bag, discards, arrangement): Find how far the seat would be from its aim with these cards,
as a cost. Discarding a loose card must save exactly its `terms.costs`.

It may pass some of the cards in `discards` to `solver.weigh_discards`, so that this one search
also finds their costs. Each of the others then gets a search of its own.
"""

appraise_discards = APPRAISE.call


@kernel
def appraise(view: Record, bag: Bag, best: Record) -> None:
    appraise_discards(view, bag, 0, best)


new_outlook = local_record(
    np.dtype(
        [
            ("whole", ARRANGEMENT),
            ("min_left", "i8"),
            ("in_hand", "i8"),  # for features: the cost without the up-card
            ("inferred", "i8"),  # the cards whose `left` comes from no search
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
    whole, cards, min_left = outlook.whole, cards & kinds_held(bag), MORE_THAN_ANY_HAND
    naturals = cards & DECK & ~wild_cards(view)
    appraise_discards(view, bag, cards, whole)
    outlook.inferred = naturals & whole.loose & ~whole.weighed
    for card in each_bit(whole.weighed):
        saved = whole.terms.costs.of[card] * (naturals >> card & 1)
        outlook.left[card] = left = whole.if_spared[card] - saved
        min_left = min(min_left, left)
    for card in each_bit(cards & ~whole.weighed):
        if holds(outlook.inferred, card):
            left = whole.cost - whole.terms.costs.of[card]
        else:
            left = cost_of(view, without_card(bag, card))
        outlook.left[card], min_left = left, min(min_left, left)
    outlook.min_left = min_left


@kernel
def _jokers_alone(view: Record) -> int:
    return bit(JOKER)


WILD_CARDS = Hook(_jokers_alone)
"""(view): Return the cards that are wild. The default is the joker."""

wild_cards = WILD_CARDS.call


@kernel
def _on_the_left(view: Record) -> int:
    return seat_after(view.public, view.seat)


NEXT_SEAT = Hook(_on_the_left)
"""(view): Return the seat that could take the discard. The default is the next one dealt in."""

next_seat = NEXT_SEAT.call


@kernel
def run_outs(card: int, partners: int, live: Bag, rules: Record) -> int:
    """Count the live cards that would make a run of three with a card and one of its partners."""
    return copies(live, completing_runs(neighbours_of(card, rules), partners))


@kernel
def set_outs(card: int, partners: Bag, live: Bag, rules: Record) -> int:
    """Count the live cards that would make a set with a card and `partners`, which include it."""
    rank = same_rank(card) if card != JOKER else 0
    held = copies(partners, rank) if rules.repeats else count_bits(partners.once & rank)
    outs = rank if rules.repeats or held >= MELD_SIZE else rank & ~partners.once
    return copies(live, outs) * (held >= MELD_SIZE - 1)
