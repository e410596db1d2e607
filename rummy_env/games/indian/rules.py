"""This module declares Indian rummy's rules, records and action numbers."""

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
from rummy_env.families.packs.bags import KINDS
from rummy_env.families.packs.piles import FIRST_OWN_ACTION, packs_dtypes

MAX_PLAYERS = 6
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
    players: int = number(2, 2, MAX_PLAYERS)
    """The game has this many seats."""
    num_decks: int = number(2, 2, 3)
    """The pack has this many decks."""
    jokers_per_deck: int = number(1, 0, 2)
    """Each deck has this many printed jokers."""
    wild_cards: str | None = choice(WildCards.RANK)
    """With none, a card is still set aside, but no rank is wild."""
    max_set_size: int | None = number(4, 4, 4, none=True)
    """This changes no result, since a joker too many for a set always fits a sequence."""
    take_discarded_joker: bool = switch(False)
    """A joker may be taken on any turn."""
    allow_discard_taken: bool = switch(False)
    """The card just taken may be discarded."""
    allow_drop: bool = switch(True)
    """A seat may drop."""
    first_drop: int = number(20, 0, 1000)
    """A drop before the seat's first draw costs this much."""
    middle_drop: int = number(40, 0, 1000)
    """A later drop costs this much."""
    max_points: int | None = number(80, 1, 1000, none=True)
    """A hand's count is capped at this many points."""
    lone_pure_exempt: bool = switch(True)
    """If false, every card counts without a second sequence."""
    deal_show_half: bool = switch(True)
    """A seat that has had no turn pays half."""
    valid_loser_points: int = number_from(0, (0, 2))
    """A loser with a count of 0 pays this much."""
    allow_wrong_declare: bool = switch(False)
    """An invalid hand may be declared; that seat leaves the hand and pays 80, whatever
    `max_points`."""
    match_format: str = choice(MatchFormat.POINTS)
    """A match is one hand, `num_deals` hands, or a pool that seats drop out of."""
    num_deals: int = number(2, 1, MAX_TURN_CAP)
    """A `deals` match has this many hands. It may not exceed `max_hands`."""
    pool_limit: int = number(101, 1, 10**6)
    """In a `pool`, a seat that has paid this much is eliminated."""
    max_turns: int = number(300, 1, MAX_TURN_CAP)
    """The hand is void after this many turns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match_format == "deals":
            at_most(self, "num_deals", self.max_hands, "unless max_hands is raised")


DTYPES = packs_dtypes(
    IndianRules,
    MAX_PLAYERS,
    End,
    [
        fields.derived(("wild", "i8")),  # the joker, and the cards of the wild rank
        fields.per_seat(MAX_PLAYERS, ("forfeits", "i2")),  # what leaving the hand has cost
        fields.per_seat(MAX_PLAYERS, fields.switch("has_left")),
        fields.per_seat(MAX_PLAYERS, fields.switch("has_drawn")),
        fields.card("set_aside"),
        ("is_first_turn", "?"),
    ],
)
