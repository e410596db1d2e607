"""Canasta for a person at the table."""

from rummy_env._display.guide import TableMeld
from rummy_env._display.words import counted
from rummy_env.games._canasta.rules import CANASTA_SIZE, SIDES, WILD_CARDS
from rummy_env.games._cards import names_in
from rummy_env.games._packs.guide import PacksGuide

_WILDS = frozenset(names_in(WILD_CARDS))


class CanastaGuide(PacksGuide):
    def table_facts(self) -> list[str]:
        view = self.view
        facts = ["Pile frozen"] if view.is_frozen else []
        if not any((meld.owner - view.seat) % SIDES == 0 for meld in view.melds):
            facts.append(f"First meld: {view.minimum[view.seat]} points")
        return facts

    def seat_facts(self, seat: int) -> list[str]:
        is_partner = seat != self.view.seat and (seat - self.view.seat) % SIDES == 0
        threes = self.view.red_threes[seat]
        return ["partner"] * is_partner + [counted(threes, "red three")] * (threes > 0)

    def wild_cards(self) -> set[str]:
        return set(_WILDS)

    def table_melds(self) -> list[TableMeld]:
        melds = []
        for owner, _, cards, (rank,) in self.view.melds:
            meanings = [rank * (card in _WILDS) for card in cards]
            kind = "mixed canasta" if any(meanings) else "natural canasta"
            melds.append(TableMeld(owner, cards, meanings, kind * (len(cards) >= CANASTA_SIZE)))
        return melds
