"""This module declares three thirteen's rules, records and action numbers."""

from dataclasses import dataclass
from enum import IntEnum

from rummy_env.cards import DECK_SIZE, MELD_SIZE
from rummy_env.engine import fields
from rummy_env.engine.records import NOBODY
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
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.piles import FIRST_OWN_ACTION, packs_dtypes
from rummy_env.families.tabled.table import table_dtype

MAX_PLAYERS = 6
ROUNDS = 11
EXTRA_CARDS = 2
"""A round deals this many cards more than its number."""

LONGEST_HAND = ROUNDS + EXTRA_CARDS
JOKER_VALUE = 20
MIN_STOCK = 10

GO_OUT = FIRST_OWN_ACTION  # by the card discarded


class Phase(IntEnum):
    DRAW = 0
    PLAY = 1


class End(IntEnum):
    OUT = 1
    MAX_TURNS = 2


class AceMode(IntEnum):
    LOW = 0
    HIGH_LOW = 1


class CourtValues(IntEnum):
    TEN = 0
    RANK = 1


@dataclass(frozen=True)
class ThreeThirteenRules(Rules):
    players: int = number(2, 2, MAX_PLAYERS)
    """The game has this many seats."""
    num_decks: int = number(None, 1, 3, none=True)
    """The pack has this many decks, and round 11 must leave a stock of 10. None is one for every
    two players, rounded up."""
    jokers_per_deck: int = number(0, 0, 2)
    """Each deck has this many jokers, which are wild in every round."""
    first_round: int = number(1, 1, ROUNDS)
    """Play starts with this round."""
    last_round: int = number(ROUNDS, 1, ROUNDS)
    """Play ends with this round."""
    ace_mode: str = choice(AceMode.LOW)
    """`high_low` allows Q K A too."""
    ace_value: int = number_from(1, (1, 15))
    """An ace outside melds costs this much."""
    court_values: str = choice(CourtValues.TEN)
    """`rank` makes J, Q and K 11, 12 and 13."""
    wild_penalty: int | str = number("face", 0, 100, word="face")
    """Any wild card outside melds, jokers too, costs this much."""
    max_wilds_per_meld: int | None = number(None, 0, LONGEST_HAND, none=True)
    """A meld holds this many wild cards at most. A card that stands as itself is not counted."""
    all_wild_melds: bool = switch(True)
    """If false, a meld needs a card that is not wild, or is a plain set of the wild rank."""
    allow_discard_taken: bool = switch(True)
    """The card just taken may be discarded."""
    auto_go_out: bool = switch(True)
    """If false, going out is a choice made with the discard."""
    final_layoff: bool = switch(False)
    """Cards that extend the melds of the first player out cost nothing."""
    max_turns: int = number(300, 1, MAX_TURN_CAP)
    """If nobody is out, the round ends after this many turns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        by_default(self, "num_decks", (self.players + 1) // 2)
        at_most(self, "first_round", self.last_round, "with that last_round")
        cards = self.num_decks * (DECK_SIZE + self.jokers_per_deck)
        if cards - self.players * LONGEST_HAND - 1 < MIN_STOCK:
            raise InvalidInput(
                f"num_decks cannot be {self.num_decks} with {self.players} players; "
                f"round {ROUNDS} needs a stock of {MIN_STOCK}"
            )


def hand_sizes(rules: ThreeThirteenRules) -> range:
    """Return the hand size of each round."""
    return range(rules.first_round + EXTRA_CARDS, rules.last_round + EXTRA_CARDS + 1)


SHOWN = table_dtype(__name__, LONGEST_HAND // MELD_SIZE)

DTYPES = packs_dtypes(
    ThreeThirteenRules,
    MAX_PLAYERS,
    End,
    [
        ("table", SHOWN),  # the melds of the first player out
        fields.derived(("wild_rank", "i1")),
        fields.seat("first_out", minimum=NOBODY),
        fields.per_seat(MAX_PLAYERS, fields.switch("has_discarded")),
    ],
    ("round", "i1"),
)
