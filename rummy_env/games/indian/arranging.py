"""People see an Indian hand arranged in the melds that its count is taken from."""

from collections.abc import Collection
from typing import NamedTuple

from rummy_env.cards import ACE, KING, MELD_SIZE, RANKS, bit, names_in
from rummy_env.core.view import View
from rummy_env.engine.records import blank_records
from rummy_env.families.packs import solver
from rummy_env.families.packs.arranging import (
    PartialMeld,
    cards_outside,
    counts_of,
    fill_gaps,
    partial_melds_in,
    place_spare_wilds,
)
from rummy_env.families.packs.bags import Bag, bag_of, value_in
from rummy_env.families.packs.melds import NO_LIMIT, SHORT_SPAN, cards_of
from rummy_env.games.indian.scoring import pure_starts, richest_pure, try_pure_sequences
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import each_bit

_NO_MELDS = solver.MORE_THAN_ANY_HAND


class IndianHand(NamedTuple):
    melds: list[list[str]]
    """The pure sequence comes first, then the other sequences, then the sets."""
    loose: list[str]
    has_pure_sequence: bool


@entry_point("display")
def _solve(views: Array, hands: Array, found: Array) -> tuple[int, int]:
    """Find the best melds with both sequences. Return the most valuable pure sequence, and the
    count that it would leave by itself."""
    play, bag, best = views[0].public.play, bag_of(hands[0]), found[0]
    solver.start(best, play, _NO_MELDS)
    best.terms.no_run = _NO_MELDS
    try_pure_sequences(play, bag, best)
    richest = richest_pure(play, bag)
    for size in range(SHORT_SPAN, MELD_SIZE - 1, -1):
        for start in each_bit(pure_starts(play, bag, size)):
            pure = cards_of((bit(size) - 1) << start)
            if value_in(Bag(pure, 0, 0, 0, 0), play.values) == richest:
                return pure, value_in(bag, play.values) - richest
    return 0, _NO_MELDS


def _pure(cards: int) -> PartialMeld:
    names = names_in(cards)
    if (names[0][0], names[-1][0]) == (RANKS[ACE], RANKS[KING]):
        names.append(names.pop(0))
    return PartialMeld(names, names[0][1], RANKS.index(names[0][0]))


def arrange_hand(view: View, hand: list[str], wilds: Collection[str]) -> IndianHand:
    found = blank_records(solver.ARRANGEMENT, 1)
    richest, left = _solve(view._records, counts_of(hand), found)
    best = found[0]
    if richest and view.setup.options["lone_pure_exempt"] and left < best["cost"]:
        return IndianHand(*fill_gaps([_pure(richest)], hand, wilds), True)
    if best["cost"] == _NO_MELDS:
        return IndianHand([], hand, richest != 0)
    pure, others = _pure(int(best["groups"][0]["naturals"])), partial_melds_in(best, first=1)
    if all(meld.low is None for meld in others):  # So one of three wild cards stands as itself.
        card = next(c for c in cards_outside([pure, *others], hand) if c in wilds and c != "Jk")
        others.append(PartialMeld([card], card[1], RANKS.index(card[0]), NO_LIMIT))
        while len(others[-1].cards) < MELD_SIZE:
            others[-1].add_wild(best["terms"]["rules"])
    unplaced = sum(card in wilds for card in cards_outside([pure, *others], hand))
    place_spare_wilds(others, unplaced, best["terms"])
    others.sort(key=lambda meld: (meld.low is None, "" in meld.cards))
    return IndianHand(*fill_gaps([pure, *others], hand, wilds), True)
