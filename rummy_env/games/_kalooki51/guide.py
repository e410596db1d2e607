"""Kalooki 51 and European kalooki for a person at the table."""

from rummy_env.games._tabled.guide import TabledGuide


class OpeningGuide(TabledGuide):
    def table_facts(self) -> list[str]:
        rules = self.view.setup.rules
        facts = [f"Open with {rules.opening_points} points"] if rules.opening_points else []
        return facts + ["Open with a pure run"] * rules.opening_needs_pure_run

    def seat_facts(self, seat: int) -> list[str]:
        facts = super().seat_facts(seat) or ["opened"] * self.view.opened[seat]
        stake = self.view.stakes[seat]
        return [*facts, f"stakes {stake:+}"] if stake else facts
