"""This scorer arranges a hand of three thirteen in melds, and explains its penalties."""

from collections.abc import Sequence

from rummy_env.display.scorer import Declaration, Hand, Line
from rummy_env.display.words import format_cards
from rummy_env.families.packs.scorer import PacksScorer
from rummy_env.games.three_thirteen.arranging import arrange_hand
from rummy_env.games.three_thirteen.rules import End


class ThreeThirteenScorer(PacksScorer):
    def hand(self) -> Hand:
        return self._arrange(self.view.seat, self.view.hand)

    def _arrange(self, seat: int, cards: list[str]) -> Hand:
        if seat == self.view.first_out:  # As it was laid down, since others lay off on that.
            return self._hand_of(self.view._melds_as_laid(), [])
        melds, loose, lay_offs = arrange_hand(self.view, seat, cards, self._wilds)
        return self._hand_of(melds, loose, [card for card, _ in lay_offs])

    def _layout(self, against: list[list[str]] | None) -> Declaration:
        view = self.view
        if view.first_out in (None, view.seat):
            return super()._layout(against)
        melds, _, lay_offs = arrange_hand(view, view.seat, view.hand, self._wilds, against)
        return Declaration(melds, lay_offs)

    def _shown_hand(self, seat: int) -> Hand:
        return self._arrange(seat, self.view.known[seat])

    def _headline(self, names: Sequence[str]) -> str:
        if self._reason == End.MAX_TURNS:
            return f"{self._turn_limit_text()} Nobody went out, so every hand was counted."
        return f"{names[self.view.first_out]} went out first in round {self.view.round}."

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        if seat == self.view.first_out:
            return [Line("Went out", 0)]
        hand = self._shown_hand(seat)
        lines = [Line(f"Laid off {format_cards(hand.laid_off)}", 0)] if hand.laid_off else []
        words = "Cards outside melds" if hand.loose else "No card left over"
        return [*lines, Line(words, self._shown_deadwood(seat))]

    def _hand_goal(self) -> str:
        return "The lowest count of cards outside melds wins the hand."

    def _match_goal(self) -> str:
        return f"The lowest total after round {self.rules.last_round} wins."
