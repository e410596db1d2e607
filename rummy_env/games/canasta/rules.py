"""This module declares canasta's rules, kinds of card, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from rummy_env.cards import (
    ACES,
    BOARD_BITS,
    DECK_SIZE,
    JOKER,
    RANK_COUNT,
    RED_ACES,
    SUIT_BITS,
    SUIT_COUNT,
    bit,
)
from rummy_env.engine import fields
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
from rummy_env.families.packs.piles import FIRST_OWN_ACTION, packs_dtypes
from rummy_env.jit import kernel

MAX_PLAYERS, SIDES = 4, 2
DECKS, JOKERS = 2, 4
CARD_COUNT = DECKS * DECK_SIZE + JOKERS
CANASTA_SIZE, MAX_WILDS = 7, 3

# Suits do not matter, so cards go by kind: a rank, except for jokers and red threes.
TWO, BLACK_THREE, JOKER_KIND, RED_THREE = 1, 2, RANK_COUNT, RANK_COUNT + 1
KIND_NAMES = ("A", "2", "3 black", *"456789TJQK", "Jk", "3 red")
KIND_COUNT = len(KIND_NAMES)
VALUES = np.array([20, 20, 5, 5, 5, 5, 5, 10, 10, 10, 10, 10, 10, 50, 0])

RED_THREES = RED_ACES << BLACK_THREE
WILD_CARDS = ACES << TWO | 1 << JOKER
MELD_RANKS = (2**RANK_COUNT - 1) & ~(1 << TWO)
NATURAL_RANKS = MELD_RANKS & ~(1 << BLACK_THREE)

KIND_OF = np.arange(BOARD_BITS) % SUIT_BITS
KIND_OF[[card for card in range(BOARD_BITS) if RED_THREES >> card & 1]] = RED_THREE

WILDS = np.array([*(SUIT_BITS * suit + TWO for suit in range(SUIT_COUNT)), JOKER])

MELD = FIRST_OWN_ACTION  # by the card that joins, or starts, its rank's meld
MELD_WILD = MELD + DECK_SIZE  # by the wild card's place in WILDS, and the rank that it joins
STOP = MELD_WILD + len(WILDS) * RANK_COUNT


@kernel
def is_wild(kind: int) -> bool:
    return bit(kind) & (1 << TWO | 1 << JOKER_KIND) != 0


class Phase(IntEnum):
    DRAW = 0
    PLAY = 1


class End(IntEnum):
    OUT = 1
    CONCEALED = 2
    STOCK = 3
    MAX_TURNS = 4


class WildLimit(IntEnum):
    THREE = 0
    THREE_AND_MINORITY = 1
    FREE_AFTER_CANASTA = 2


_MIN_STOCK = 22
"""The stock must cover every wild card and red three on the pile, replace four more, and draw."""


@dataclass(frozen=True)
class CanastaRules(Rules):
    players: int = number_from(MAX_PLAYERS, (2, MAX_PLAYERS))
    """The game has this many seats."""
    hand_size: int = number(None, 1, DECK_SIZE, none=True)
    """Each seat is dealt this many cards, and 22 must be left. None is 11, or 15 for two
    players."""
    draw_count: int = number(None, 1, 2, none=True)
    """A stock draw takes this many cards, or one if it is the last. None is 1, or 2 for two
    players."""
    canastas_to_go_out: int = number(None, 1, 2, none=True)
    """A side needs this many canastas to go out. None is 1, or 2 for two players."""
    wild_limit: str = choice(WildLimit.THREE)
    """A meld holds up to three wild cards. `three_and_minority` also needs more natural cards than
    wild ones, and `free_after_canasta` lifts the limit in a canasta."""
    pile_always_frozen: bool = switch(False)
    """The pile is always frozen for everyone."""
    take_with_wild: bool = switch(True)
    """A natural card and a wild card may take a pile that is not frozen."""
    take_onto_canasta: bool = switch(True)
    """The top card alone may join a canasta."""
    concealed_waives_minimum: bool = switch(True)
    """A concealed finish after a stock draw needs no minimum."""
    must_discard_last: bool = switch(False)
    """A meld may not empty the hand."""
    target_score: int | None = number(5000, 1, 10**9, none=True)
    """A match ends at this score. With none, it is one hand."""
    max_turns: int = number(500, 1, MAX_TURN_CAP)
    """The hand ends after this many turns."""
    meld_after_last_red_three: bool = switch(False)
    """A player whose draw ends the stock with nothing but red threes may still meld, and then plays
    `stop` in place of a discard."""

    def __post_init__(self) -> None:
        super().__post_init__()
        is_pair = self.players == 2
        by_default(self, "hand_size", 15 if is_pair else 11)
        by_default(self, "draw_count", 2 if is_pair else 1)
        by_default(self, "canastas_to_go_out", 2 if is_pair else 1)
        max_size = (CARD_COUNT - _MIN_STOCK) // self.players
        at_most(self, "hand_size", max_size, f"with {self.players} players")


SIDE = np.dtype([("naturals", "i1", (RANK_COUNT,)), ("wilds", "i1", (RANK_COUNT,))], align=True)
"""A side's melds are counted by rank."""

DUTIES = np.dtype(
    [
        ("points_due", "i2"),  # of the side's initial meld
        ("building", "i1"),  # the rank whose meld needs `cards_due` more from the hand
        ("cards_due", "i1"),
        ("naturals_due", "i1"),  # of those
        ("pile_waits", "?"),  # its top card is taken, and the rest follows once nothing is due
        ("must_go_out", "?"),  # black threes are down
        ("waives_minimum", "?"),  # going out would be concealed, and need no minimum
        ("ends_hand", "?"),  # the stock gave only red threes, so the turn has no discard
    ],
    align=True,
)

SHOWN_MELD = np.dtype(
    [
        ("suits", "i1", (SUIT_COUNT,)),
        ("wilds", "i1", (len(WILDS),)),
        ("rank", "i1"),
        fields.seat("owner"),  # the seat that started it
    ],
    align=True,
)

DTYPES = packs_dtypes(
    CanastaRules,
    MAX_PLAYERS,
    End,
    [
        fields.derived(("sides", SIDE, (SIDES,))),
        ("duties", DUTIES),
        ("old_ranks", "i2"),  # the melds that the mover's side had before this turn
        ("melds", SHOWN_MELD, (SIDES * RANK_COUNT,)),  # the same cards by name, oldest first
        ("meld_count", "i1"),
        fields.per_seat(MAX_PLAYERS, ("red_threes", "i1", (SUIT_COUNT,))),
        fields.per_seat(MAX_PLAYERS, fields.switch("has_melded")),
        ("is_concealed", "?"),  # so far, in this turn
    ],
)
