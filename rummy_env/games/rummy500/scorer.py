"""This scorer explains the scores of 500."""

from collections.abc import Sequence

from rummy_env.display.scorer import Line
from rummy_env.display.words import plural
from rummy_env.families.tabled.scorer import TabledScorer
from rummy_env.games.rummy500.rules import End


class Rummy500Scorer(TabledScorer):
    def _headline(self, names: Sequence[str]) -> str:
        mover = names[self._last_mover]
        has_chosen = self.rules.empty_stock != "ends_hand"
        stop = f"{mover} stopped, with the stock empty." if has_chosen else "The stock ran out."
        how = {End.OUT: f"{mover} went out.", End.STOP: stop}.get(End(self._reason))
        return f"{how or self._turn_limit_text()} {self._top_scorers_text(names)}"

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        lines = [Line("Cards on the table", self.view.tabled[seat])]
        if self.view.hand_sizes[seat]:
            lines.append(Line("Cards left in hand", -self._shown_deadwood(seat)))
        return lines

    def _hand_goal(self) -> str:
        return "The highest score wins: cards on the table, less cards left in hand."

    def _match_goal(self) -> str:
        return f"A sole leader with {plural(self.rules.target_score, 'point')} or more wins."
