"""These tables say which cards lie near a card in its suit, for each range that runs may cover."""

from itertools import product

import numpy as np

from rummy_env.cards import (
    ACE,
    BOARD_BITS,
    CARDS,
    KING,
    MELD_SIZE,
    RANK_COUNT,
    SUIT_BITS,
    along_suit,
)
from rummy_env.families.packs.bags import all_if_any
from rummy_env.families.packs.melds import PAST_THE_ACE
from rummy_env.jit import Array, Record, kernel

NOWHERE = BOARD_BITS - 1
"""No card has this number, so every count of it is 0."""

_STEPS = (-1, 1, -2, 2)

_PAIR = np.dtype([(name, "u1") for name in ("low", "high", "other_out")])
"""A pair makes a run of three with a card. If it is open at both ends, it has another out."""

_NEIGHBOURS = np.dtype(
    [
        ("cards", "u1", (len(_STEPS),)),  # one place below and above, and then two
        ("pairs", _PAIR, (MELD_SIZE,)),  # the lowest in the row first
        ("boards", "i8", (len(_STEPS),)),  # each of `cards` as a board
        ("partners", "i8", (len(_STEPS),)),  # for each, what makes a run of three with both
    ],
    align=True,
)


def _describe(card: int, places: range, entry: Record) -> None:
    rank, goes_round = card % SUIT_BITS, PAST_THE_ACE in places
    runs = [
        (place, [steps for steps in range(start, start + MELD_SIZE) if steps])
        for place, start in product((rank, rank + RANK_COUNT), range(1 - MELD_SIZE, 1))
        if place + start in places and place + start + MELD_SIZE - 1 in places
    ]
    for number, (place, (low, high)) in enumerate(runs):
        beyond = low + high  # This is 0 for the pair on both sides of the card.
        is_open = beyond and (goes_round or place + beyond in places)
        other_out = along_suit(card, beyond) if is_open else NOWHERE
        entry["pairs"][number] = along_suit(card, low), along_suit(card, high), other_out
        for steps, partner in ((low, high), (high, low)):
            side = _STEPS.index(steps)
            entry["cards"][side] = along_suit(card, steps)
            entry["boards"][side] = 1 << along_suit(card, steps)
            entry["partners"][side] |= 1 << along_suit(card, partner)


def _tabulate() -> Array:
    table = np.zeros((2, PAST_THE_ACE + 1 - KING, BOARD_BITS), _NEIGHBOURS)
    table["cards"] = table["pairs"] = NOWHERE
    for lowest, highest, card in product((ACE, ACE + 1), range(KING, PAST_THE_ACE + 1), CARDS):
        _describe(card, range(lowest, highest + 1), table[lowest, highest - KING, card])
    return table


_TABLE = _tabulate()


@kernel
def neighbours_of(card: int, rules: Record) -> Record:
    """The joker has none."""
    return _TABLE[np.uint8(rules.lowest), np.uint8(rules.highest - KING), np.uint8(card)]


@kernel
def at_distance(neighbours: Record) -> tuple[int, int]:
    """Return the cards next to a card, and those next but one."""
    boards = neighbours.boards
    return boards[0] | boards[1], boards[2] | boards[3]


@kernel
def completing_runs(neighbours: Record, cards: int) -> int:
    """Return the cards that would make a run of three with a card and one of `cards`."""
    found = 0
    for side in range(len(_STEPS)):
        found |= neighbours.boards[side] & all_if_any(cards & neighbours.partners[side])
    return found
