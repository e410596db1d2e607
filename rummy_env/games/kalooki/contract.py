"""A Jamaican contract decides which melds a seat may add, and whether it can lay down."""

import numpy as np

from rummy_env.cards import MELD_SIZE, ONE_SUIT, SUIT_BITS, bit, suit_of
from rummy_env.families.packs.bags import Bag, without
from rummy_env.families.packs.melds import cards_of, ranks_by_count, row_of
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.plays import LIST_MELDS, meld_lister
from rummy_env.games.kalooki.rules import FOUR, SHAPES, STARTS, TABLE, WINDOW
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import (
    count_bits,
    each_bit,
)

_LANE = 2**SUIT_BITS - 1
_WILD_PLACES = np.array(SHAPES.runs)

_add_melds = meld_lister(SHAPES)


@kernel
def _free_ranks_and_suits(table: Record) -> tuple[int, int]:
    """Return the ranks, and as a board the suits, in which the seat has no three or four yet."""
    ranks, suits = ONE_SUIT, -1
    for index in range(table.count):
        meld = table.melds[index]
        if meld.owner == table.seat and meld.is_run:
            suits &= ~(_LANE << SUIT_BITS * meld.suit)
        elif meld.owner == table.seat:
            ranks &= ~bit(meld.low)
    return ranks, suits


@kernel
def list_melds(table: Record, bag: Bag, cards: int, plays: Record) -> None:
    ranks, suits = _free_ranks_and_suits(table)
    has_sets = table.sets_due > 0 if table.is_opening else table.may_meld_sets
    has_runs = table.runs_due > 0 if table.is_opening else table.may_meld_runs
    _add_melds(table, bag, cards, ranks * has_sets, suits * has_runs, plays)


@routine
def _can_lay(bag: Bag, rules: Record, threes: int, fours: int, ranks: int, suits: int) -> bool:
    """Try the fours in the order of their suits. The threes then follow from a count."""
    pairs, whole = ranks_by_count(bag, True)
    jokers_left = bag.jokers - max(threes - count_bits(whole & ranks), 0)
    if count_bits(pairs & ranks) < threes or jokers_left < 0:
        return False
    row = row_of(bag.once, rules)
    for wild_places in _WILD_PLACES:
        if fours == 0 or count_bits(wild_places) > jokers_left:
            break
        starts = STARTS & suits
        for place in range(FOUR):
            starts &= row >> place | -(wild_places >> place & 1)
        for start in each_bit(starts):
            rest = without(bag, cards_of((WINDOW & ~wild_places) << start), count_bits(wild_places))
            later = suits & -bit(SUIT_BITS * suit_of(start) + SUIT_BITS - 1)
            if _can_lay(rest, rules, threes, fours - 1, ranks, later):
                return True
    return fours == 0


@kernel
def can_finish(table: Record, bag: Bag) -> bool:
    if not table.is_opening:
        return True
    ranks, suits = _free_ranks_and_suits(table)
    if table.spare < MELD_SIZE * table.sets_due + FOUR * table.runs_due:
        return False
    return _can_lay(bag, table.rules, table.sets_due, table.runs_due, ranks, suits)


LIST_MELDS.register(TABLE, list_melds)
turns.register_duties(TABLE, can_finish)
