"""Kalooki 51 in words: the View's own facts and refusals."""

from rummy_env.cards import NO_CARD
from rummy_env.families.packs.piles import DRAW_DISCARD
from rummy_env.families.packs.view import SHARED_ACTIONS
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.table import worth_in_run, worth_in_set
from rummy_env.families.tabled.text import Written, table_actions
from rummy_env.families.tabled.view import TabledView
from rummy_env.jit import entry_point

ACTIONS = (*SHARED_ACTIONS, *table_actions(SHAPES))


@entry_point("rules")
def _worth(is_run: bool, low: int, size: int) -> int:
    """Of a meld, towards an opening."""
    worth = 0
    for place in range(low, low + size):
        worth += worth_in_run(place) if is_run else worth_in_set(low)
    return worth


class OpeningView(TabledView):
    _shapes = SHAPES
    _move_forms = "meld 7h 8h 9h, layoff Th 0, release 5s 0, release Jh Js 0"

    @property
    def stakes(self) -> list[int]:
        """Per seat, the units won less the units paid."""
        return self._per_seat(self._public["match"]["stakes"])

    def _opening_due(self) -> str:
        table = self._play["table"]
        points, begun = int(table["points_due"]), self.melds[table["first_new"] :]
        has_pure_run = any(meld.kind == "run" and "Jk" not in meld.cards for meld in begun)
        needs = [f"{points} {'more ' * bool(begun)}point{'s' * (points > 1)}"] if points else []
        needs += ["a run with no joker"] if table["needs_pure_run"] and not has_pure_run else []
        verb = "finish opening" if begun else "open"
        return f"{verb} with {' and '.join(needs)}" if needs else "open with any meld"

    def _why_not_melded(self, meld: Written) -> str:
        table, needed = self._play["table"], self.setup.rules.opening_points
        made = needed - int(table["points_due"]) + _worth(meld.is_run, meld.low, len(meld.cards))
        if made < needed and len(meld.cards) <= table["spare"]:
            short = f"that makes {made} of the {needed} points that you need to open"
            return (
                f"{short}, and would leave no way to {self._duties()} in this turn"
                if table["owed"] != NO_CARD or table["needs_pure_run"]
                else f"{short}, and you cannot meld the rest this turn"
            )
        return super()._why_not_melded(meld)

    def _why_illegal(self, action: int) -> str:
        if action != DRAW_DISCARD or self.phase != "draw":
            return super()._why_illegal(action)
        rules = self.setup.rules
        pure = " and a run with no joker" * rules.opening_needs_pure_run
        opening = f"open with {rules.opening_points} points{pure}"
        if rules.discard_draw == "after_opening":
            return f"the top discard may be taken only after you {opening}"
        if rules.discard_draw == "to_open":
            rule = "until you have opened, the top discard may be taken only to open with it"
            return f"{rule}, and with {self.upcard} you cannot {opening}"
        rule = "the top discard may be taken only to go on the table at once"
        first = "" if self.opened[self.seat] else f", since you must first {opening}"
        return f"{rule}, and {self.upcard} could not{first}"
