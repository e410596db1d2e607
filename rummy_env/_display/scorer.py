"""What a game tells a person about a hand's worth: its best melds, and how it was scored."""

from collections.abc import Sequence
from typing import NamedTuple

from rummy_env._view import View


class Hand(NamedTuple):
    """Each card of a hand is in just one of these lists."""

    melds: list[list[str]]
    """A run goes from low to high, with its wild cards in their places."""
    laid_off: list[str]
    """Cards that count as melded because they fit another's meld."""
    loose: list[str]
    deadwood: int
    """What the loose cards count by the rules."""


class Line(NamedTuple):
    words: str
    points: int


class SeatScore(NamedTuple):
    hand: Hand | None
    """None where the cards stay hidden from the viewer."""
    lines: list[Line]
    """They add up to the seat's points for the hand."""


class Showdown(NamedTuple):
    headline: str
    """How the hand ended, in a sentence or two."""
    seats: list[SeatScore]


class Scorer:
    """Each game's spec names its own. It reads nothing but the View."""

    def __init__(self, view: View) -> None:
        self.view = view

    @property
    def is_hand_over(self) -> bool:
        return bool(self.view._public["play"]["result"]["reason"])

    def hand(self) -> Hand:
        """The viewer's own cards, in their best melds."""
        return Hand([], [], self.view.hand, 0)

    def showdown(self, names: Sequence[str]) -> Showdown:
        """For the view of a hand that is over: see `last_look`."""
        return Showdown("", [SeatScore(None, []) for _ in names])

    def match_lines(self, seat: int) -> list[Line]:
        """For the view of a match that is over: the bonuses that its end added to a total."""
        return []

    def goal(self) -> str:
        """How the match is won, in a sentence."""
        return ""
