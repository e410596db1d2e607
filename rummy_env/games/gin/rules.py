"""This module declares gin's rules, presets, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from rummy_env.cards import RANK_COUNT, SUIT_COUNT
from rummy_env.engine import fields
from rummy_env.engine.records import game_dtypes
from rummy_env.engine.rules import MAX_TURN_CAP, Rules, choice, number, switch
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck import piles

PLAYERS = 2
FULL_HAND = 10
MAX_BONUS = 10_000

PASS = piles.FIRST_OWN_ACTION
BIG_GIN = PASS + 1
KNOCK = BIG_GIN + 1


class Phase(IntEnum):
    DRAW = 0
    DISCARD = 1
    OFFER = 2  # take the first up-card, or pass
    STOCK_ONLY = 3  # both passed it
    WALL = 4  # take the last discard in order to knock, or pass
    MUST_KNOCK = 5  # it was taken


class End(IntEnum):
    KNOCK = 1
    UNDERCUT = 2
    TIE = 3
    GIN = 4
    BIG_GIN = 5
    WALL = 6
    MAX_TURNS = 7
    REPETITION = 8
    MAX_TAKES = 9


class NextDealer(IntEnum):
    WINNER = 0
    LOSER = 1
    ALTERNATE = 2


@dataclass(frozen=True)
class GinRules(Rules):
    """The defaults are the preset `standard`."""

    knock_limit: int | str = number(10, 0, 10, word="upcard")
    """A knock may leave this much deadwood at most. With `upcard`, the first up-card sets it."""
    gin_bonus: int = number(25, 0, MAX_BONUS)
    """Gin earns this bonus."""
    big_gin_bonus: int | None = number(31, 0, MAX_BONUS, none=True)
    """Big gin earns this bonus. With none, there is no big gin."""
    undercut_bonus: int = number(25, 0, MAX_BONUS)
    """An undercut earns this bonus."""
    undercut_on_tie: bool = switch(True)
    """Equal deadwood is an undercut; otherwise nobody scores."""
    spade_doubles: bool = switch(False)
    """A spade as first up-card doubles the hand's score."""
    first_upcard_offer: bool = switch(True)
    """The first up-card is offered to each player."""
    allow_discard_taken: bool = switch(False)
    """The card just taken may be discarded."""
    wall_size: int = number(2, 0, 10)
    """This many cards of the stock are never drawn."""
    wall_knock: bool = switch(False)
    """The last discard may be taken in order to knock."""
    repetition_draws: bool = switch(False)
    """The hand is a draw if two turns in a row discard the card that they took."""
    max_takes: int | None = number(None, 1, MAX_TURN_CAP, none=True)
    """The hand is a draw at this many takes from the pile."""
    target_score: int | None = number(100, 1, 10**9, none=True)
    """This score wins a match. With none, a match is one hand."""
    box_bonus: int = number(0, 0, MAX_BONUS)
    """At the end of a match, each hand won earns this bonus."""
    game_bonus: int = number(0, 0, MAX_BONUS)
    """The match's winner earns this bonus."""
    shutout_bonus: int = number(0, 0, MAX_BONUS)
    """This replaces `game_bonus` if the loser never scored."""
    next_dealer: str = choice(NextDealer.WINNER)
    """This says who deals after a scored hand."""
    max_turns: int | None = number(200, 1, MAX_TURN_CAP, none=True)
    """The hand is a draw after this many turns. None is 30,000."""
    ranks: int = number(RANK_COUNT, 1, RANK_COUNT)
    """The pack has this many ranks, from the ace up."""
    suits: int = number(SUIT_COUNT, 1, SUIT_COUNT)
    """The pack has this many suits, in the order clubs, diamonds, hearts, spades."""
    hand_size: int = number(FULL_HAND, 1, FULL_HAND)
    """Each seat is dealt this many cards."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if full_stock(self) <= self.wall_size:
            cards = self.ranks * self.suits
            raise InvalidInput(
                f"a pack of {cards} cards (ranks={self.ranks}, suits={self.suits}) is too small: "
                f"two hands of {self.hand_size}, the up-card, a card to draw and a wall of "
                f"{self.wall_size} need {cards - full_stock(self) + self.wall_size + 1}; "
                "raise ranks or suits, or lower hand_size or wall_size"
            )


def full_stock(rules: GinRules) -> int:
    """Return how many cards the deal leaves."""
    return rules.ranks * rules.suits - PLAYERS * rules.hand_size - 1


PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "online": {
        "knock_limit": 9,
        "gin_bonus": 20,
        "big_gin_bonus": None,
        "undercut_bonus": 10,
        "first_upcard_offer": False,
        "box_bonus": 20,
        "game_bonus": 100,
        "shutout_bonus": 200,
    },
    "oklahoma": {"knock_limit": "upcard", "spade_doubles": True, "target_score": 150},
    "straight": {"knock_limit": 0, "big_gin_bonus": None},
    "eaai": {"big_gin_bonus": None, "next_dealer": "alternate"},
    "open_spiel": {
        "first_dealer": 1,
        "big_gin_bonus": None,
        "undercut_on_tie": False,
        "allow_discard_taken": True,
        "wall_knock": True,
        "repetition_draws": True,
        "max_takes": 50,
        "target_score": None,
        "max_turns": None,
    },
    "mini": {
        "ranks": 4,
        "suits": 3,
        "hand_size": 4,
        "first_dealer": 1,
        "knock_limit": 4,
        "gin_bonus": 10,
        "big_gin_bonus": None,
        "undercut_bonus": 10,
        "first_upcard_offer": False,
        "wall_size": 0,
        "max_turns": 4,
        "target_score": 50,
        "next_dealer": "alternate",
    },
}

DTYPES = game_dtypes(
    GinRules,
    PLAYERS,
    End,
    hand=[
        *piles.public_fields(PLAYERS),
        ("takes", "i2"),  # from the pile, the first offer aside
        fields.card("first_upcard"),
        ("returned_card", "?"),  # the last turn discarded the card that it took
    ],
    hidden=piles.hidden_fields(PLAYERS),
    own=piles.OWN_FIELDS,
)
