"""A hand's groups are listed once, so that a search can keep those still open to it as bits."""

import numpy as np

from rummy_env.cards import ACES, BOARD_BITS, NO_CARD, SUIT_COUNT, bit, holds, rank_of
from rummy_env.families.packs.bags import MAX_DECKS, Bag, only
from rummy_env.families.packs.melds import (
    GROUP,
    admit,
    cards_in_group,
    group_starters,
    list_groups,
    meldable,
    new_groups,
    new_meld_rules,
    span_for,
)
from rummy_env.families.packs.piles import MAX_JOKERS
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit

MAX_CHOICES = BOARD_BITS - 1
_MAX_WILDS = MAX_JOKERS + SUIT_COUNT * MAX_DECKS

_CHOICE = np.dtype(
    [
        ("group", GROUP),
        ("cards", "i8"),
        ("twins", "i8"),  # the cards of which it takes two copies
        ("then", "i8"),  # the choices that may follow it
        ("value", "i8"),  # what its natural cards would cost if they were loose
    ],
    align=True,
)

_INDEX = np.dtype(
    [
        ("cards", "i8"),  # in any choice
        ("pure_runs", "i8"),  # the runs that need no wild
        ("skipped", "i8"),  # the choices that later searches need not try
        ("with_card", "i8", (BOARD_BITS,)),
        ("affordable", "i8", (_MAX_WILDS + 1,)),  # by the number of wilds at hand
    ]
)

CHOICES = np.dtype([("index", _INDEX), ("all", _CHOICE, (MAX_CHOICES,))], align=True)
"""The choices are in the order in which the solver tries groups. The index has a bit for each."""


@kernel
def _link(choices: Record, count: int, bag: Bag, costs: Record) -> None:
    """Index the choices, and find their values and the later choices that each rules out."""
    index = choices.index
    for number in range(count - 1, -1, -1):
        choice, value, rivals = choices.all[number], 0, 0
        group = choice.group
        choice.cards = cards = cards_in_group(group)
        for card in each_bit(cards):
            value += costs.of[card]
            index.with_card[card] |= bit(number)
            rivals |= 0 if holds(bag.twice, card) else index.with_card[card]
        choice.twins = 0 if group.is_run else (group.naturals >> 1 & ACES) << rank_of(group.card)
        for card in each_bit(choice.twins):
            value += costs.of[card]
        choice.value, choice.then = value, choice.then & ~rivals
        index.affordable[group.wilds] |= bit(number)
        index.pure_runs |= (group.is_run & (group.wilds == 0)) << number
    for wilds in range(bag.jokers):
        index.affordable[wilds + 1] |= index.affordable[wilds]


@routine
def list_choices(bag: Bag, terms: Record, choices: Record) -> bool:
    """List the groups of a bag. Return False if they are too many, or may hold a card thrice."""
    groups, rules = new_groups(), new_meld_rules()
    copy_record(rules, terms.rules)
    bag, span = only(bag, meldable(bag, rules)), span_for(terms.bare, rules)
    if bag.thrice:
        return False
    groups.count = count = first = 0
    for card in each_bit(group_starters(bag, rules)):
        list_groups(only(bag, -bit(card)), card, rules, span, groups)
        if groups.count > 2 * MAX_CHOICES:
            return False
    card = NO_CARD
    for number in range(groups.count):
        if count == MAX_CHOICES:
            return False
        group, choice = groups.all[number], choices.all[count]
        first, card = first if group.card == card else count, group.card
        count += admit(group, terms.bare)
        copy_record(choice.group, group)
        choice.then = -bit(first)  # A second copy of the card may start any group again.
    clear_record(choices.index)
    choices.index.cards = bag.once
    _link(choices, count, bag, terms.costs)
    return True


@kernel
def open_to(choices: Record, bag: Bag) -> int:
    """Return the choices for a part of the bag that was listed. Some may need a copy too many."""
    found = choices.index.affordable[bag.jokers] & ~choices.index.skipped
    for card in each_bit(choices.index.cards & ~bag.once):
        found &= ~choices.index.with_card[card]
    return found
