"""This module declares Jamaican kalooki's rules, contracts, records, actions and both presets."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from rummy_env.cards import ACES, HIGH_ACE, MELD_SIZE, SUIT_BITS, SUIT_COUNT
from rummy_env.engine import fields
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rules import (
    MAX_TURN_CAP,
    Rules,
    by_default,
    choice,
    number,
    number_list,
    switch,
)
from rummy_env.families.packs.bags import MAX_DECKS
from rummy_env.families.packs.piles import MAX_CARDS, MAX_JOKERS, packs_dtypes
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.plays import Shapes
from rummy_env.families.tabled.table import table_dtype

MAX_PLAYERS = 6
MAX_ON_TWO_DECKS = 4
FOUR = 4
FOUR_STARTS = HIGH_ACE + 2 - FOUR
"""A four may start from this many places."""

WINDOW = 2**FOUR - 1
STARTS = ACES * (2**FOUR_STARTS - 1)
JOKER_VALUE, BLACK_ACE_VALUE, RED_ACE_VALUE = 50, 15, 1

# By deal, from 1. A hand has as many cards as its contract needs.
THREES = np.array([0, 3, 2, 1, 0, 4, 3, 2, 1, 0])
FOURS = np.array([0, 0, 1, 2, 3, 0, 1, 2, 3, 4])
HAND_SIZES = MELD_SIZE * THREES + FOUR * FOURS

SHAPES = Shapes(
    run_size=FOUR,
    run_starts=FOUR_STARTS,
    runs=tuple(sorted((w for w in range(2**FOUR) if not w & w >> 1), key=int.bit_count)),
    sets=tuple(
        sum((2 ** suits.count(suit) - 1) << SUIT_BITS * suit for suit in range(SUIT_COUNT))
        for count in (MELD_SIZE, MELD_SIZE - 1)
        for suits in combinations_with_replacement(range(SUIT_COUNT), count)
    ),
)

CALL, PASS, ALLOW = range(SHAPES.end, SHAPES.end + 3)  # To refuse is to draw the discard.


class Phase(IntEnum):
    DRAW = turns.DRAW
    PLAY = turns.PLAY
    CHOICE = turns.CHOICE
    CALL = 3
    ANSWER = 4


class End(IntEnum):
    OUT = 1
    BEND = 2
    VOID = 3
    MAX_TURNS = 4


class ExtraMelds(IntEnum):
    CONTRACT_KINDS = 0
    ANY = 1
    NONE = 2


@dataclass(frozen=True)
class JamaicanRules(Rules):
    players: int = number(4, 3, MAX_PLAYERS)
    """The game has this many seats."""
    num_decks: int = number(None, 2, MAX_DECKS, none=True)
    """The pack has this many decks. None is 2 for up to four players, or else 3."""
    num_jokers: int = number(None, 0, MAX_JOKERS, none=True)
    """The pack has this many jokers. None is 4 for up to four players, or else 8."""
    deals: str = number_list(1, len(THREES) - 1)
    """List up to 15 deals, as `deals=[1, 2]` or `--rule deals=1,2`. It reads back as text."""
    max_calls: int = number(3, 0, 50)
    """A seat may be granted this many calls in a deal. Refused calls do not count."""
    extra_melds: str | None = choice(ExtraMelds.CONTRACT_KINDS)
    """These melds are allowed beyond the contract."""
    tack_both_ends: bool = switch(False)
    """A four may always grow at its low end too."""
    bend_multiplier: int = number(2, 1, 10)
    """A bend multiplies the penalties by this number."""
    max_turns: int = number(500, 1, MAX_TURN_CAP)
    """The deal is void after this many turns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        is_small = self.players <= MAX_ON_TWO_DECKS
        by_default(self, "num_decks", 2 if is_small else 3)
        by_default(self, "num_jokers", 4 if is_small else 8)

    @property
    def _deals(self) -> list[int]:
        return [int(deal) for deal in self.deals.split(",")]

    @property
    def _longest_hand(self) -> int:
        return int(HAND_SIZES[self._deals].max()) + 2 * self.max_calls


PRESETS: dict[str, dict[str, Any]] = {
    "jamaican": {},
    "european": {
        "players": 4,
        "opening_points": 40,
        "ace_mode": "high",
        "longest_run": 13,
        "joker_penalty": 15,
        "discard_draw": "to_open",
    },
}

TABLE = table_dtype(__name__, MAX_CARDS // MELD_SIZE)

DTYPES = packs_dtypes(
    JamaicanRules,
    MAX_PLAYERS,
    End,
    [
        *turns.public_fields(TABLE, MAX_PLAYERS),
        # cards that a seat has called and been refused
        fields.per_seat(MAX_PLAYERS, fields.cards("called")),
        fields.per_seat(MAX_PLAYERS, ("calls", "i1")),  # granted
        ("deal", "i1"),
        fields.seat("mover"),  # whose turn it is, while others are asked about calling
        fields.seat("caller", minimum=NOBODY),
        fields.seat("discarder", minimum=NOBODY),
        ("was_open", "?"),  # the mover, before this turn
    ],
    *voids.LASTING_FIELDS,
)
