"""The meld solver finds which cards can meld, and the minimum deadwood that a hand allows.

Only a card that could serve in both a set and a run forces a choice. So the solver tries each way
of keeping such contested cards for runs, and takes all the sets and runs that then remain.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from rummy_env.cards import (
    ACE,
    ACES,
    COURT_VALUE,
    DECK,
    ONE_SUIT,
    RANK_COUNT,
    SUIT_COUNT,
    TENS_AND_COURTS,
    bit,
    in_suit,
    rank_of,
    ranks_in,
)
from rummy_env.jit import kernel
from rummy_env.jit.intrinsics import count_bits, each_bit, highest_bit, lowest_bit
from rummy_env.jit.lanes import Words, rotations

MORE_THAN_ANY_HAND = 1000

_RANKS = np.arange(RANK_COUNT)
_RANK_VALUES = np.minimum(_RANKS + 1, COURT_VALUE)
_SUIT_VALUES = ((np.arange(ONE_SUIT + 1)[:, None] >> _RANKS & 1) @ _RANK_VALUES).astype(np.int8)

Boards = TypeVar("Boards", int, Words)
"""This is one set of cards, or a set in each lane. The quarters of its word are the suits."""


class Melding(NamedTuple):
    """A melding says what counts as melded, and what a loose card costs."""

    after_king: int = 0
    """A run may go on past the king to these cards: none, aces, or aces and twos."""
    ace_value: int = 1
    table_runs: int = 0
    """These cards are in runs that may be extended."""
    set_layoffs: int = 0
    """These are the fourth cards of sets that may be extended."""


PLAIN = Melding()


@kernel
def melding_of(after_king: int, ace_value: int, table_runs: int, set_layoffs: int) -> Melding:
    """Widen narrow fields, so that the solver is compiled for only one type of Melding."""
    return Melding(after_king, ace_value, table_runs, set_layoffs)


@kernel
def card_value(card: int, melding: Melding) -> int:
    return min(rank_of(card) + 1, COURT_VALUE) + (melding.ace_value - 1) * (rank_of(card) == ACE)


@kernel
def value_of(cards: int, melding: Melding) -> int:
    total = (melding.ace_value - 1) * count_bits(cards & ACES)
    for suit in range(SUIT_COUNT):
        total += _SUIT_VALUES[in_suit(cards, suit)]
    return total


@kernel
def costliest(cards: int, melding: Melding) -> int:
    """Return those of `cards` that have the highest value."""
    if melding.ace_value > COURT_VALUE and cards & ACES:
        return cards & ACES
    return cards & TENS_AND_COURTS or cards & ACES << highest_bit(ranks_in(cards))


@kernel
def ranks_held_twice(cards: Boards) -> Boards:
    """Return all four cards of each rank of which there are two or more."""
    first, second, third = rotations(cards)
    return DECK & (cards & first | second & third | (cards | first) & (second | third))


@kernel
def set_cards(cards: Boards) -> Boards:
    """Return those of `cards` that are in some set."""
    opposite = rotations(cards)[1]
    both, either = cards & opposite, cards | opposite
    return cards & (both & rotations(either)[0] | either & rotations(both)[0])


@kernel
def whole_ranks(cards: int) -> int:
    """Return those of `cards` that have all four of their rank."""
    first, second, third = rotations(cards)
    return cards & first & second & third


@kernel
def _unwrap(cards: Boards, melding: Melding) -> Boards:
    """Repeat the cards that may follow the king in the spare bits above it."""
    return cards | (cards & melding.after_king) << RANK_COUNT


@kernel
def _wrap(bits: Boards, melding: Melding) -> Boards:
    return bits & DECK | bits >> RANK_COUNT & melding.after_king


@kernel
def run_starts(cards: Boards, melding: Melding) -> Boards:
    """Return the first card of each three in a row."""
    row = _unwrap(cards, melding)
    return row & row >> 1 & row >> 2


@kernel
def run_cards(cards: Boards, melding: Melding) -> Boards:
    """Return those of `cards` that are in some run, or that chain onto a table run."""
    starts = run_starts(cards | melding.table_runs, melding)
    return cards & _wrap(starts | starts << 1 | starts << 2, melding)


@kernel
def completers(cards: Boards, melding: Melding) -> Boards:
    """Return the other cards that would be in some meld with these."""
    row = _unwrap(cards | melding.table_runs, melding)
    in_runs = row << 1 & row << 2 | row << 1 & row >> 1 | row >> 1 & row >> 2
    return (_wrap(in_runs, melding) | ranks_held_twice(cards) | melding.set_layoffs) & ~cards


@kernel
def contested_cards(hand: Boards, melding: Melding) -> Boards:
    return set_cards(hand) & run_cards(hand, melding)


@kernel
def next_subset(subset: int, of: int) -> int:
    """Return the next subset of `of`. From 0, it visits every subset and then comes back to 0."""
    return (subset - of) & of


@kernel
def loose_given(hand: Boards, kept_for_runs: Boards, melding: Melding) -> Boards:
    rest = hand & ~set_cards(hand & ~kept_for_runs)
    return rest & ~run_cards(rest, melding) & ~melding.set_layoffs


@kernel
def loose_cards(hand: int, melding: Melding) -> int:
    """Return the cards outside melds in an arrangement with the minimum deadwood."""
    contested = contested_cards(hand, melding)
    best = loose_given(hand, 0, melding)
    kept_for_runs = next_subset(0, contested)
    while kept_for_runs:
        loose = loose_given(hand, kept_for_runs, melding)
        if value_of(loose, melding) < value_of(best, melding):
            best = loose
        kept_for_runs = next_subset(kept_for_runs, contested)
    return best


@kernel
def min_deadwood(hand: int, melding: Melding) -> int:
    return value_of(loose_cards(hand, melding), melding)


@kernel
def _try_each_discard(hand: int, allowed: int, melding: Melding) -> tuple[int, int]:
    lowest, discards = MORE_THAN_ANY_HAND, 0
    for card in each_bit(allowed):
        deadwood = min_deadwood(hand & ~bit(card), melding)
        if deadwood < lowest:
            lowest, discards = deadwood, 0
        if deadwood == lowest:
            discards |= bit(card)
    return lowest, discards


@kernel
def best_discards(hand: int, allowed: int, melding: Melding) -> tuple[int, int]:
    """Return the minimum deadwood after discarding one of `allowed`, and the best discards."""
    contested = contested_cards(hand, melding)
    lowest, discards, kept_for_runs = MORE_THAN_ANY_HAND, 0, 0
    while True:
        loose = loose_given(hand, kept_for_runs, melding)
        if not loose & allowed:  # Only then can it pay to give up a melded card.
            return _try_each_discard(hand, allowed, melding)
        highest = costliest(loose & allowed, melding)
        deadwood = value_of(loose, melding) - card_value(lowest_bit(highest), melding)
        if deadwood < lowest:
            lowest, discards = deadwood, 0
        if deadwood == lowest:
            discards |= highest
        kept_for_runs = next_subset(kept_for_runs, contested)
        if not kept_for_runs:
            return lowest, discards
