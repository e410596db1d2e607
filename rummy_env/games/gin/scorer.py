"""This scorer arranges a gin hand in melds, and explains its scores."""

from collections.abc import Sequence
from functools import cached_property

from rummy_env.display.scorer import Declaration, Hand, Line, Scorer
from rummy_env.display.words import format_cards, plural
from rummy_env.families.one_deck.view import board_in
from rummy_env.games.gin.arranging import check_melds, defender_hand, in_lay_off_order, knocker_hand
from rummy_env.games.gin.rules import End


class GinScorer(Scorer):
    def hand(self) -> Hand:
        shown = self._shown_hand(self.view.seat) if self.is_hand_over else None
        return shown or knocker_hand(self.view, board_in(self.view))

    def _layout(self, against: list[list[str]] | None) -> Declaration:
        if against is not None:
            check_melds(against, self.view.hand)
        elif self.is_hand_over and self._reason < End.WALL and self.view.seat != self._last_mover:
            against = self._knocker.melds
        else:
            return super()._layout(None)
        defence = defender_hand(self.view, board_in(self.view), against)
        return Declaration(defence.melds, in_lay_off_order(defence.laid_off, against))

    def match_lines(self, seat: int) -> list[Line]:
        match = self.view._public["match"]
        bonuses, won = match["bonuses"].tolist(), int(match["hands_won"][seat])
        if not bonuses[seat]:
            return []
        boxes = self.rules.box_bonus * won
        is_shutout = self.view.totals[1 - seat] == bonuses[1 - seat]
        lines = [
            Line(f"Box bonus for {plural(won, 'hand')} won", boxes),
            Line("Shutout bonus" if is_shutout else "Game bonus", bonuses[seat] - boxes),
        ]
        return [line for line in lines if line.points]

    @cached_property
    def _knocker(self) -> Hand:
        return knocker_hand(self.view, int(self.view._play["known"][self._last_mover]))

    @cached_property
    def _defender(self) -> Hand:
        cards = int(self.view._play["known"][1 - self._last_mover])
        return defender_hand(self.view, cards, self._knocker.melds)

    def _shown_hand(self, seat: int) -> Hand | None:
        if self._reason >= End.WALL:
            return None
        return self._knocker if seat == self._last_mover else self._defender

    def _headline(self, names: Sequence[str]) -> str:
        if self._reason >= End.WALL:
            return f"{self._why_drawn()} Nobody scored."
        knocker, defender = names[self._last_mover], names[1 - self._last_mover]
        defence = self._defender
        opening = {End.GIN: "went gin", End.BIG_GIN: "went big gin"}.get(
            End(self._reason), f"knocked with {self._knocker.deadwood}"
        )
        laid_off = f"laid off {format_cards(defence.laid_off)} and " if defence.laid_off else ""
        answer = {
            End.UNDERCUT: f"undercut with {defence.deadwood}",
            End.TIE: f"tied with {defence.deadwood}, so nobody scored",
        }.get(End(self._reason), f"had {defence.deadwood} deadwood")
        return f"{knocker} {opening}. {defender} {laid_off}{answer}."

    def _why_drawn(self) -> str:
        if self._reason == End.WALL:
            left = self.view.stock_size
            return f"The stock ran {'down to ' + plural(left, 'card') if left else 'out'}."
        if self._reason == End.REPETITION:
            return "Both players took the up-card and put it straight back."
        if self._reason == End.MAX_TAKES:
            return f"The hand reached its limit of {plural(self.rules.max_takes, 'pile draw')}."
        return self._turn_limit_text()

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        if seat != self._result["winner"]:
            return []
        knock, defence = self._knocker.deadwood, self._defender.deadwood
        if self._reason == End.UNDERCUT:
            lines = [
                Line("The knocker's deadwood", knock),
                Line("Less own deadwood", -defence),
                Line("Undercut bonus", self.rules.undercut_bonus),
            ]
        else:
            lines = [Line("The defender's deadwood", defence)]
            if self._reason == End.KNOCK:
                lines.append(Line("Less own deadwood", -knock))
            elif self._reason == End.GIN:
                lines.append(Line("Gin bonus", self.rules.gin_bonus))
            else:
                lines.append(Line("Big gin bonus", self.rules.big_gin_bonus))
        if self.view._is_doubled:
            lines.append(Line("Doubled for a spade up-card", sum(line.points for line in lines)))
        return lines

    def _hand_goal(self) -> str:
        if self.view.knock_limit == 0:
            return "Go gin, with every card in a meld, to win the hand."
        return "Knock with less deadwood than your opponent, or go gin, to win the hand."

    def _match_goal(self) -> str:
        if self.rules.target_score is None:
            return self._hand_goal()
        return f"The first to {plural(self.rules.target_score, 'point')} wins."
