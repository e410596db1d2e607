"""What the games with a table share for a person at it."""

from rummy_env._display.guide import TableMeld
from rummy_env.games._packs.guide import PacksGuide, shown


class TabledGuide(PacksGuide):
    def table_melds(self) -> list[TableMeld]:
        return [shown(meld) for meld in self.view.melds]
