"""This module declares the rules and records of kalooki 51, and so of European kalooki."""

from dataclasses import dataclass
from enum import IntEnum

from rummy_env.engine import fields
from rummy_env.engine.rules import (
    MAX_TURN_CAP,
    Rules,
    at_most,
    choice,
    number,
    number_from,
    switch,
)
from rummy_env.families.packs.bags import MAX_DECKS
from rummy_env.families.packs.piles import MAX_JOKERS, packs_dtypes
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.table import TABLE

MAX_PLAYERS = 5
HAND_SIZE = 13


class Phase(IntEnum):
    DRAW = turns.DRAW
    PLAY = turns.PLAY
    CHOICE = turns.CHOICE


class End(IntEnum):
    OUT = 1
    KALOOKI = 2
    VOID = 3
    MAX_TURNS = 4


class AceMode(IntEnum):
    HIGH_LOW = 0
    HIGH = 1


class DiscardDraw(IntEnum):
    FREE = 0
    TO_OPEN = 1
    MUST_USE = 2
    AFTER_OPENING = 3


class ReleasedJoker(IntEnum):
    USE_NOW = 0
    KEEP = 1


@dataclass(frozen=True)
class OpeningRules(Rules):
    """The defaults are kalooki 51's."""

    players: int = number(2, 2, MAX_PLAYERS)
    """The game has this many seats: at most 4, except in European kalooki."""
    num_decks: int = number(2, 2, MAX_DECKS)
    """The pack has this many decks."""
    num_jokers: int = number(2, 0, MAX_JOKERS)
    """The pack has this many jokers in all."""
    opening_points: int = number(51, 0, 150)
    """An opening needs this many points."""
    opening_needs_pure_run: bool = switch(False)
    """An opening must include a run with no joker."""
    ace_mode: str = choice(AceMode.HIGH_LOW)
    """`high` forbids A 2 3."""
    longest_run: int = number_from(14, (13, 14))
    """A run holds this many cards at most. A run of 14 has an ace at each end."""
    joker_penalty: int = number(25, 0, 100)
    """A joker left in hand costs this much."""
    max_jokers_per_meld: int | None = number(None, 1, 2, none=True)
    """A meld holds this many jokers at most."""
    discard_draw: str = choice(DiscardDraw.FREE)
    """This says when the up-card may be taken."""
    released_joker: str = choice(ReleasedJoker.USE_NOW)
    """A joker freed by a swap must be played in that turn, or with `keep` may stay in the hand."""
    unopened_penalty: int | None = number(None, 0, 1000, none=True)
    """A seat that has not opened takes this penalty in place of its hand's value."""
    kalooki_multiplier: int = number(1, 1, 20)
    """A kalooki multiplies the penalties by this number."""
    elimination_score: int = number(150, 0, 10**6)
    """A seat whose total is above this is eliminated."""
    num_deals: int | None = number(None, 1, MAX_TURN_CAP, none=True)
    """A match is this many scored deals, with no elimination. It may not exceed `max_hands`."""
    max_turns: int = number(500, 1, MAX_TURN_CAP)
    """The deal is void after this many turns."""
    stock_rebuilds: int | str = number(1, 0, 100, word="unlimited")
    """The pile may become a new stock this many times in a deal."""
    first_upcard_free: bool = switch(False)
    """In the deal's first turn the up-card may be taken, whatever `discard_draw`."""
    release_from_full_set: bool = switch(False)
    """The last natural card releases the joker of a set such as `9c 9d 9h Jk`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        at_most(self, "num_deals", self.max_hands, "unless max_hands is raised")


DTYPES = packs_dtypes(
    OpeningRules,
    MAX_PLAYERS,
    End,
    [*turns.public_fields(TABLE, MAX_PLAYERS), ("was_open", "?")],  # the mover, before this turn
    fields.per_seat(MAX_PLAYERS, fields.signed("stakes", "i4")),
    *voids.LASTING_FIELDS,
)
