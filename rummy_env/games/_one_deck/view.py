"""A one-deck View with its cards by name, and the text moves that these games share."""

from enum import IntEnum
from typing import ClassVar

from rummy_env._engine.jit import Record
from rummy_env._engine.spec import Action
from rummy_env._errors import InvalidInput
from rummy_env._view import View
from rummy_env.games._one_deck.cards import CARDS, NAMES, NO_CARD, names_in, parse_card
from rummy_env.games._one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK

INDEX = {card: index for index, card in enumerate(CARDS)}

SHARED_ACTIONS = (
    Action("draw stock", "draw stock"),
    Action("draw discard", "draw discard"),
    *(Action(f"discard {NAMES[card]}", "discard", (INDEX[card],)) for card in CARDS),
)


def listed(names: list[str]) -> str:
    return " ".join(names) or "none"


class OneDeckView(View):
    _phases: ClassVar[type[IntEnum]]
    _move_forms: ClassVar[str]

    @property
    def _play(self) -> Record:
        return self._public["play"]

    @property
    def _hand(self) -> int:
        return int(self._views._records[0]["hand"])

    def _names_by_seat(self, field: str) -> list[list[str]]:
        return [names_in(cards) for cards in self._per_seat(self._play[field])]

    @property
    def phase(self) -> str:
        return self._phases(self._play["phase"]).name.lower()

    @property
    def hand(self) -> list[str]:
        return names_in(self._hand)

    @property
    def hand_sizes(self) -> list[int]:
        return self._per_seat(self._play["hand_sizes"])

    @property
    def stock_size(self) -> int:
        return int(self._play["stock_size"])

    @property
    def discard_pile(self) -> list[str]:
        """The top card is last."""
        return [NAMES[card] for card in self._play["pile"][: self._play["pile_size"]].tolist()]

    @property
    def upcard(self) -> str | None:
        """The top of the pile, until the mover has drawn."""
        card = int(self._play["upcard"])
        return None if card == NO_CARD else NAMES[card]

    @property
    def known(self) -> list[list[str]]:
        """Per seat, the cards that everyone knows it to hold."""
        return self._names_by_seat("known")

    @property
    def discarded(self) -> list[list[str]]:
        """Per seat, the cards it has discarded in this hand."""
        return self._names_by_seat("discarded")

    @property
    def passed(self) -> list[list[str]]:
        """Per seat, the up-cards it did not take."""
        return self._names_by_seat("passed")

    @property
    def discard_turns(self) -> dict[str, int]:
        """The turn, from 1, on which each discarded card was last discarded."""
        turns = self._play["discard_turn"].tolist()
        return {NAMES[card]: turn for card, turn in zip(CARDS, turns, strict=True) if turn}

    @property
    def unseen(self) -> list[str]:
        """The cards whose place this seat does not know."""
        marks = self._views.encode("planes")[0, self.setup.layout["unseen"]]
        return [NAMES[card] for card, mark in zip(CARDS, marks, strict=True) if mark]

    def _actions_for(self, words: list[str]) -> list[int]:
        match words:
            case ["draw", "stock"]:
                return [DRAW_STOCK]
            case ["draw", "discard"]:
                return [DRAW_DISCARD]
            case ["discard", name]:
                return [DISCARD + INDEX[parse_card(name)]]
        raise InvalidInput(
            f"unknown move {' '.join(words)!r}; "
            f"choose from draw stock, draw discard, discard 7h, {self._move_forms}"
        )

    def _missing_cards(self, action: int) -> str | None:
        cards = [CARDS[index] for index in self.setup.actions[action].cards]
        missing = [NAMES[card] for card in cards if not self._hand >> card & 1]
        return f"{' '.join(missing)} is not in the hand" if missing else None

    def _barred_discard(self, action: int) -> str | None:
        (index,) = self.setup.actions[action].cards
        if CARDS[index] == self._play["taken"] and not self.setup.rules.allow_discard_taken:
            return "it was taken from the pile this turn"
        return None

    def _describe_cards(self) -> list[str]:
        lines = [
            f"Phase: {self.phase}",
            f"Hand: {listed(self.hand)}",
            f"Pile, top last: {listed(self.discard_pile)}",
            f"Stock: {self.stock_size} cards",
        ]
        for seat, (size, known) in enumerate(zip(self.hand_sizes, self.known, strict=True)):
            if seat != self.seat:
                lines.append(f"Seat {seat}: {size} cards, known: {listed(known)}")
        return lines
