"""Cards may repeat, so records keep `COUNTS`, and searches pass a `Bag` of bitboards by value."""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import ACES, BOARD_BITS, DECK, DECK_SIZE, JOKER, NAMES, bit
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import bytes_above, count_bits, local_record, sum_of_bytes

KINDS = DECK_SIZE + 1
"""The kinds are the cards of a deck, and the joker."""

MAX_DECKS = 4

COUNTS = np.dtype([("of", "i1", (BOARD_BITS,))], align=True)
"""This record holds a small number for each card."""

new_counts = local_record(COUNTS)

_ALL_IF_ANY = -np.sign(np.arange(BOARD_BITS + 1))


class Bag(NamedTuple):
    """A bag has the natural cards held at least once, twice and so on, and the number of jokers."""

    once: int
    twice: int
    thrice: int
    fourfold: int
    jokers: int


def names_in_counts(counts: Record) -> list[str]:
    held = counts["of"].tolist()
    return [name for card, name in NAMES.items() if held[card] for _ in range(held[card])]


@kernel
def all_if_any(number: int) -> int:
    """Return all bits, or none for 0. The compiler would turn any formula into a branch."""
    return _ALL_IF_ANY[count_bits(number)]


@kernel
def kinds_in(counts: Record) -> int:
    """Return the cards, joker included, of which there is at least one."""
    return bytes_above(counts, 0)


@kernel
def bag_of(counts: Record) -> Bag:
    return Bag(
        bytes_above(counts, 0) & DECK,
        bytes_above(counts, 1) & DECK,
        bytes_above(counts, 2) & DECK,
        bytes_above(counts, 3) & DECK,
        np.int64(counts.of[JOKER]),  # type: ignore[arg-type]
    )


@kernel
def kinds_held(bag: Bag) -> int:
    return bag.once | (bit(JOKER) if bag.jokers else 0)


@kernel
def without(bag: Bag, cards: int, jokers: int) -> Bag:
    """Remove one copy of each of some natural cards, and this many jokers."""
    return Bag(
        bag.once & ~cards | bag.twice,
        bag.twice & ~cards | bag.thrice,
        bag.thrice & ~cards | bag.fourfold,
        bag.fourfold & ~cards,
        bag.jokers - jokers,
    )


@kernel
def without_card(bag: Bag, card: int) -> Bag:
    return without(bag, bit(card) & DECK, np.int64(card == JOKER))  # type: ignore[arg-type]


@kernel
def with_card(bag: Bag, card: int) -> Bag:
    natural = bit(card) & DECK
    return Bag(
        bag.once | natural,
        bag.twice | bag.once & natural,
        bag.thrice | bag.twice & natural,
        bag.fourfold | bag.thrice & natural,
        bag.jokers + (card == JOKER),
    )


@kernel
def only(bag: Bag, cards: int) -> Bag:
    """Return all copies of some natural cards, and the jokers."""
    return Bag(
        bag.once & cards, bag.twice & cards, bag.thrice & cards, bag.fourfold & cards, bag.jokers
    )


@kernel
def with_jokers(bag: Bag, jokers: int) -> Bag:
    """Return the same natural cards with this number of jokers."""
    return Bag(bag.once, bag.twice, bag.thrice, bag.fourfold, jokers)


@kernel
def copies(bag: Bag, cards: int) -> int:
    """Count all the copies of some natural cards."""
    few = count_bits(bag.once & cards) + count_bits(bag.twice & cards)
    if not bag.thrice:
        return few
    return few + count_bits(bag.thrice & cards) + count_bits(bag.fourfold & cards)


@kernel
def size_of(bag: Bag) -> int:
    return bag.jokers + copies(bag, DECK)


@kernel
def column_of(bag: Bag, rank: int) -> int:
    """Return one rank's cards as bits: each suit's copies lie where its ace would be."""
    low = bag.once >> rank & ACES | (bag.twice >> rank & ACES) << 1
    return low | (bag.thrice >> rank & ACES) << 2 | (bag.fourfold >> rank & ACES) << 3


@kernel
def is_canonical(column: int) -> bool:
    """Return whether part of a column takes its copies in order, and so is counted once."""
    return (column & ~ACES) >> 1 & ~column == 0


@kernel
def without_column(bag: Bag, rank: int, column: int, jokers: int) -> Bag:
    bag = without(bag, (column & ACES) << rank, jokers)
    while column & ~ACES:
        column = (column & ~ACES) >> 1
        bag = without(bag, (column & ACES) << rank, 0)
    return bag


@kernel
def value_in(bag: Bag, values: Record) -> int:
    """Sum the values of the natural cards alone."""
    total = sum_of_bytes(values, bag.once, bag.twice)
    if bag.thrice:
        total += sum_of_bytes(values, bag.thrice, bag.fourfold)
    return total


@kernel
def count_all(counts: Record) -> int:
    total = np.uint8(0)
    for card in range(BOARD_BITS):
        total = np.uint8(total + counts.of[card])
    return int(total)


@kernel
def value_of_counts(counts: Record, values: Record) -> int:
    total = np.int32(0)  # Narrow sums fill vector instructions better.
    for card in range(BOARD_BITS):
        total = np.int32(total + counts.of[card] * values.of[card])
    return int(total)
