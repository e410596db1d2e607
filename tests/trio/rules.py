"""This module declares trio's rules, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum

from rummy_env.engine.records import game_dtypes
from rummy_env.engine.rules import MAX_TURN_CAP, Rules, number, switch
from rummy_env.families.one_deck import piles

PLAYERS, HAND_SIZE = 2, 3

GO_OUT = piles.FIRST_OWN_ACTION  # by the card discarded


class Phase(IntEnum):
    DRAW = 0
    PLAY = 1


class End(IntEnum):
    OUT = 1
    STOCK = 2
    MAX_TURNS = 3


@dataclass(frozen=True)
class TrioRules(Rules):
    allow_discard_taken: bool = switch(False)
    """The card just taken may be discarded."""
    target_score: int = number(50, 1, 10**9)
    """This score wins a match."""
    max_turns: int = number(200, 1, MAX_TURN_CAP)
    """The hand is a draw after this many turns."""


DTYPES = game_dtypes(
    TrioRules,
    PLAYERS,
    End,
    hand=piles.public_fields(PLAYERS),
    hidden=piles.hidden_fields(PLAYERS),
    own=piles.OWN_FIELDS,
)
