"""These scorers arrange a hand beside a table, and explain a kalooki's penalties and void deals."""

from collections.abc import Sequence

from rummy_env.display.scorer import Hand, Line
from rummy_env.engine.records import NOBODY
from rummy_env.families.packs.scorer import PacksScorer
from rummy_env.families.tabled.arranging import arrange_hand
from rummy_env.families.tabled.voids import MAX_VOIDS


class TabledScorer(PacksScorer):
    def hand(self) -> Hand:
        return self._hand_of(*arrange_hand(self.view._play, self.view.hand))

    def caption(self, hand: Hand) -> str:
        return self._caption_with_melds(hand, sum(map(self._value, hand.melds)))


class PenaltyScorer(TabledScorer):
    @property
    def _is_void(self) -> bool:
        return bool(self.view._public["match"]["voids"])

    @property
    def _has_gone_out(self) -> bool:
        return bool(self._result["winner"] != NOBODY)

    def _shown_hand(self, seat: int) -> Hand | None:
        return None if self._is_void else super()._shown_hand(seat)

    def _void_headline(self) -> str:
        why = (
            self._turn_limit_text() if self.view.end_reason == "max_turns" else "The stock ran out."
        )
        if self._is_void:
            return f"{why} The deal was void, so nobody scored."
        return f"{why} That made {MAX_VOIDS + 1} void deals in a row, so every hand was counted."

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        if self._is_void:
            return []
        return [Line("Went out", 0)] if seat == self._result["winner"] else self._penalties(seat)

    def _penalties(self, seat: int) -> list[Line]:
        return [Line("Cards left in hand", self._shown_deadwood(seat))]

    @staticmethod
    def _with_multiplier(lines: list[Line], times: int, why: str) -> list[Line]:
        more = (times - 1) * sum(line.points for line in lines)
        return [*lines, Line(f"Times {times} for {why}", more)] if times > 1 else lines
