"""Kalooki 51 in words: the View's own facts and refusals."""

from rummy_env.families.packs.piles import DRAW_DISCARD
from rummy_env.families.packs.view import SHARED_ACTIONS
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.text import table_actions
from rummy_env.families.tabled.view import TabledView

ACTIONS = (*SHARED_ACTIONS, *table_actions(SHAPES))

_WHY_NOT_TAKEN = {
    "to_open": "before opening, it may be taken only for an opening made this turn",
    "must_use": "it could not be put on the table this turn",
    "after_opening": "these rules ask for an opening first",
}


class OpeningView(TabledView):
    _shapes = SHAPES
    _move_forms = "meld 7h 8h 9h, layoff Th 0, release 5s 0, release Jh Js 0"

    @property
    def stakes(self) -> list[int]:
        """Per seat, the units won less the units paid."""
        return self._per_seat(self._public["match"]["stakes"])

    def _opening_due(self) -> str:
        table = self._play["table"]
        more = " more" if table["count"] > table["first_new"] else ""
        pure = ", one of them a run with no joker" if table["needs_pure_run"] else ""
        return f"open with new melds worth {table['points_due']}{more} points{pure}"

    def _why_illegal(self, action: int) -> str:
        if action == DRAW_DISCARD and self.phase == "draw":
            return _WHY_NOT_TAKEN[self.setup.rules.discard_draw]
        return super()._why_illegal(action)
