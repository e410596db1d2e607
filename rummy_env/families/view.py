"""What every game's View can say of its cards by name."""

from typing import ClassVar

from rummy_env.cards import NAMES, NO_CARD, names_in
from rummy_env.core.setup import spec_of
from rummy_env.core.view import View
from rummy_env.display.picture.table import draw_table
from rummy_env.errors import InvalidInput
from rummy_env.jit import Record

JUST_TAKEN = "it was taken from the pile this turn, so it may not be discarded yet"
KEEP_A_DISCARD = "a card must be left to discard"
NO_MELD_YET = "to lay off, you need a meld of your own first"


def listed(names: list[str]) -> str:
    return " ".join(names) or "none"


class CardView(View):
    _move_forms: ClassVar[str]

    @property
    def _play(self) -> Record:
        return self._public["play"]

    @property
    def _is_playing(self) -> bool:
        """Whether the mover has drawn, in a game with melds on the table."""
        return self.phase == "play" and not self.is_over

    def _names_by_seat(self, field: str) -> list[list[str]]:
        return [names_in(cards) for cards in self._per_seat(self._play[field])]

    @property
    def phase(self) -> str:
        """The part of the turn, such as "draw". Each game's page names its own."""
        return spec_of(self.setup).phases(self._play["phase"]).name.lower()

    @property
    def hand_sizes(self) -> list[int]:
        """Per seat, how many cards it holds."""
        return self._per_seat(self._play["hand_sizes"])

    @property
    def stock_size(self) -> int:
        """How many cards are left to draw."""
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
    def discarded(self) -> list[list[str]]:
        """Per seat, the cards it has discarded in this hand."""
        return self._names_by_seat("discarded")

    @property
    def passed(self) -> list[list[str]]:
        """Per seat, the up-cards it did not take."""
        return self._names_by_seat("passed")

    def _repr_svg_(self) -> str:
        return draw_table(self).svg()

    def _unknown_move(self, words: list[str]) -> InvalidInput:
        return InvalidInput(
            f"unknown move {' '.join(words)!r}; "
            f"choose from draw stock, draw discard, discard 7h, {self._move_forms}"
        )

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
