"""This scorer arranges a rummy hand in melds, and explains its scores."""

from collections.abc import Sequence

from rummy_env.cards import parse_card
from rummy_env.display.scorer import Hand, Line, Scorer
from rummy_env.display.words import by_rank, plural
from rummy_env.engine.records import NOBODY
from rummy_env.families.one_deck.arranging import arrange_hand
from rummy_env.families.one_deck.melds import Melding, value_of
from rummy_env.families.one_deck.view import board_in
from rummy_env.games.rummy.rules import End
from rummy_env.games.rummy.table import melding_in_hand
from rummy_env.jit import Array, entry_point


@entry_point("display")
def _after_king(views: Array) -> int:
    return melding_in_hand(views[0].public).after_king


@entry_point("display")
def _value(views: Array, cards: int) -> int:
    return value_of(cards, melding_in_hand(views[0].public))


class RummyScorer(Scorer):
    def hand(self) -> Hand:
        after_king = _after_king(self.view._records)
        return arrange_hand(board_in(self.view), Melding(after_king, self.rules.ace_value))

    def caption(self, hand: Hand) -> str:
        melded = sum(1 << parse_card(card) for meld in hand.melds for card in meld)
        return self._caption_with_melds(hand, _value(self.view._records, melded))

    @property
    def _has_gone_out(self) -> bool:
        return self._reason in (End.OUT, End.RUMMY)

    @property
    def _were_hands_counted(self) -> bool:
        return self._has_gone_out or self.rules.stalemate_scoring == "lowest_hand"

    def _shown_hand(self, seat: int) -> Hand | None:
        if not self._were_hands_counted:
            return None
        cards = by_rank(self.view.known[seat], self.rules.ace_mode != "low")
        return Hand([], [], cards, self._shown_deadwood(seat))

    def _headline(self, names: Sequence[str]) -> str:
        winner = int(self._result["winner"])
        if self._has_gone_out:
            how = "rummy, with every card in one turn" if self._reason == End.RUMMY else "out"
            return f"{names[winner]} went {how}."
        why = {
            End.STOCK: "The stock ran out for the last time.",
            End.STALEMATE: "No card that was left could ever be played.",
        }.get(End(self._reason)) or self._turn_limit_text()
        if winner != NOBODY:
            return (
                f"{why} {names[winner]} had the lowest hand, with {self._shown_deadwood(winner)}."
            )
        if self._were_hands_counted:
            return f"{why} The lowest hands were level, so nobody scored."
        return f"{why} Nobody scored."

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        if seat != self._result["winner"]:
            return []
        opponents = [opponent for opponent in range(len(names)) if opponent != seat]
        lines = [
            Line(self._cards_held_text(opponent, names), self._shown_deadwood(opponent))
            for opponent in opponents
        ]
        if self._reason == End.RUMMY:
            times, held = self.rules.rummy_multiplier, sum(line.points for line in lines)
            lines.append(Line(f"Times {times} for a rummy", (times - 1) * held))
        elif not self._has_gone_out:
            each = ", once for each rival" if len(opponents) > 1 else ""
            lines.append(Line(f"Less own hand{each}", -self._shown_deadwood(seat) * len(opponents)))
        return lines

    def _match_goal(self) -> str:
        if self.rules.num_deals is None:
            return f"The first to {plural(self.rules.target_score, 'point')} wins."
        return f"The highest total after {plural(self.rules.num_deals, 'hand')} wins."
