"""Three thirteen for a person at the table."""

from collections import Counter

from rummy_env._display.guide import TableMeld
from rummy_env._display.words import plural_rank
from rummy_env.games._packs.guide import PacksGuide, shown, wilds_with


class ThreeThirteenGuide(PacksGuide):
    def table_facts(self) -> list[str]:
        view = self.view
        facts = [f"Round {view.round}", f"Wild: {plural_rank(view.wild_rank)}"]
        if view.setup.episode == "match":
            facts[0] += f" of {view.setup.rules.last_round}"
        return facts if view.first_out is None else [*facts, "Last turns"]

    def seat_facts(self, seat: int) -> list[str]:
        return ["went out"] if seat == self.view.first_out else []

    def wild_cards(self) -> set[str]:
        return wilds_with(self.view.wild_rank)

    def table_melds(self) -> list[TableMeld]:
        """The View writes each wild card as a joker; the hand that was shown says what they are."""
        melds = [shown(meld) for meld in self.view.melds]
        if not melds:
            return []
        naturals = Counter(card for meld in melds for card in meld.cards if card != "Jk")
        wilds = (Counter(self.view.known[self.view.first_out]) - naturals).elements()
        return [
            meld._replace(cards=[next(wilds) if card == "Jk" else card for card in meld.cards])
            for meld in melds
        ]
