"""Indian rummy's options, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum

from rummy_env.engine import fields
from rummy_env.engine.rules import (
    MOST_TURNS,
    Rules,
    at_most,
    choice,
    number,
    number_from,
    switch,
)
from rummy_env.families.packs.bags import KINDS
from rummy_env.families.packs.piles import FIRST_OWN_ACTION, packs_dtypes

MOST_PLAYERS = 6
HAND_SIZE = 13
WRONG_DECLARATION = 80

DECLARE = FIRST_OWN_ACTION  # by the card discarded
DROP = DECLARE + KINDS


class Phase(IntEnum):
    DRAW = 0
    PLAY = 1


class End(IntEnum):
    DECLARE = 1
    LAST_LEFT = 2
    MAX_TURNS = 3


class WildCards(IntEnum):
    RANK = 0
    NONE = 1


class MatchFormat(IntEnum):
    POINTS = 0
    DEALS = 1
    POOL = 2


@dataclass(frozen=True)
class IndianRules(Rules):
    """docs/indian.md explains each rule."""

    players: int = number(2, 2, MOST_PLAYERS)
    num_decks: int = number(2, 2, 3)
    jokers_per_deck: int = number(1, 0, 2)
    wild_cards: str | None = choice(WildCards.RANK)
    # A joker too many for a set always fits a sequence, so this changes no result.
    max_set_size: int | None = number(4, 4, 4, none=True)
    take_discarded_joker: bool = switch(False)
    allow_discard_taken: bool = switch(False)
    allow_drop: bool = switch(True)
    first_drop: int = number(20, 0, 1000)
    middle_drop: int = number(40, 0, 1000)
    max_points: int | None = number(80, 1, 1000, none=True)
    lone_pure_exempt: bool = switch(True)
    deal_show_half: bool = switch(True)
    valid_loser_points: int = number_from(0, (0, 2))
    allow_wrong_declare: bool = switch(False)
    match_format: str = choice(MatchFormat.POINTS)
    num_deals: int = number(2, 1, MOST_TURNS)
    pool_limit: int = number(101, 1, 10**6)
    max_turns: int = number(300, 1, MOST_TURNS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match_format == "deals":
            at_most(self, "num_deals", self.max_hands, "unless max_hands is raised")


DTYPES = packs_dtypes(
    IndianRules,
    MOST_PLAYERS,
    End,
    [
        fields.derived(("wild", "i8")),  # the joker, and the cards of the wild rank
        fields.per_seat(MOST_PLAYERS, ("forfeits", "i2")),  # what leaving the hand has cost
        fields.per_seat(MOST_PLAYERS, fields.switch("has_left")),
        fields.per_seat(MOST_PLAYERS, fields.switch("has_drawn")),
        fields.card("set_aside"),
        ("is_first_turn", "?"),
    ],
)
