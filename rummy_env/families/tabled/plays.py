"""This module numbers the table's actions, and lists the plays that cards allow, duties aside."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rummy_env.cards import (
    ACES,
    DECK,
    DECK_SIZE,
    MELD_SIZE,
    NO_CARD,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    bit,
    holds,
    index_of,
    rank_of,
    ranks_in,
    suit_of,
)
from rummy_env.families.packs.bags import Bag, column_of
from rummy_env.families.packs.melds import Swap, card_in, cards_of, ranks_by_count, row_of
from rummy_env.families.packs.piles import FIRST_OWN_ACTION
from rummy_env.families.tabled.table import (
    PLAY,
    PlayKind,
    end_for_moved_joker,
    has_place,
    is_wild_beside,
    place_at,
)
from rummy_env.jit import Hook, Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, count_bits, each_bit, local_record

MAX_PLACES = 18
"""A run that takes a card holds one of its 8 neighbours or of 10 jokers. Sets offer no more."""

# A longer meld is a shortest one and lay-offs. A card that fits several places is then CHOSEN one.
ON_SET = FIRST_OWN_ACTION  # by the card; a swap too
ON_RUN = ON_SET + DECK_SIZE
JOKER_ON_SET = ON_RUN + DECK_SIZE  # by rank
JOKER_ON_RUN = JOKER_ON_SET + RANK_COUNT  # by the card that it stands for
CHOOSE = JOKER_ON_RUN + DECK_SIZE
MELD_RUN = CHOOSE + MAX_PLACES  # by shape, suit and first place

new_plays = local_record(np.dtype([("count", "i8"), ("all", PLAY, (1200,))], align=True))

LIST_MELDS = Hook()
"""(table, bag, cards, plays): Add the new melds, or at least those with one of `cards`."""

list_melds = LIST_MELDS.call


@dataclass(frozen=True)
class Shapes:
    """Shapes describe the shortest melds of a game."""

    run_size: int
    run_starts: int
    """A run may start from this many places."""
    runs: tuple[int, ...]
    """Each entry has a bit for each wild place of a run."""
    sets: tuple[int, ...]
    """Each entry is a column of natural cards, which jokers bring up to three."""

    @property
    def first_set(self) -> int:
        """Return the first action that melds a set. Sets follow the runs, by shape and rank."""
        return MELD_RUN + len(self.runs) * SUIT_COUNT * self.run_starts

    @property
    def end(self) -> int:
        return self.first_set + len(self.sets) * RANK_COUNT


@kernel
def _add(plays: Record, kind: int, meld: int, card: int, naturals: int, action: int) -> Record:
    play = plays.all[plays.count]
    play.kind, play.meld, play.card, play.naturals, play.action = kind, meld, card, naturals, action
    play.wilds, play.detail = not naturals, 0
    plays.count += 1
    return play


def meld_lister(shapes: Shapes) -> Callable[[Record, Bag, int, int, int, Record], None]:
    size, first_set, starts_per_suit = shapes.run_size, shapes.first_set, shapes.run_starts
    runs, sets = np.array(shapes.runs), np.array(shapes.sets)

    @routine
    def add_melds(
        table: Record, bag: Bag, cards: int, ranks: int, suits: int, plays: Record
    ) -> None:
        """Add runs over one of `cards` and within the board `suits`, and sets of one of `ranks`."""
        rules, max_wilds = table.rules, min(bag.jokers, table.rules.most_wilds)
        row, over, starts = row_of(bag.once, rules), 0, row_of(DECK, rules) & suits
        for place in range(size):
            over |= row_of(cards, rules) >> place
            starts &= row_of(DECK, rules) >> place
        for number in range(len(runs) if table.spare >= size else 0):
            wild_places = runs[number]
            if count_bits(wild_places) > max_wilds:
                break
            found = starts & over
            for place in range(size):
                found &= row >> place | -(wild_places >> place & 1)
            for card in each_bit(found):
                block = (number * SUIT_COUNT + suit_of(card)) * starts_per_suit
                naturals = cards_of(((bit(size) - 1) & ~wild_places) << card)
                play = _add(plays, PlayKind.RUN, table.count, card, naturals, MELD_RUN + block)
                play.action += rank_of(card)
                play.wilds, play.detail = count_bits(wild_places), wild_places
        pairs, threes = ranks_by_count(bag, rules.repeats)
        ranks &= ranks_in(bag.once) if max_wilds > 1 else pairs if max_wilds else threes
        for rank in each_bit(ranks if table.spare >= MELD_SIZE else 0):
            column = column_of(bag, rank)
            for number in range(len(sets)):
                wilds = MELD_SIZE - count_bits(sets[number])
                if wilds > max_wilds:
                    break
                if not sets[number] & ~column:
                    action = first_set + number * RANK_COUNT + rank
                    _add(plays, PlayKind.SET, table.count, rank, sets[number], action).wilds = wilds

    return add_melds


@kernel
def _in_column(card: int) -> int:
    return bit(SUIT_BITS * suit_of(card))


@kernel
def _add_on_run(table: Record, index: int, kind: int, bag: Bag, plays: Record) -> None:
    meld, rules = table.melds[index], table.rules
    if has_place(meld, kind, rules):
        card = card_in(meld.suit, place_at(meld, kind))
        if holds(bag.once, card):
            _add(plays, kind, index, card, _in_column(card), ON_RUN + index_of(card))
        is_crowded = rules.wilds_apart and is_wild_beside(meld.wild_places, meld.size, kind)
        if bag.jokers and meld.wilds < rules.most_wilds and not is_crowded:
            _add(plays, kind, index, card, 0, JOKER_ON_RUN + index_of(card))


@kernel
def _fitting_suits(meld: Record, bag: Bag, rules: Record) -> int:
    """Return, as a column, the suits of the bag's cards that fit a set."""
    column = bag.once >> meld.low & ACES
    for suit in range(SUIT_COUNT):
        if meld.suits[suit] and not rules.repeats:
            column &= ~bit(SUIT_BITS * suit)
    return column


@routine
def list_layoffs(table: Record, bag: Bag, plays: Record) -> None:
    rules = table.rules
    if not table.may_lay_off or table.spare < 1:
        return
    for index in range(table.first_new if table.is_opening else 0, table.count):
        meld = table.melds[index]
        if meld.is_run:
            _add_on_run(table, index, PlayKind.HIGH, bag, plays)
            _add_on_run(table, index, PlayKind.LOW, bag, plays)
        elif rules.repeats or meld.size < SUIT_COUNT:
            for ace in each_bit(_fitting_suits(meld, bag, rules)):
                card = ace + meld.low
                _add(plays, PlayKind.ON_SET, index, card, bit(ace), ON_SET + index_of(card))
            if bag.jokers and meld.wilds < rules.most_wilds:
                _add(plays, PlayKind.ON_SET, index, meld.low, 0, JOKER_ON_SET + meld.low)


@kernel
def _add_set_swaps(table: Record, index: int, bag: Bag, plays: Record) -> None:
    meld, swap = table.melds[index], table.rules.swap
    suits = _fitting_suits(meld, bag, table.rules)
    lacks_one_suit = meld.size == SUIT_COUNT and meld.wilds == 1
    for ace in each_bit(suits):
        card = ace + meld.low
        if swap == Swap.TAKE or (table.opens_full_sets and lacks_one_suit):
            _add(plays, PlayKind.SWAP_IN_SET, index, card, bit(ace), ON_SET + index_of(card))
        elif swap == Swap.RELEASE and meld.size == MELD_SIZE and table.spare >= 1:
            for other in each_bit(suits & -bit(ace + 1)):  # A pair goes by its first suit.
                pair = bit(ace) | bit(other)
                _add(plays, PlayKind.SWAP_IN_SET, index, card, pair, ON_SET + index_of(card))


@routine
def list_swaps(table: Record, bag: Bag, plays: Record) -> None:
    rules = table.rules
    for index in range(0 if table.is_opening or rules.swap == Swap.NONE else table.count):
        meld = table.melds[index]
        if meld.wilds and not meld.is_run:
            _add_set_swaps(table, index, bag, plays)
        for place in each_bit(meld.wild_places):
            card = card_in(meld.suit, meld.low + place)
            if holds(bag.once, card) and (
                rules.swap != Swap.MOVE or end_for_moved_joker(meld, place, rules) != NO_CARD
            ):
                action = ON_RUN + index_of(card)
                swap = _add(plays, PlayKind.SWAP_IN_RUN, index, card, _in_column(card), action)
                swap.detail = place


@routine
def list_plays(table: Record, bag: Bag, cards: int, plays: Record) -> None:
    """List all plays. New melds that do not cover one of `cards` may be left out."""
    plays.count = 0
    list_melds(table, bag, cards, plays)
    list_layoffs(table, bag, plays)
    list_swaps(table, bag, plays)


@routine
def list_places(table: Record, action: int, plays: Record) -> None:
    """List the plays that an action could mean. They follow from the table, and leak nothing."""
    everything, count = Bag(DECK, DECK, DECK, DECK, MELD_SIZE), 0
    plays.count = 0
    if action < CHOOSE:
        list_layoffs(table, everything, plays)
        list_swaps(table, everything, plays)
    for index in range(plays.count):
        if plays.all[index].action == action:
            copy_record(plays.all[count], plays.all[index])
            count += 1
    plays.count = count
