"""This scorer arranges a trio hand in melds, and explains its scores."""

from rummy_env.display.scorer import Line, Scorer
from rummy_env.families.one_deck.arranging import arrange_hand
from rummy_env.families.one_deck.melds import PLAIN
from rummy_env.families.one_deck.view import board_in
from tests.trio.rules import End


class TrioScorer(Scorer):
    def hand(self):
        return arrange_hand(board_in(self.view), PLAIN)

    def _shown_hand(self, seat):
        is_shown = self._reason == End.OUT
        return arrange_hand(int(self.view._play["known"][seat]), PLAIN) if is_shown else None

    def _headline(self, names):
        if self._reason == End.OUT:
            return f"{names[self._last_mover]} went out."
        why = "The stock ran out." if self._reason == End.STOCK else self._turn_limit_text()
        return f"{why} Nobody scored."

    def _lines(self, seat, names):
        is_winner = seat == self._result["winner"]
        return [Line("The other's deadwood", self._shown_deadwood(1 - seat))] if is_winner else []

    def _hand_goal(self):
        return "Go out first, with three cards that are a meld, to win the hand."

    def _match_goal(self):
        return f"The first to {self.rules.target_score} points wins."
