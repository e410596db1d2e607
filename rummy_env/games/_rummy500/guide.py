"""500 for a person at the table."""

from rummy_env.games._tabled.guide import TabledGuide


class Rummy500Guide(TabledGuide):
    is_pile_spread = True

    def seat_facts(self, seat: int) -> list[str]:
        points = self.view.tabled[seat]
        return [f"{points} on the table"] if points else []
