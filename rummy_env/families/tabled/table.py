"""A table holds the melds and the duties of the turn in progress. A play changes both."""

from enum import IntEnum
from typing import Any

import numpy as np

from rummy_env.cards import (
    ACE,
    ACES,
    HIGH_ACE,
    JOKER,
    NO_CARD,
    RANK_COUNT,
    SUIT_COUNT,
    TEN,
    holds,
    rank_of,
    suit_of,
)
from rummy_env.engine import fields
from rummy_env.families.packs.bags import Bag, without, without_column
from rummy_env.families.packs.melds import MELD_RULES, PAST_THE_ACE, Swap
from rummy_env.jit import Record, kernel, owned_by, routine
from rummy_env.jit.intrinsics import clear_record, count_bits, each_bit

ACE_WORTH = 11

MELD = np.dtype(
    [
        ("wild_places", "i2"),  # of a run, a bit for each, from its low end
        ("is_run", "?"),
        ("suit", "i1"),  # of a run
        ("low", "i1"),  # a run's lowest place, or a set's rank
        ("size", "i1"),
        ("wilds", "i1"),
        fields.seat("owner"),
        ("suits", "i1", (SUIT_COUNT,)),  # a set's natural cards
    ],
    align=True,
)


class PlayKind(IntEnum):
    RUN = 0
    SET = 1
    ON_SET = 2
    HIGH = 3
    LOW = 4
    SWAP_IN_SET = 5
    SWAP_IN_RUN = 6


PLAY = np.dtype(
    [
        ("naturals", "i8"),  # from the hand: a board for a new run, else a column of `card`'s rank
        ("action", "i2"),
        ("kind", "i1"),
        ("card", "i1"),  # a new run's first; else the card laid, or that the joker stands for
        ("wilds", "i1"),  # jokers from the hand
        ("meld", "i1"),
        ("detail", "i1"),  # a new run's wild places, or a swapped joker's place from the low end
    ],
    align=True,
)
"""A play is one step: a shortest meld, one lay-off, or one swap."""


def table_dtype(owner: str, max_melds: int) -> np.dtype[Any]:
    """Return the record of a table. `owner` is the name of the calling module."""
    return np.dtype(
        [
            ("melds", MELD, (max_melds,)),
            fields.fixed(("rules", MELD_RULES)),
            ("points_due", "i2"),  # these four are what an opening still needs
            ("sets_due", "i1"),
            ("runs_due", "i1"),
            ("needs_pure_run", "?"),
            ("is_opening", "?"),  # only this turn's melds may be touched
            ("may_lay_off", "?"),
            ("may_meld_sets", "?"),
            ("may_meld_runs", "?"),
            fields.fixed(("keeps_jokers", "?")),  # a swapped joker need not be tabled
            fields.fixed(("opens_full_sets", "?")),  # a set's last natural card releases its joker
            fields.card("owed"),  # a card that must be tabled this turn
            ("owed_in_new", "?"),  # and in one of this turn's melds
            ("jokers_owed", "i1"),
            ("spare", "i1"),  # how many more cards may leave the hand
            fields.seat("seat"),
            ("first_new", "i1"),  # the first of this turn's melds
            ("count", "i1"),
            owned_by(owner),
        ],
        align=True,
    )


TABLE = table_dtype(__name__, 36)
"""It has room for two decks, and for five hands of 13."""


@kernel
def start_turn(table: Record, seat: int, spare: int) -> None:
    """Begin a turn in which every kind of play is allowed and nothing is owed."""
    table.seat, table.spare, table.first_new, table.owed = seat, spare, table.count, NO_CARD
    table.points_due = table.sets_due = table.runs_due = table.jokers_owed = 0
    table.is_opening = table.needs_pure_run = table.owed_in_new = False
    table.may_lay_off = table.may_meld_sets = table.may_meld_runs = True


@kernel
def owes_cards(table: Record) -> bool:
    return table.owed != NO_CARD or table.jokers_owed > 0


@kernel
def may_discard(table: Record) -> bool:
    return not owes_cards(table) and not (table.is_opening and table.count > table.first_new)


@kernel
def place_at(meld: Record, kind: int) -> int:
    """Return the place just beyond the HIGH or the LOW end of a run."""
    return meld.low + meld.size if kind == PlayKind.HIGH else meld.low - 1


@kernel
def has_place(meld: Record, kind: int, rules: Record) -> bool:
    place = place_at(meld, kind)
    if meld.size >= rules.longest:
        return False
    if kind == PlayKind.LOW and rules.low_end_waits and place_at(meld, PlayKind.HIGH) <= HIGH_ACE:
        return False
    return rules.highest == PAST_THE_ACE or rules.lowest <= place <= rules.highest


@kernel
def is_wild_beside(wild_places: int, size: int, kind: int) -> bool:
    return holds(wild_places, size - 1 if kind == PlayKind.HIGH else 0)


@kernel
def end_for_moved_joker(meld: Record, place: int, rules: Record) -> int:
    """Return the end, HIGH or LOW, to which a replaced joker moves, or NO_CARD if it has none."""
    others = meld.wild_places & ~(1 << place)
    for end in (PlayKind.HIGH.value, PlayKind.LOW.value):
        if has_place(meld, end, rules) and not is_wild_beside(others, meld.size, end):
            return end
    return NO_CARD


@kernel
def worth_in_run(place: int) -> int:
    """Return what the card at a place in a run counts towards an opening."""
    return ACE_WORTH if place == HIGH_ACE else min(place, TEN) + 1


@kernel
def worth_in_set(rank: int) -> int:
    return worth_in_run(HIGH_ACE if rank == ACE else rank)


@kernel
def lacks_pure_run(table: Record) -> bool:
    for index in range(table.first_new, table.count):
        if table.melds[index].is_run and not table.melds[index].wilds:
            return False
    return table.needs_pure_run


@kernel
def cards_played(play: Record) -> int:
    """Return the different natural cards that a play takes from the hand."""
    if play.kind == PlayKind.RUN:
        return play.naturals
    return (play.naturals & ACES) << rank_of(play.card)


@kernel
def spot_of(play: Record) -> int:
    """Return a lay-off's rank in searches. Lay-offs at different spots can be made in any order."""
    return 2 * play.meld + (play.kind == PlayKind.LOW)


@kernel
def frees_joker(play: Record, rules: Record) -> bool:
    return play.kind >= PlayKind.SWAP_IN_SET and rules.swap != Swap.MOVE


@kernel
def hand_after(bag: Bag, play: Record, rules: Record) -> Bag:
    jokers = play.wilds - frees_joker(play, rules)
    if play.kind == PlayKind.RUN:
        return without(bag, play.naturals, jokers)
    return without_column(bag, rank_of(play.card), play.naturals, jokers)


@kernel
def _extend(meld: Record, kind: int, wilds: int) -> None:
    if kind == PlayKind.HIGH:
        meld.wild_places |= wilds << meld.size
    else:
        meld.low = (meld.low + RANK_COUNT - 1) % RANK_COUNT
        meld.wild_places = meld.wild_places << 1 | wilds
    meld.size += 1
    meld.wilds += wilds


@kernel
def _change_meld(meld: Record, play: Record, rules: Record) -> int:
    """Apply a play to its meld, and return what its cards add to an opening."""
    kind, size, worth = play.kind, count_bits(play.naturals) + play.wilds, 0
    if kind == PlayKind.RUN:
        meld.is_run, meld.suit, meld.low = True, suit_of(play.card), rank_of(play.card)
        meld.size, meld.wilds, meld.wild_places = size, play.wilds, play.detail
        for place in range(meld.low, meld.low + size):
            worth += worth_in_run(place)
    elif kind == PlayKind.SWAP_IN_RUN:
        end = end_for_moved_joker(meld, play.detail, rules)
        meld.wild_places &= ~(1 << play.detail)
        meld.wilds -= 1
        if rules.swap == Swap.MOVE:
            _extend(meld, end, 1)
    elif meld.is_run:
        worth = worth_in_run(place_at(meld, kind))
        _extend(meld, kind, play.wilds)
    else:
        meld.low, worth = rank_of(play.card), size * worth_in_set(rank_of(play.card))
        meld.size += size - frees_joker(play, rules)
        meld.wilds += play.wilds - frees_joker(play, rules)
        for copy in each_bit(play.naturals):
            meld.suits[suit_of(copy)] += 1
    return worth


@kernel
def pays_what_is_owed(table: Record, play: Record) -> bool:
    if table.owed == NO_CARD or (table.owed_in_new and play.meld < table.first_new):
        return False
    if table.owed == JOKER:
        return play.wilds > 0
    is_mere_swap = play.kind >= PlayKind.SWAP_IN_SET and table.rules.swap == Swap.TAKE
    return holds(cards_played(play), table.owed) and not is_mere_swap


@routine
def make_play(table: Record, play: Record) -> None:
    meld, wilds, freed = table.melds[play.meld], play.wilds, frees_joker(play, table.rules)
    if play.meld == table.count:
        clear_record(meld)
        meld.owner = table.seat
        table.count += 1
        table.may_lay_off = True
        table.runs_due -= play.kind == PlayKind.RUN and table.runs_due > 0
        table.sets_due -= play.kind == PlayKind.SET and table.sets_due > 0
    table.points_due = max(table.points_due - _change_meld(meld, play, table.rules), 0)
    table.spare -= count_bits(play.naturals) + wilds - freed
    if pays_what_is_owed(table, play):
        wilds -= table.owed == JOKER
        table.owed, table.owed_in_new = NO_CARD, False
    table.jokers_owed = max(table.jokers_owed - wilds, 0) + (freed and not table.keeps_jokers)
    if table.is_opening and not (table.points_due or table.sets_due or table.runs_due):
        table.is_opening = table.owed_in_new or lacks_pure_run(table)
