"""This module declares traditional rummy's rules, presets, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from rummy_env.cards import DECK_SIZE, MELD_SIZE
from rummy_env.engine import fields
from rummy_env.engine.records import game_dtypes
from rummy_env.engine.rules import (
    MAX_TURN_CAP,
    Rules,
    at_most,
    by_default,
    choice,
    number,
    number_from,
    switch,
)
from rummy_env.families.one_deck import piles

MAX_PLAYERS = 6
MAX_MELDS = DECK_SIZE // MELD_SIZE
CLASSIC_HAND_SIZES = {2: 10, 3: 7, 4: 7, 5: 6, 6: 6}

# A new meld has three cards. A longer one is that and lay-offs, which its owner may always make.
MELD_SET = piles.FIRST_OWN_ACTION  # by the card of its rank that is left out
MELD_RUN = MELD_SET + DECK_SIZE  # by its first card
LAY_ON_SET = MELD_RUN + DECK_SIZE
LAY_HIGH = LAY_ON_SET + DECK_SIZE
LAY_LOW = LAY_HIGH + DECK_SIZE
BORROW = LAY_LOW + DECK_SIZE  # three blocks by table card: the suit left out is 1, 2 or 3 further
BORROW_BLOCKS = 3
ACTION_COUNT = BORROW + BORROW_BLOCKS * DECK_SIZE


class Phase(IntEnum):
    DRAW = 0
    PLAY = 1


class End(IntEnum):
    OUT = 1
    RUMMY = 2
    STOCK = 3
    STALEMATE = 4
    MAX_TURNS = 5


class AceMode(IntEnum):
    LOW = 0
    HIGH_LOW = 1
    WRAP = 2


class Recycle(IntEnum):
    SHUFFLE = 0
    FLIP = 1


class StalemateScoring(IntEnum):
    NONE = 0
    LOWEST_HAND = 1


class NextDealer(IntEnum):
    WINNER_IF_TWO = 0
    LEFT = 1


@dataclass(frozen=True)
class RummyRules(Rules):
    """The defaults are the preset `classic`."""

    players: int = number(2, 2, MAX_PLAYERS)
    """The game has this many seats: at most 4 in `online`."""
    hand_size: int = number(None, 1, DECK_SIZE, none=True)
    """Each seat is dealt this many cards. None is 10, 7, 7, 6, 6 for 2 to 6 players."""
    max_melds_per_turn: int | str = number("unlimited", 1, 1, word="unlimited")
    """A turn may make this many new melds."""
    layoff_requires_meld: bool = switch(True)
    """Lay-offs need a meld of one's own first."""
    allow_borrow: bool = switch(False)
    """A run's end may be taken for a new set."""
    borrow_counts_as_meld: bool = switch(False)
    """A borrow is a meld, not a lay-off."""
    rummy_multiplier: int = number(2, 1, 50)
    """Going out with no play in an earlier turn multiplies the score by this number."""
    ace_mode: str = choice(AceMode.LOW)
    """`high_low` allows Q K A, and `wrap` K A 2 too."""
    ace_value: int = number_from(1, (1, 11, 15))
    """An ace is worth this many points."""
    must_discard_last: bool = switch(False)
    """A play may not empty the hand."""
    allow_discard_taken: bool = switch(False)
    """The card just taken may be discarded."""
    stock_passes: int = number(2, 1, MAX_TURN_CAP)
    """The hand ends when the stock has run out this many times."""
    recycle: str = choice(Recycle.SHUFFLE)
    """The pile becomes a new stock by being shuffled, or by being turned over."""
    detect_stalemate: bool = switch(True)
    """The hand ends when nobody could ever play again."""
    stalemate_scoring: str | None = choice(StalemateScoring.NONE)
    """In a stalemate nobody scores, or a sole lowest hand does."""
    max_turns: int = number(500, 1, MAX_TURN_CAP)
    """The hand is a stalemate after this many turns."""
    next_dealer: str = choice(NextDealer.WINNER_IF_TWO)
    """The winner deals next if there are two players, or the deal always passes to the left."""
    target_score: int = number(100, 1, 10**9)
    """A match ends at this score."""
    num_deals: int | None = number(None, 1, MAX_TURN_CAP, none=True)
    """A match ends after this many hands instead."""

    def __post_init__(self) -> None:
        super().__post_init__()
        by_default(self, "hand_size", CLASSIC_HAND_SIZES[self.players])
        max_size = (DECK_SIZE - 2) // self.players  # An up-card and a stock must remain.
        at_most(self, "hand_size", max_size, f"with {self.players} players")
        at_most(self, "num_deals", self.max_hands, "unless max_hands is raised")


def max_moves(rules: RummyRules) -> int:
    """Count a draw and a discard for each turn, and one play on the table for each card."""
    return 2 * rules.max_turns + DECK_SIZE


PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "online": {
        "hand_size": 10,
        "max_melds_per_turn": 1,
        "layoff_requires_meld": False,
        "allow_borrow": True,
        "rummy_multiplier": 1,
    },
}

# With one deck a meld is told by its ends: a set keeps any one of its cards in both.
MELD = np.dtype([fields.card("low"), fields.card("high"), fields.seat("owner")], align=True)

DTYPES = game_dtypes(
    RummyRules,
    MAX_PLAYERS,
    End,
    hand=[
        *piles.public_fields(MAX_PLAYERS),
        fields.cards("table_sets"),
        fields.derived(("table_runs", "i8")),
        fields.derived(("fits_high", "i8")),  # cards that extend a run at its high end
        fields.derived(("fits_low", "i8")),
        fields.derived(("borrowable", "i8")),  # the ends of runs of four or more
        # cards that went into the present stock and have not been seen since
        fields.cards("recycled"),
        ("stocks_used", "i2"),
        ("melds", MELD, (MAX_MELDS,)),
        ("meld_count", "i1"),
        fields.card("flipped_stock", DECK_SIZE),  # the stock's order, where all could see it
        # how many of `recycled` each seat holds
        fields.per_seat(MAX_PLAYERS, ("recycled_held", "i1")),
        fields.per_seat(MAX_PLAYERS, fields.switch("has_melded")),
        fields.per_seat(MAX_PLAYERS, fields.switch("has_played")),  # in an earlier turn
        ("played_this_turn", "?"),
        ("melds_this_turn", "i1"),
    ],
    hidden=piles.hidden_fields(MAX_PLAYERS),
    own=piles.OWN_FIELDS,
)
