"""This guide helps a person to play 500."""

from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase
from rummy_env.display.words import format_card
from rummy_env.families.tabled.guide import TabledGuide


class Rummy500Guide(TabledGuide):
    is_pile_spread = scores_lay_offs = True

    def seat_facts(self, seat: int) -> list[str]:
        points = self.view.tabled[seat]
        return [f"{points} on the table"] if points else []

    def _ways_to_draw(self) -> list[str]:
        ways = super()._ways_to_draw()
        if self._kinds & {"dig", "dig further"}:
            ways.append("dig for a deeper card to put on the table at once")
        return [*ways, "end the hand (the stock is empty)"] if "stop" in self._kinds else ways

    def _dig(self, card: str, copy: str = "1") -> tuple[int, str]:
        """Return where in the pile a dig stops, and words for what it takes."""
        pile = self.view.discard_pile
        index = [at for at, name in enumerate(pile) if name == card][-int(copy)]
        return index, f"{len(pile) - index} cards down to {format_card(card)}"

    def _draw_at(self, place: str) -> str:
        if not place.startswith("pile:"):
            return super()._draw_at(place)
        card, *above = self.view.discard_pile[int(place.removeprefix("pile:")) :]
        return f"draw {card} {above.count(card) + 1}"

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["draw", card, *copy] if card not in ("stock", "discard"):
                index, cards = self._dig(card, *copy)
                return Offer(f"Take {cards}", [move], [], f"pile:{index}")
        return super()._offer(move)

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        offers = super()._find_offers(cards)
        digs = [offer for offer in offers if offer.place.startswith("pile:")]
        shallow_first = iter(sorted(digs, key=lambda dig: -int(dig.place.removeprefix("pile:"))))
        return [next(shallow_first) if offer in digs else offer for offer in offers]

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        match words:
            case ["draw", card, *copy] if card not in ("stock", "discard"):
                _, cards = self._dig(card, *copy)
                return [f"took {cards} from the pile"]
        return super()._deeds(words, after)
