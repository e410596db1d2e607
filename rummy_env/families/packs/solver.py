"""This meld solver finds the cheapest arrangement of a hand with wild cards and duplicates.

The lowest card left either starts one of its groups or stays loose. A branch ends as soon as it
costs as much as the best arrangement so far.

One search can also weigh every discard, since to discard a card is to leave it loose for nothing.
A branch then goes on while it may still be the best for some discard.
"""

import numpy as np

from rummy_env.cards import BOARD_BITS, JOKER, MELD_SIZE, RANK_COUNT, bit
from rummy_env.families.packs.bags import COUNTS, Bag, copies, only, value_in, with_jokers
from rummy_env.families.packs.melds import (
    GROUP,
    MELD_RULES,
    NO_LIMIT,
    SHORT_SPAN,
    cards_in_group,
    list_groups,
    meldable,
    new_groups,
    without_group,
)
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import (
    clear_record,
    copy_record,
    each_bit,
    local_record,
    lowest_bit,
    shorts_above,
)

MAX_GROUPS = 36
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

_COSTS = np.dtype([("of", "i2", (BOARD_BITS,))], align=True)

ARRANGEMENT = np.dtype(
    [
        ("terms", _TERMS),
        ("cost", "i8"),
        ("loose", "i8"),  # the cards with a copy outside melds, the joker for any wild
        ("in_sets", "i8"),
        ("in_runs", "i8"),
        ("count", "i8"),
        ("weighed", "i8"),  # the natural cards that count in the next two
        ("if_loose", _COSTS),  # the minimum cost with a copy of that card loose
        ("if_discarded", _COSTS),  # the same, less the card's own cost
        ("groups", GROUP, (MAX_GROUPS,)),
        ("trial", GROUP, (MAX_GROUPS,)),  # the branch in progress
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
    best.loose = best.in_sets = best.in_runs = best.count = best.weighed = 0


@kernel
def weigh_discards(best: Record, cards: int) -> None:
    """Have the search find `best.if_discarded` for some natural cards. Call this after `start`."""
    best.weighed = cards
    if cards:
        for card in range(BOARD_BITS):
            best.if_loose.of[card] = best.if_discarded.of[card] = MORE_THAN_ANY_HAND


@kernel
def may_improve(best: Record, cost: int, loose: int, unplaced: int) -> bool:
    """Return whether a branch that has cost this much so far is worth following."""
    if cost < best.cost:
        return True
    if not best.weighed:
        return False
    hopeful = loose & shorts_above(best.if_loose, cost)
    return (hopeful | unplaced & shorts_above(best.if_discarded, cost)) & best.weighed != 0


@kernel
def _settle(best: Record, wilds: int, cost: int, loose: int, depth: int, first: int) -> None:
    """Finish a branch whose natural cards are placed. Spare wilds join the melds that have room."""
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
    if best.weighed:
        for card in each_bit(best.weighed & loose & shorts_above(best.if_loose, cost)):
            best.if_loose.of[card], best.if_discarded.of[card] = cost, cost - terms.costs.of[card]
    if cost < best.cost:
        best.cost, best.loose, best.count, best.in_sets, best.in_runs = cost, loose, depth, 0, 0
        for index in range(depth):
            group = best.trial[index]
            copy_record(best.groups[index], group)
            if group.is_run:
                best.in_runs |= cards_in_group(group)
            else:
                best.in_sets |= cards_in_group(group)


@kernel
def _drop_unmeldable(bag: Bag, cost: int, loose: int, terms: Record) -> tuple[Bag, int, int]:
    useless = bag.once & ~meldable(bag, terms.rules)
    return only(bag, ~useless), cost + value_in(only(bag, useless), terms.costs), loose | useless


@routine
def _search(best: Record, bag: Bag, cost: int, loose: int, depth: int, first: int) -> None:
    """Search recursively. Most branches end at once, so each is tested before the call."""
    terms, groups = best.terms, new_groups()
    # Splitting a run could strand a bare card, which a limit on wilds stops from being a wild.
    span = RANK_COUNT if terms.bare and terms.rules.most_wilds != NO_LIMIT else SHORT_SPAN
    while bag.once:
        card = lowest_bit(bag.once)
        list_groups(bag, card, terms.rules, span, groups)
        for index in range(groups.count):
            group = groups.all[index]
            if not cards_in_group(group) & ~terms.bare:
                if group.wilds:
                    continue
                group.room = 0
            if group.count > 1 or group.is_run:  # With two wilds, a run is as good as a set.
                terms.steps -= 1
                rest = without_group(bag, group, group.wilds)
                rest, then_cost, then_loose = _drop_unmeldable(rest, cost, loose, terms)
                if may_improve(best, then_cost, then_loose, rest.once):
                    copy_record(best.trial[depth], group)
                    _search(best, rest, then_cost, then_loose, depth + 1, first)
                    if not may_improve(best, cost, loose, bag.once):
                        return
                if terms.steps < 0 and best.cost < MORE_THAN_ANY_HAND:
                    return
        cost += copies(bag, bit(card)) * terms.costs.of[card]
        bag, cost, loose = _drop_unmeldable(only(bag, ~bit(card)), cost, loose | bit(card), terms)
        if not may_improve(best, cost, loose, bag.once):
            return
    _settle(best, bag.jokers, cost, loose, depth, first)


@routine
def improve(best: Record, bag: Bag, cost: int, loose: int, depth: int, first: int) -> None:
    """Arrange a bag after the `depth` groups in `best.trial`, of which `first` were given."""
    best.terms.steps -= 1
    bag, cost, loose = _drop_unmeldable(bag, cost, loose, best.terms)
    if may_improve(best, cost, loose, bag.once):
        _search(best, bag, cost, loose, depth, first)


@kernel
def with_wild_rank(bag: Bag, wild_cards: int, terms: Record) -> Bag:
    """Count all copies of some cards among the jokers."""
    terms.ranked_wilds = count = copies(bag, wild_cards)
    return with_jokers(only(bag, ~wild_cards), bag.jokers + count)
