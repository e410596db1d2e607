"""Gin's hands in melds, and its scores in words."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rummy_env.core.view import play_of, public_of, records_of
from rummy_env.display.scorer import Hand, Line, Scorer
from rummy_env.display.words import card_signs, counted
from rummy_env.families.one_deck.arranging import arranged
from rummy_env.families.one_deck.melds import PLAIN, Melding
from rummy_env.families.one_deck.view import board_in
from rummy_env.games.gin.rules import End
from rummy_env.games.gin.scoring import is_doubled, lay_out
from rummy_env.jit import Array, entry_point


class _Knock(NamedTuple):
    knocker: Hand
    defender: Hand
    is_doubled: bool


@entry_point("display")
def _layout_and_doubling(views: Array, hand: int) -> tuple[int, int, bool]:
    _, layout = lay_out(hand, views[0].public.play.left_out)
    return layout.table_runs, layout.set_layoffs, is_doubled(views[0].public)


class GinScorer(Scorer):
    def hand(self) -> Hand:
        return arranged(board_in(self.view), PLAIN)

    def match_lines(self, seat: int) -> list[Line]:
        match = public_of(self.view)["match"]
        bonuses, won = match["bonuses"].tolist(), int(match["hands_won"][seat])
        if not bonuses[seat]:
            return []
        boxes = self.rules.box_bonus * won
        is_shutout = self.view.totals[1 - seat] == bonuses[1 - seat]
        lines = [
            Line(f"Box bonus for {counted(won, 'hand')} won", boxes),
            Line("Shutout bonus" if is_shutout else "Game bonus", bonuses[seat] - boxes),
        ]
        return [line for line in lines if line.points]

    @cached_property
    def _knock(self) -> _Knock:
        hands = play_of(self.view)["known"].tolist()
        knocking, defending = hands[self._last_mover], hands[1 - self._last_mover]
        runs, fourth_cards, doubled = _layout_and_doubling(records_of(self.view), knocking)
        rest = arranged(knocking & ~runs, PLAIN)
        knocker = rest._replace(melds=arranged(runs, PLAIN).melds + rest.melds)
        defences = [arranged(defending, PLAIN)]
        if knocker.deadwood:
            defences.append(arranged(defending, Melding(table_runs=runs, set_layoffs=fourth_cards)))
        return _Knock(knocker, min(defences, key=lambda hand: hand.deadwood), doubled)

    def _shown(self, seat: int) -> Hand | None:
        if self._reason >= End.WALL:
            return None
        return self._knock.knocker if seat == self._last_mover else self._knock.defender

    def _headline(self, names: Sequence[str]) -> str:
        if self._reason >= End.WALL:
            return f"{self._why_drawn()} Nobody scored."
        knocker, defender = names[self._last_mover], names[1 - self._last_mover]
        defence = self._knock.defender
        opening = {End.GIN: "went gin", End.BIG_GIN: "went big gin"}.get(
            End(self._reason), f"knocked with {self._knock.knocker.deadwood}"
        )
        laid_off = f"laid off {card_signs(defence.laid_off)} and " if defence.laid_off else ""
        answer = {
            End.UNDERCUT: f"undercut with {defence.deadwood}",
            End.TIE: f"tied with {defence.deadwood}, so nobody scored",
        }.get(End(self._reason), f"had {defence.deadwood} deadwood")
        return f"{knocker} {opening}. {defender} {laid_off}{answer}."

    def _why_drawn(self) -> str:
        if self._reason == End.WALL:
            left = self.view.stock_size
            return f"The stock ran {'down to ' + counted(left, 'card') if left else 'out'}."
        if self._reason == End.REPETITION:
            return "Both players took the up-card and put it straight back."
        if self._reason == End.MAX_TAKES:
            return f"The hand reached its limit of {counted(self.rules.max_takes, 'pile draw')}."
        return self._turn_cap()

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        if seat != self._result["winner"]:
            return []
        knock, defence = self._knock.knocker.deadwood, self._knock.defender.deadwood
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
        if self._knock.is_doubled:
            lines.append(Line("Doubled for a spade up-card", sum(line.points for line in lines)))
        return lines

    def _hand_goal(self) -> str:
        if self.view.knock_limit == 0:
            return "Go gin, with every card in a meld, to win the hand."
        return "Knock with less deadwood than your opponent, or go gin, to win the hand."

    def _match_goal(self) -> str:
        if self.rules.target_score is None:
            return self._hand_goal()
        return f"The first to {counted(self.rules.target_score, 'point')} wins."
