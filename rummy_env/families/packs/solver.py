"""The meld solver for wild cards and duplicates: the arrangement that leaves the least.

The lowest card left either starts one of its groups or stays loose. A branch ends as soon as it
costs as much as the best arrangement so far.
"""

import numpy as np

from rummy_env.cards import JOKER, RANK_COUNT, bit
from rummy_env.families.packs.bags import COUNTS, Bag, copies, only, value_in
from rummy_env.families.packs.melds import (
    GROUP,
    MELD_RULES,
    MELD_SIZE,
    NO_LIMIT,
    SHORT_SPAN,
    cards_in_group,
    list_groups,
    meldable,
    new_groups,
    without_group,
)
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, local_record, lowest_bit

MOST_GROUPS = 36
MORE_THAN_ANY_HAND = 10_000
ENDLESS = 2**62

_TERMS = np.dtype(
    [
        ("bare", "i8"),  # naturals that make no meld by themselves, except a set with no wild
        ("steps", "i8"),  # when they run out, the search settles for the best so far
        ("costs", COUNTS),  # of a loose card
        ("rules", MELD_RULES),
        ("no_run", "i2"),  # the cost of making no run
        ("ranked_wilds", "i1"),  # how many of the wilds are not printed jokers
        ("ranked_cost", "i1"),  # of a loose one of those; never more than a joker's
        ("all_wild", "?"),  # wilds alone make a meld
    ],
    align=True,
)

ARRANGEMENT = np.dtype(
    [
        ("terms", _TERMS),
        ("cost", "i8"),
        ("loose", "i8"),  # the cards with a copy outside melds, the joker for any wild
        ("in_sets", "i8"),
        ("in_runs", "i8"),
        ("count", "i8"),
        ("groups", GROUP, (MOST_GROUPS,)),
        ("trial", GROUP, (MOST_GROUPS,)),  # the branch in progress
    ],
    align=True,
)

new_arrangement = local_record(ARRANGEMENT)


@kernel
def start(best: Record, play: Record, bound: int) -> None:
    """Set the hand's plain terms. Only an arrangement that costs less than `bound` will count."""
    clear_record(best.terms)
    copy_record(best.terms.rules, play.meld_rules)
    copy_record(best.terms.costs, play.values)
    best.terms.steps, best.cost = ENDLESS, bound
    best.loose = best.in_sets = best.in_runs = best.count = 0


@kernel
def _settle(best: Record, wilds: int, cost: int, loose: int, depth: int, first: int) -> None:
    """The naturals are placed; spare wilds join what melds have room."""
    terms, room = best.terms, 0
    has_run = terms.ranked_wilds > 0 and wilds >= MELD_SIZE  # One of them stands as itself.
    for index in range(first, depth):
        room += best.trial[index].room
        has_run |= best.trial[index].is_run
    if terms.all_wild and terms.rules.most_wilds >= MELD_SIZE:
        room += wilds // MELD_SIZE * terms.rules.most_wilds
    if wilds > room:
        ranked = min(wilds - room, terms.ranked_wilds)
        cost += ranked * terms.ranked_cost + (wilds - room - ranked) * terms.costs.of[JOKER]
        loose |= bit(JOKER)
    if not has_run:
        cost += terms.no_run
    if cost < best.cost:
        best.cost, best.loose, best.count, best.in_sets, best.in_runs = cost, loose, depth, 0, 0
        for index in range(depth):
            group = best.trial[index]
            copy_record(best.groups[index], group)
            if group.is_run:
                best.in_runs |= cards_in_group(group)
            else:
                best.in_sets |= cards_in_group(group)


@routine
def improve(best: Record, bag: Bag, cost: int, loose: int, depth: int, first: int) -> None:
    """Arrange a bag after the `depth` groups in `best.trial`, of which `first` were given."""
    terms, groups = best.terms, new_groups()
    terms.steps -= 1
    # Splitting a run could strand a bare card, which a limit on wilds stops from being a wild.
    span = RANK_COUNT if terms.bare and terms.rules.most_wilds != NO_LIMIT else SHORT_SPAN
    while True:
        useless = bag.once & ~meldable(bag, terms.rules)
        cost += value_in(only(bag, useless), terms.costs)
        bag, loose = only(bag, ~useless), loose | useless
        if cost >= best.cost:
            return
        if not bag.once:
            _settle(best, bag.jokers, cost, loose, depth, first)
            return
        card = lowest_bit(bag.once)
        list_groups(bag, card, terms.rules, span, groups)
        for index in range(groups.count):
            group = groups.all[index]
            if not cards_in_group(group) & ~terms.bare:
                if group.wilds:
                    continue
                group.room = 0
            if group.count > 1 or group.is_run:  # With two wilds, a run is as good as a set.
                copy_record(best.trial[depth], group)
                improve(best, without_group(bag, group, group.wilds), cost, loose, depth + 1, first)
                if cost >= best.cost or (terms.steps < 0 and best.cost < MORE_THAN_ANY_HAND):
                    return
        cost += copies(bag, bit(card)) * terms.costs.of[card]
        bag, loose = only(bag, ~bit(card)), loose | bit(card)


@kernel
def with_wild_rank(bag: Bag, wild_cards: int, terms: Record) -> Bag:
    """Count all copies of some cards among the jokers."""
    terms.ranked_wilds = count = copies(bag, wild_cards)
    tame = only(bag, ~wild_cards)
    return Bag(tame.once, tame.twice, tame.thrice, tame.fourfold, bag.jokers + count)
