"""This scorer arranges a Jamaican hand in melds, and explains its scores."""

from collections.abc import Sequence
from itertools import chain

from rummy_env.cards import cards_less
from rummy_env.display.scorer import Hand, Line
from rummy_env.display.words import plural
from rummy_env.families.tabled.scorer import PenaltyScorer
from rummy_env.games.kalooki.arranging import melds_held
from rummy_env.games.kalooki.rules import End


class JamaicanScorer(PenaltyScorer):
    def hand(self) -> Hand:
        """Arrange the hand in the melds that go furthest towards the contract."""
        melds = melds_held(self.view)
        return self._hand_of(melds, cards_less(self.view.hand, chain(*melds)))

    def _headline(self, names: Sequence[str]) -> str:
        if not self._has_gone_out:
            return self._void_headline()
        if self._reason == End.BEND:
            return f"{names[self._last_mover]} bent the table: laid down and went out in one turn."
        return f"{names[self._last_mover]} went out."

    def _penalties(self, seat: int) -> list[Line]:
        times = self.rules.bend_multiplier if self._reason == End.BEND else 1
        return self._with_multiplier(super()._penalties(seat), times, "a bend")

    def _hand_goal(self) -> str:
        return "The first to lay down the contract and get rid of every card wins the hand."

    def _match_goal(self) -> str:
        return f"The lowest total after {plural(len(self.rules._deals), 'deal')} wins."
