"""The scorers of games with several packs build on this one."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from rummy_env.cards import HIGH_ACE
from rummy_env.display.guide import guide_for
from rummy_env.display.scorer import Hand, Scorer
from rummy_env.display.words import by_rank
from rummy_env.families.packs.view import parse_card


class PacksScorer(Scorer):
    @cached_property
    def _wilds(self) -> set[str]:
        return guide_for(self.view).wild_cards()

    def _value(self, cards: Iterable[str]) -> int:
        values = self.view._play["values"]["of"].tolist()
        return sum(values[parse_card(card)] for card in cards)

    def _in_order(self, cards: Iterable[str]) -> list[str]:
        aces_follow_kings = bool(self.view._play["meld_rules"]["highest"] >= HIGH_ACE)
        return by_rank(cards, aces_follow_kings, self._wilds)

    def _hand_of(
        self, melds: list[list[str]], loose: list[str], laid_off: Sequence[str] = ()
    ) -> Hand:
        return Hand(melds, self._in_order(laid_off), self._in_order(loose), self._value(loose))

    def _shown_hand(self, seat: int) -> Hand | None:
        """Return a shown hand in which every card counts, even those in unplayed melds."""
        return self._hand_of([], self.view.known[seat])
