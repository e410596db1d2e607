"""This guide helps a person to play kalooki 51 or European kalooki."""

from rummy_env.families.tabled.guide import TabledGuide


class OpeningGuide(TabledGuide):
    def table_facts(self) -> list[str]:
        rules = self.view.setup.rules
        facts = [f"Open with {rules.opening_points} points"] if rules.opening_points else []
        return [*facts, "Open with a pure run"] if rules.opening_needs_pure_run else facts

    def seat_facts(self, seat: int) -> list[str]:
        facts = super().seat_facts(seat) or (["opened"] if self.view.opened[seat] else [])
        stake = self.view.stakes[seat]
        return [*facts, f"stakes {stake:+}"] if stake else facts

    def _ways_to_draw(self) -> list[str]:
        *first, last = super()._ways_to_draw()
        view, rules = self.view, self.view.setup.rules
        is_first_turn = not view.turn and len(view.discard_pile) == 1 and not view.table
        rule = "free" if is_first_turn and rules.first_upcard_free else rules.discard_draw
        if first and rule == "to_open" and not view.opened[view.seat]:
            last += " to open with it now"
        elif first and rule == "must_use":
            last += " to put it on the table now"
        return [*first, last]
