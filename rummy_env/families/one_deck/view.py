"""A one-deck View gives its cards by name, and reads the text moves that these games share."""

from rummy_env.cards import CARDS, INDEX, NAMES, names_in
from rummy_env.core.view import Plan, View
from rummy_env.engine.spec import Action
from rummy_env.families.view import CardView

CARD_NAMES = tuple(NAMES[card] for card in CARDS)
"""The names are in the order of a plane."""

SHARED_ACTIONS = (
    Action("draw stock", "draw stock"),
    Action("draw discard", "draw discard"),
    *(Action(f"discard {NAMES[card]}", "discard", (INDEX[card],)) for card in CARDS),
)


class OneDeckView(CardView):
    @property
    def hand(self) -> list[str]:
        """Return this seat's cards by name, by suit and then by rank."""
        return names_in(board_in(self))

    @property
    def known(self) -> list[list[str]]:
        """Return, for each seat, the cards that everyone knows it to hold."""
        return self._names_by_seat("known")

    @property
    def unseen(self) -> list[str]:
        """Return the cards whose place this seat does not know."""
        plane = self.setup._layouts["planes"].slices["unseen"]
        marks = self._views.encode("planes")[0, plane]
        return [NAMES[card] for card, mark in zip(CARDS, marks, strict=True) if mark]

    def _plans_for(self, words: list[str]) -> list[Plan]:
        return [self._actions_for(words)]

    def _actions_for(self, words: list[str]) -> list[int]:
        return [self._action_named(words)]


def board_in(view: View) -> int:
    """Return the hand, as a bit for each card."""
    return int(view._records[0]["hand"])
