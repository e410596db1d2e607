"""This module declares 500 rummy's rules, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from rummy_env.cards import DECK_SIZE
from rummy_env.engine import fields
from rummy_env.engine.rules import MAX_TURN_CAP, Rules, at_most, by_default, choice, number, switch
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.bags import KINDS
from rummy_env.families.packs.piles import packs_dtypes
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.table import TABLE

MAX_PLAYERS = 8
MAX_ON_ONE_DECK = 4
MAX_JOKERS = 4
HIGH_VALUE, SIMPLE_VALUE = 15, 5

DIG = SHAPES.end  # by card, for its topmost copy in the pile; then for its second
DIG_FURTHER_JOKER = DIG + 2 * KINDS  # the third and the fourth
STOP = DIG_FURTHER_JOKER + MAX_JOKERS - 2


class Phase(IntEnum):
    DRAW = turns.DRAW
    PLAY = turns.PLAY
    CHOICE = turns.CHOICE


class End(IntEnum):
    OUT = 1
    STOP = 2
    MAX_TURNS = 3


class CardValues(IntEnum):
    FACE = 0
    SIMPLE = 1


class AceMode(IntEnum):
    HIGH_LOW = 0
    WRAP = 1


class DeepCardUse(IntEnum):
    MELD_OR_LAYOFF = 0
    NEW_MELD_ONLY = 1


class EmptyStock(IntEnum):
    MUST_MELD = 0
    FREE = 1
    ENDS_HAND = 2


@dataclass(frozen=True)
class Rummy500Rules(Rules):
    players: int = number(2, 2, MAX_PLAYERS)
    """The game has this many seats."""
    hand_size: int = number(None, 1, DECK_SIZE, none=True)
    """Each seat is dealt this many cards, leaving an up-card and a stock. None is 13 for two
    players, or else 7."""
    jokers_per_deck: int = number(2, 0, 2)
    """Each deck has this many printed jokers."""
    card_values: str = choice(CardValues.FACE)
    """`simple` makes 2 to 9 worth 5."""
    low_ace_value: int = number(None, 1, HIGH_VALUE, none=True)
    """An ace low in a run is worth 1, 5 or 15. None is 1, or 5 with `simple`."""
    ace_mode: str = choice(AceMode.HIGH_LOW)
    """`wrap` allows K A 2, with the ace worth 15."""
    top_discard_must_meld: bool = switch(False)
    """A taken up-card must go on the table, as a dig's deepest card must."""
    deep_card_use: str = choice(DeepCardUse.MELD_OR_LAYOFF)
    """A dig's deepest card may be melded or laid off, or must go in a new meld."""
    layoff_requires_meld: bool = switch(False)
    """Lay-offs need a meld of one's own first."""
    must_discard_last: bool = switch(False)
    """A play may not empty the hand."""
    joker_swap: bool = switch(False)
    """A table joker may be taken into the hand for the card it stands for."""
    target_score: int = number(500, 1, 10**9)
    """A match ends at this score."""
    max_turns: int = number(500, 1, MAX_TURN_CAP)
    """The hand ends after this many turns."""
    empty_stock: str = choice(EmptyStock.MUST_MELD)
    """With the stock empty, a taken up-card must go on the table; or is as free as before; or the
    turn that empties the stock is the last."""

    def __post_init__(self) -> None:
        super().__post_init__()
        by_default(self, "hand_size", 13 if self.players == 2 else 7)
        by_default(self, "low_ace_value", SIMPLE_VALUE if self.card_values == "simple" else 1)
        if self.low_ace_value not in (1, SIMPLE_VALUE, HIGH_VALUE):
            raise InvalidInput(
                f"low_ace_value cannot be {self.low_ace_value}; choose from 1, 5, 15"
            )
        max_size = (self._card_count - 2) // self.players  # An up-card and a stock must remain.
        at_most(self, "hand_size", max_size, f"with {self.players} players")

    @property
    def _card_count(self) -> int:
        return (1 if self.players <= MAX_ON_ONE_DECK else 2) * (DECK_SIZE + self.jokers_per_deck)


LAID_JOKER = np.dtype([("meld", "i1"), fields.card("card"), fields.seat("seat")], align=True)
"""This records a joker on the table, the card that it stands for, and the seat credited with it."""

DTYPES = packs_dtypes(
    Rummy500Rules,
    MAX_PLAYERS,
    End,
    [
        *turns.public_fields(TABLE, MAX_PLAYERS),
        fields.per_seat(MAX_PLAYERS, ("tabled", "i2")),  # points
        ("laid_jokers", LAID_JOKER, (MAX_JOKERS,)),  # oldest first
        ("laid_count", "i1"),
    ],
)
