"""Rummy for a person at the table."""

from rummy_env._display.guide import Guide, TableMeld


class RummyGuide(Guide):
    def table_melds(self) -> list[TableMeld]:
        return [TableMeld(owner, cards, [""] * len(cards)) for owner, cards in self.view.table]
