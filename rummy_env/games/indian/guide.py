"""This guide helps a person to play Indian rummy."""

from rummy_env.cards import names_in
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase
from rummy_env.display.words import format_card, plural_rank
from rummy_env.families.guides.cards import MAX_SUGGESTED
from rummy_env.families.packs.guide import PacksGuide


class IndianGuide(PacksGuide):
    def table_facts(self) -> list[str]:
        rank = self.view.wild_rank
        return [f"Wild: {plural_rank(rank)}"] if rank else []

    def seat_facts(self, seat: int) -> list[str]:
        return super().seat_facts(seat) or (["dropped"] if self.view.dropped[seat] else [])

    def wild_cards(self) -> set[str]:
        return set(names_in(self.view._play["wild"]))

    def card_under_stock(self) -> str | None:
        return self.view.set_aside

    def _ways_to_draw(self) -> list[str]:
        ways = super()._ways_to_draw()
        return [*ways, "drop out of this hand"] if "drop" in self._kinds else ways

    def _ask_to_play(self) -> str:
        if self.suggested():
            return "you can declare, with the right discard"
        return super()._ask_to_play()

    def _is_valid_declaration(self, move: str) -> bool:
        """Return whether a move declares validly. A house rule also allows wrong declarations."""
        if not move.startswith("declare"):
            return False
        is_checked = not self.view.setup.rules.allow_wrong_declare
        return is_checked or not self.game_after([move]).view().dropped[self.view.seat]

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        """Put a wrong declaration after the discard, so that no careless key press makes it."""
        offers = super()._find_offers(cards)
        is_valid = any(self._is_valid_declaration(offer.moves[0]) for offer in offers)
        return offers[::-1] if cards and not is_valid else offers

    def suggested(self) -> list[Offer]:
        valid = [step for step in self._single_steps if self._is_valid_declaration(step.moves[0])]
        return valid[:MAX_SUGGESTED]

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["declare", card]:
                ending = "declare" if self._is_valid_declaration(move) else "declare wrongly"
                return Offer(f"Discard {format_card(card)} and {ending}", [move], [card])
            case ["drop"]:
                cost = self.game_after([move]).view()._play["forfeits"][self.view.seat]
                return Offer(f"Drop for {cost} points", [move], [])
        return super()._offer(move)

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        match words:
            case ["declare", card]:
                ending = "declared wrongly" if after.dropped[self.view.to_move] else "declared"
                return [f"discarded {format_card(card)}", ending]
            case ["drop"]:
                return ["dropped"]
        return super()._deeds(words, after)
