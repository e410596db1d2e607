"""Kalooki 51's View gives its own facts and explains refusals."""

from rummy_env.cards import RANKS
from rummy_env.display.words import join_words, plural
from rummy_env.families.packs.piles import DRAW_DISCARD
from rummy_env.families.packs.view import SHARED_ACTIONS, Meld
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.table import worth_in_run, worth_in_set
from rummy_env.families.tabled.text import table_actions
from rummy_env.families.tabled.view import Attempt, TabledView
from rummy_env.jit import entry_point

ACTIONS = (*SHARED_ACTIONS, *table_actions(SHAPES))


@entry_point("rules")
def _worth(is_run: bool, low: int, size: int) -> int:
    """Return what a meld counts towards an opening."""
    worth = 0
    for place in range(low, low + size):
        worth += worth_in_run(place) if is_run else worth_in_set(low)
    return worth


def _points_in(melds: list[Meld]) -> int:
    shapes = ((m.kind == "run", RANKS.index(m.stands_for[0][0]), len(m.cards)) for m in melds)
    return sum(_worth(*shape) for shape in shapes)


class OpeningView(TabledView):
    _shapes = SHAPES
    _move_forms = "meld 7h 8h 9h, layoff Th 0, swap 5s 0, swap Jh Js 0"

    @property
    def stakes(self) -> list[int]:
        """Return the stakes that each seat has won, less those it has paid."""
        return self._per_seat(self._public["match"]["stakes"])

    def _lacks_pure_run(self, melds: list[Meld]) -> bool:
        has_one = any(meld.kind == "run" and "Jk" not in meld.cards for meld in melds)
        return self.setup.rules.opening_needs_pure_run and not has_one

    def _opening_due(self) -> str:
        table = self._play["table"]
        points, begun = int(table["points_due"]), self.melds[table["first_new"] :]
        needs = [plural(points, "more point" if begun else "point")] if points else []
        needs += ["a run with no joker"] if self._lacks_pure_run(begun) else []
        if not begun:
            return f"open with {join_words(needs) or 'any meld'}"
        return f"finish opening with {join_words(needs)}" if needs else ""

    def _why_stuck(self, attempt: Attempt) -> str:
        table, melds = self._play["table"], self.melds
        if not table["is_opening"] or len(attempt.cards) > table["spare"]:
            return super()._why_stuck(attempt)
        melds[attempt.number : attempt.number + 1] = [attempt.meld]
        opening, needed = melds[table["first_new"] :], self.setup.rules.opening_points
        duties = ["meld a run with no joker"] if self._lacks_pure_run(opening) else []
        duties += self._cards_due(attempt)
        if (made := _points_in(opening)) < needed:
            return (
                f"that makes {made} of the {needed} points that you need to open, and you cannot "
                f"{join_words(['meld the rest', *duties])} this turn"
            )
        return f"that would leave no way to {join_words(duties) or 'finish opening'} in this turn"

    def _why_illegal(self, action: int) -> str:
        if action != DRAW_DISCARD or self.phase != "draw":
            return super()._why_illegal(action)
        rules = self.setup.rules
        pure = " and a run with no joker" if rules.opening_needs_pure_run else ""
        opening = f"open with {rules.opening_points} points{pure}"
        if rules.discard_draw == "after_opening":
            return f"the top discard may be taken only after you {opening}"
        if rules.discard_draw == "to_open":
            rule = "until you have opened, the top discard may be taken only to open with it"
            return f"{rule}, and with {self.upcard} you cannot {opening}"
        rule = "the top discard may be taken only to go on the table at once"
        first = "" if self.opened[self.seat] else f", since you must first {opening}"
        return f"{rule}, and {self.upcard} could not{first}"

    def _describe_cards(self) -> list[str]:
        stakes = [f"Stakes won: {self.stakes}"] if any(self.stakes) else []
        return [*super()._describe_cards(), *self._describe_deals("make a kalooki"), *stakes]
