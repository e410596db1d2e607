"""Indian rummy for a person at the table."""

from rummy_env._display.words import plural_rank
from rummy_env.games._cards import names_in
from rummy_env.games._packs.guide import PacksGuide


class IndianGuide(PacksGuide):
    def table_facts(self) -> list[str]:
        rank = self.view.wild_rank
        return [f"Wild: {plural_rank(rank)}"] if rank else []

    def seat_facts(self, seat: int) -> list[str]:
        return super().seat_facts(seat) or ["dropped"] * self.view.dropped[seat]

    def wild_cards(self) -> set[str]:
        return set(names_in(self.view._play["wild"]))

    def card_under_stock(self) -> str | None:
        return self.view.set_aside
