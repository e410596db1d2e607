"""A swap exchanges two suits. Deals that differ only by a swap can share one policy."""

import functools
import itertools

import numpy as np

from rummy_env.cards import ONE_SUIT, RANK_COUNT, SUIT_BITS, SUIT_COUNT
from rummy_env.jit import Array
from rummy_env.lowlevel import GameSpec


def swapped_cards(cards: Array, one: Array | int, other: Array | int) -> Array:
    """Exchange two suits in each set of cards."""
    differing = (cards >> SUIT_BITS * one ^ cards >> SUIT_BITS * other) & ONE_SUIT
    return cards ^ (differing << SUIT_BITS * one | differing << SUIT_BITS * other)


@functools.cache
def swapped_actions(spec: GameSpec) -> Array:
    """Return what each action becomes under each swap, as [suit, suit, action]."""
    numbers = {(action.kind, action.cards): number for number, action in enumerate(spec.actions)}
    table = np.empty((SUIT_COUNT, SUIT_COUNT, len(spec.actions)), np.int64)
    for one, other in itertools.product(range(SUIT_COUNT), repeat=2):
        cards = np.arange(SUIT_COUNT * RANK_COUNT).reshape(SUIT_COUNT, RANK_COUNT)
        cards[[one, other]] = cards[[other, one]]
        for (kind, used), number in numbers.items():
            table[one, other, number] = numbers[kind, tuple(cards.ravel()[list(used)].tolist())]
    return table
