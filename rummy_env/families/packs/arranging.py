"""The solver's arrangement of a hand, by name: each wild card in a place, and runs in order."""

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
class Draft:
    """A meld whose wild cards are not yet named: each is a gap, ""."""

    cards: list[str]
    kind: str
    """A run's suit, or a set's rank; "" for wild cards alone."""
    low: int | None = None
    """The place of a run's first card."""
    room: int = 0
    """For more wild cards."""

    def add_wild(self, rules: Record) -> None:
        """At a run's high end, as far as that goes."""
        if self.low is None or self.low + len(self.cards) <= rules["highest"]:
            self.cards.append("")
        else:
            self.cards.insert(0, "")
            self.low -= 1


def counts_of(cards: Iterable[str]) -> Array:
    """One record of `COUNTS`."""
    counts = np.zeros(1, COUNTS)
    for card, copies in Counter(cards).items():
        counts["of"][0, parse_card(card)] = copies
    return counts


def draft_of(group: Record, rules: Record) -> Draft:
    naturals, is_run, card, low, high, count, wilds, room = group.tolist()
    suit, rank = divmod(card, SUIT_BITS)
    if is_run:
        run = [along_suit(SUIT_BITS * suit, place) for place in range(low, high + 1)]
        cards = [NAMES[card] if naturals >> card & 1 else "" for card in run]
        draft = Draft(cards, SUITS[suit], low, room)
    else:
        copies = [at for at in range(BOARD_BITS) if naturals >> at & 1]
        cards = [RANKS[rank] + SUITS[at // SUIT_BITS] for at in copies]
        draft = Draft(cards, RANKS[rank], None, room)
    while len(draft.cards) < count + wilds:
        draft.add_wild(rules)
    return draft


def drafts_in(best: Record, first: int = 0) -> list[Draft]:
    groups = best["groups"][first : best["count"]]
    return [draft_of(group, best["terms"]["rules"]) for group in groups]


def place_spare_wilds(drafts: list[Draft], wilds: int, terms: Record) -> None:
    """Give a gap to as many of the hand's wild cards as can have one."""
    rules = terms["rules"]
    spare, most = wilds - sum(draft.cards.count("") for draft in drafts), int(rules["most_wilds"])
    while terms["all_wild"] and min(spare, most) >= MELD_SIZE:
        if spare <= sum(draft.room for draft in drafts):
            break
        drafts.append(Draft([""] * MELD_SIZE, "", None, most - MELD_SIZE))
        spare -= MELD_SIZE
    places = rules["highest"] + 1 - rules["lowest"]
    for draft in sorted(drafts, key=lambda draft: "" not in draft.cards):  # Pure melds stay so.
        while spare and draft.room > 0 and (draft.low is None or len(draft.cards) < places):
            draft.add_wild(rules)
            draft.room, spare = draft.room - 1, spare - 1


def _can_follow(first: Draft, second: Draft, rules: Record) -> bool:
    whole = first.cards + second.cards
    if first.kind != second.kind or whole.count("") > rules["most_wilds"]:
        return False
    if first.low is None:
        return bool(rules["repeats"])
    return first.low + len(first.cards) == second.low and len(whole) <= rules["longest"]


def join_up(drafts: list[Draft], rules: Record) -> None:
    """The solver cuts long melds into short ones."""
    for first, second in permutations(drafts, 2):
        if first.cards and second.cards and _can_follow(first, second, rules):
            first.cards, second.cards = first.cards + second.cards, []
            if first.low is None:
                first.cards.sort(key=lambda card: (not card, card))
            drafts[:] = [draft for draft in drafts if draft.cards]
            join_up(drafts, rules)
            return


def cards_outside(drafts: Iterable[Draft], hand: Iterable[str]) -> list[str]:
    return cards_less(hand, (card for draft in drafts for card in draft.cards))


def fill_gaps(
    drafts: list[Draft], hand: Iterable[str], wilds: Collection[str]
) -> tuple[list[list[str]], list[str]]:
    """The melds and the loose cards. Printed jokers, which never cost less, are used first."""
    rest = cards_outside(drafts, hand)
    spare = sorted((card for card in rest if card in wilds), key=lambda card: card == "Jk")
    melds = [[card or spare.pop() for card in draft.cards] for draft in drafts]
    return melds, [card for card in rest if card not in wilds] + spare


def melds_and_loose(
    best: Record, hand: list[str], wilds: Collection[str]
) -> tuple[list[list[str]], list[str]]:
    """Runs first, then sets."""
    drafts = drafts_in(best)
    unplaced = sum(card in wilds for card in cards_outside(drafts, hand))
    place_spare_wilds(drafts, unplaced, best["terms"])
    join_up(drafts, best["terms"]["rules"])
    drafts.sort(key=lambda draft: (draft.low is None, RANKS.find(draft.kind)))
    return fill_gaps(drafts, hand, wilds)
