"""This scorer explains the scores of kalooki 51 and European kalooki."""

from collections.abc import Sequence

from rummy_env.display.scorer import Line
from rummy_env.display.words import plural
from rummy_env.families.tabled.scorer import PenaltyScorer
from rummy_env.games.kalooki51.rules import End


class OpeningScorer(PenaltyScorer):
    def _headline(self, names: Sequence[str]) -> str:
        if not self._has_gone_out:
            return self._void_headline()
        winner = names[self._last_mover]
        if self._reason == End.KALOOKI:
            return f"{winner} made a kalooki, all in one turn, and won 2 stakes from each loser."
        return f"{winner} went out, and won a stake from each loser."

    def _penalties(self, seat: int) -> list[Line]:
        lines = super()._penalties(seat)
        if not self.view.opened[seat] and self.rules.unopened_penalty is not None:
            lines = [Line("Never opened", self.rules.unopened_penalty)]
        times = self.rules.kalooki_multiplier if self._reason == End.KALOOKI else 1
        return self._with_multiplier(lines, times, "a kalooki")

    def _match_goal(self) -> str:
        if self.rules.num_deals is None:
            return f"A total above {self.rules.elimination_score} is out, and the last left wins."
        return f"The lowest total after {plural(self.rules.num_deals, 'deal')} wins."
