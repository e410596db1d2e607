"""People see the solver's arrangement by name, with each wild card placed and runs in order."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    MELD_SIZE,
    NAMES,
    RANKS,
    SUIT_BITS,
    SUITS,
    along_suit,
    cards_less,
)
from rummy_env.families.packs.bags import COUNTS
from rummy_env.families.packs.view import parse_card
from rummy_env.jit import Array, Record


@dataclass
class PartialMeld:
    """In a partial meld the wild cards are not yet named: each is a gap, ""."""

    cards: list[str]
    kind: str
    """The kind is a run's suit or a set's rank, or "" for wild cards alone."""
    low: int | None = None
    """A run's first card has this place."""
    room: int = 0
    """The meld can take this many more wild cards."""

    def add_wild(self, rules: Record) -> None:
        """Add a gap, at a run's high end while that has room."""
        if self.low is None or self.low + len(self.cards) <= rules["highest"]:
            self.cards.append("")
        else:
            self.cards.insert(0, "")
            self.low -= 1


def counts_of(cards: Iterable[str]) -> Array:
    """Return the cards as one record of `COUNTS`."""
    counts = np.zeros(1, COUNTS)
    for card, copies in Counter(cards).items():
        counts["of"][0, parse_card(card)] = copies
    return counts


def partial_meld_of(group: Record, rules: Record) -> PartialMeld:
    naturals, is_run, card, low, high, count, wilds, room = group.tolist()
    suit, rank = divmod(card, SUIT_BITS)
    if is_run:
        run = [along_suit(SUIT_BITS * suit, place) for place in range(low, high + 1)]
        cards = [NAMES[card] if naturals >> card & 1 else "" for card in run]
        meld = PartialMeld(cards, SUITS[suit], low, room)
    else:
        copies = [at for at in range(BOARD_BITS) if naturals >> at & 1]
        cards = [RANKS[rank] + SUITS[at // SUIT_BITS] for at in copies]
        meld = PartialMeld(cards, RANKS[rank], None, room)
    while len(meld.cards) < count + wilds:
        meld.add_wild(rules)
    return meld


def partial_melds_in(best: Record, first: int = 0) -> list[PartialMeld]:
    groups = best["groups"][first : best["count"]]
    return [partial_meld_of(group, best["terms"]["rules"]) for group in groups]


def place_spare_wilds(partials: list[PartialMeld], wilds: int, terms: Record) -> None:
    """Give a gap to as many of the hand's wild cards as can have one."""
    rules = terms["rules"]
    spare = wilds - sum(meld.cards.count("") for meld in partials)
    max_wilds = int(rules["most_wilds"])
    while terms["all_wild"] and min(spare, max_wilds) >= MELD_SIZE:
        if spare <= sum(meld.room for meld in partials):
            break
        partials.append(PartialMeld([""] * MELD_SIZE, "", None, max_wilds - MELD_SIZE))
        spare -= MELD_SIZE
    places = rules["highest"] + 1 - rules["lowest"]
    for meld in sorted(partials, key=lambda meld: "" not in meld.cards):  # Keep pure melds pure.
        while spare and meld.room > 0 and (meld.low is None or len(meld.cards) < places):
            meld.add_wild(rules)
            meld.room, spare = meld.room - 1, spare - 1


def _can_follow(first: PartialMeld, second: PartialMeld, rules: Record) -> bool:
    whole = first.cards + second.cards
    if first.kind != second.kind or whole.count("") > rules["most_wilds"]:
        return False
    if first.low is None:
        return bool(rules["repeats"])
    return first.low + len(first.cards) == second.low and len(whole) <= rules["longest"]


def join_up(partials: list[PartialMeld], rules: Record) -> None:
    """Join melds in place, since the solver cuts long melds into short ones."""
    for first, second in permutations(partials, 2):
        if first.cards and second.cards and _can_follow(first, second, rules):
            first.cards, second.cards = first.cards + second.cards, []
            if first.low is None:
                first.cards.sort(key=lambda card: (not card, card))
            partials[:] = [meld for meld in partials if meld.cards]
            join_up(partials, rules)
            return


def cards_outside(partials: Iterable[PartialMeld], hand: Iterable[str]) -> list[str]:
    return cards_less(hand, (card for meld in partials for card in meld.cards))


def fill_gaps(
    partials: list[PartialMeld], hand: Iterable[str], wilds: Collection[str]
) -> tuple[list[list[str]], list[str]]:
    """Return the melds and the loose cards. Printed jokers never cost less, so they go first."""
    rest = cards_outside(partials, hand)
    spare = sorted((card for card in rest if card in wilds), key=lambda card: card == "Jk")
    melds = [[card or spare.pop() for card in meld.cards] for meld in partials]
    return melds, [card for card in rest if card not in wilds] + spare


def melds_and_loose(
    best: Record, hand: list[str], wilds: Collection[str]
) -> tuple[list[list[str]], list[str]]:
    """Return the melds, with runs before sets, and the loose cards."""
    partials = partial_melds_in(best)
    unplaced = sum(card in wilds for card in cards_outside(partials, hand))
    place_spare_wilds(partials, unplaced, best["terms"])
    join_up(partials, best["terms"]["rules"])
    partials.sort(key=lambda meld: (meld.low is None, RANKS.find(meld.kind)))
    return fill_gaps(partials, hand, wilds)
