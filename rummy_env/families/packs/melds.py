"""These kernels say what a meld may be, and list the melds that a card can start.

A row is a board that also has each ace at the place above its king, `HIGH_ACE`.
"""

from enum import IntEnum

import numpy as np

from rummy_env.cards import (
    ACE,
    ACES,
    DECK,
    HIGH_ACE,
    KING,
    MELD_SIZE,
    ONE_SUIT,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    TWOS,
    bit,
    in_suit,
    rank_of,
    suit_of,
)
from rummy_env.families.packs.bags import Bag, column_of, is_canonical, without, without_column
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, highest_bit, local_record, lowest_bit

PAST_THE_ACE = HIGH_ACE + 1
NO_LIMIT = 100

SHORT_SPAN = 2 * MELD_SIZE - 1
"""A longer meld splits into two, so searches need not try it."""


class Swap(IntEnum):
    """A natural card may replace a joker on the table in one of these ways."""

    NONE = 0
    TAKE = 1
    RELEASE = 2  # as TAKE in a run; a set of three needs two cards
    MOVE = 3  # only in a run, where the joker moves to an end


MELD_RULES = np.dtype(
    [
        ("lowest", "i1"),  # the places that a run may cover
        ("highest", "i1"),  # PAST_THE_ACE lets runs go round
        ("longest", "i1"),
        ("most_wilds", "i1"),
        ("repeats", "?"),  # sets may repeat a suit, and have no largest size
        ("wilds_apart", "?"),
        ("low_end_waits", "?"),  # until the high end is an ace
        ("swap", "i1"),
    ],
    align=True,
)

new_meld_rules = local_record(MELD_RULES)
"""No write to an observation can change a copy of the rules, so a loop reads it only once."""

GROUP = np.dtype(
    [
        ("naturals", "i8"),  # a run's board, or a set's column
        ("is_run", "?"),
        ("card", "i1"),  # one of them
        ("low", "i1"),  # the places of a run's outer naturals
        ("high", "i1"),
        ("count", "i1"),
        ("wilds", "i1"),  # the fewest that make it a meld
        ("room", "i1"),  # for more wilds
    ],
    align=True,
)
"""A group is the natural cards of a meld."""

# Enough for any span in a hand of 14, and for SHORT_SPAN in any hand.
new_groups = local_record(np.dtype([("count", "i8"), ("all", GROUP, (1024,))], align=True))


@kernel
def set_plain_melds(rules: Record, lowest: int, highest: int) -> None:
    rules.lowest, rules.highest = lowest, highest
    rules.longest, rules.most_wilds = RANK_COUNT, NO_LIMIT


@kernel
def row_of(cards: int, rules: Record) -> int:
    above_kings = 0 if rules.highest <= KING else ACES if rules.highest == HIGH_ACE else ACES | TWOS
    return cards & ~(ACES * rules.lowest) | (cards & above_kings) << RANK_COUNT


@kernel
def cards_of(row: int) -> int:
    return row & DECK | row >> RANK_COUNT & (ACES | TWOS)


@kernel
def card_in(suit: int, place: int) -> int:
    return SUIT_BITS * suit + (place + RANK_COUNT) % RANK_COUNT


@kernel
def ranks_by_count(bag: Bag, repeats: bool) -> tuple[int, int]:
    """Return the ranks with two cards towards a set, and those with three."""
    one, two, three = bag.once, bag.twice * repeats, bag.thrice * repeats
    for shift in (2 * SUIT_BITS, SUIT_BITS):  # Add the suits up in pairs, and then the pairs.
        three |= three >> shift | two & one >> shift | one & two >> shift
        two |= two >> shift | one & one >> shift
        one |= one >> shift
    return two & ONE_SUIT, three & ONE_SUIT


@kernel
def run_completers(cards: int, rules: Record) -> int:
    row = row_of(cards, rules)
    in_runs = row << 1 & row << 2 | row << 1 & row >> 1 | row >> 1 & row >> 2
    return cards_of(in_runs & row_of(DECK, rules))


@kernel
def set_completers(bag: Bag, rules: Record) -> int:
    pairs, threes = ranks_by_count(bag, rules.repeats)
    return ACES * pairs if rules.repeats else ACES * pairs & ~bag.once | ACES * threes


@kernel
def completers(bag: Bag, rules: Record) -> int:
    """Return the cards that would make a meld of three with two natural cards of a bag."""
    return run_completers(bag.once, rules) | set_completers(bag, rules)


@kernel
def meldable(bag: Bag, rules: Record) -> int:
    """Return all the natural cards that are in some meld, and perhaps a few more."""
    wilds = min(bag.jokers, rules.most_wilds)
    if wilds >= MELD_SIZE - 1:
        return bag.once
    row = row_of(bag.once, rules)
    pairs, threes = ranks_by_count(bag, rules.repeats)
    if wilds:
        in_runs = cards_of(row & (row << 1 | row << 2 | row >> 1 | row >> 2))
        return bag.once & (in_runs | ACES * pairs)
    starts = row & row >> 1 & row >> 2
    return bag.once & (cards_of(starts | starts << 1 | starts << 2) | ACES * threes)


@kernel
def group_starters(bag: Bag, rules: Record) -> int:
    """Return all the cards that are the lowest of some group, and perhaps a few more."""
    wilds, cards = min(bag.jokers, rules.most_wilds), bag.once
    if wilds >= MELD_SIZE - 1:
        return cards
    in_runs = cards >> 1 | cards >> 2 if wilds else cards >> 1 & cards >> 2
    in_sets = cards >> SUIT_BITS | cards >> 2 * SUIT_BITS | cards >> 3 * SUIT_BITS
    return cards & (in_runs | in_sets | bag.twice * rules.repeats | ACES)


@kernel
def without_group(bag: Bag, group: Record, wilds: int) -> Bag:
    if group.is_run:
        return without(bag, group.naturals, wilds)
    return without_column(bag, rank_of(group.card), group.naturals, wilds)


@kernel
def cards_in_group(group: Record) -> int:
    return group.naturals if group.is_run else (group.naturals & ACES) << rank_of(group.card)


@kernel
def span_for(bare: int, rules: Record) -> int:
    """Return the longest run that a search must try, if the `bare` cards make no meld alone."""
    # Splitting a run could strand a bare card, which a limit on wilds stops from being a wild.
    return RANK_COUNT if bare and rules.most_wilds != NO_LIMIT else SHORT_SPAN


@kernel
def admit(group: Record, bare: int) -> bool:
    """Return whether a search needs a group. One of `bare` cards alone loses its room for wilds."""
    if bare and not cards_in_group(group) & ~bare:
        if group.wilds:
            return False
        group.room = 0
    return (group.count > 1) | group.is_run  # With two wilds, a run is as good as a set.


@kernel
def _add_runs(
    groups: Record, card: int, place: int, others: int, rules: Record, max_wilds: int
) -> None:
    chosen = others
    while True:
        places = chosen | bit(place)
        low, high, count = lowest_bit(places), highest_bit(places), count_bits(places)
        size = max(high - low + 1, MELD_SIZE)
        if size - count <= max_wilds:
            group = groups.all[groups.count]
            group.naturals = cards_of(places) << SUIT_BITS * suit_of(card)
            group.is_run, group.card, group.low, group.high = True, card, low, high
            group.count, group.wilds = count, size - count
            group.room = min(rules.most_wilds - group.wilds, rules.longest - size)
            groups.count += 1
        if not chosen:
            return
        chosen = (chosen - 1) & others


@kernel
def list_groups(bag: Bag, card: int, rules: Record, span: int, groups: Record) -> None:
    """Add the groups of up to `span` cards that hold the bag's lowest card, larger ones early."""
    rank, ranks = rank_of(card), in_suit(bag.once, suit_of(card))
    max_wilds = min(bag.jokers, rules.most_wilds)
    if rank >= rules.lowest:
        _add_runs(groups, card, rank, ranks & (bit(span) - 2) << rank, rules, max_wilds)
    if rank == ACE and rules.highest >= HIGH_ACE:
        _add_runs(groups, card, HIGH_ACE, ranks & -bit(HIGH_ACE + 1 - span), rules, max_wilds)
    own = bit(SUIT_BITS * suit_of(card))
    chosen = others = column_of(bag, rank) & (~own if rules.repeats else ACES & ~own)
    while True:
        count = count_bits(chosen) + 1
        if MELD_SIZE - max_wilds <= count <= SHORT_SPAN and is_canonical(chosen | own):
            group = groups.all[groups.count]
            group.naturals, group.is_run, group.card = chosen | own, False, card
            group.count, group.wilds = count, max(MELD_SIZE - count, 0)
            places = NO_LIMIT if rules.repeats else SUIT_COUNT - count
            group.room = min(rules.most_wilds, places) - group.wilds
            groups.count += 1
        if not chosen:
            return
        chosen = (chosen - 1) & others
