"""This guide helps a person to play Jamaican kalooki."""

from rummy_env.cards import cards_less
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase
from rummy_env.display.words import format_card, plural
from rummy_env.families.tabled.guide import TabledGuide
from rummy_env.games.kalooki.view import melds_in_words


class JamaicanGuide(TabledGuide):
    def table_facts(self) -> list[str]:
        return [f"Deal {self.view.deal} needs", *melds_in_words(*self.view.contract)]

    def seat_facts(self, seat: int) -> list[str]:
        calls, max_calls = self.view.calls[seat], self.view.setup.rules.max_calls
        if self.view.opened[seat]:
            return ["laid down"]
        return [f"{calls} of {plural(max_calls, 'call')}"] if calls else []

    def _ask_to_draw(self) -> str:
        match self.view.phase:
            case "call":
                return f"call {self._upcard} to get it out of turn with a penalty card, or pass"
            case "answer":
                return f"{self._upcard} is called: allow that, or refuse and take it yourself"
        return super()._ask_to_draw()

    def _ends(self, number: int) -> list[str]:
        """Allow a lay-off that names no end too. It puts the card in a joker's place."""
        meld, ends = self._melds[number], super()._ends(number)
        return [*ends, ""] if "Jk" in meld.cards and not meld.is_set else ends

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        """Put passing and allowing first, as they commit the player to nothing."""
        offers = super()._find_offers(cards)
        return offers[::-1] if self.view.phase in ("call", "answer") else offers

    def _offer(self, move: str) -> Offer:
        match move:
            case "call":
                return Offer(f"Call {self._upcard}", [move], [], "pile")
            case "allow":
                return Offer("Allow and draw from the stock", [move], [], "stock")
            case "refuse":
                return Offer(f"Refuse and take {self._upcard}", [move], [], "pile")
        return super()._offer(move)

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        match words:
            case ["call"] if self._cards_gained(after, self.view.to_move):
                penalty = self._penalty(after, self.view.to_move)
                return [f"called {self._upcard}", f"got it{penalty}"]
            case ["call"]:
                return [f"called {self._upcard}"]
            case ["allow"]:
                caller = int(self.view._play["caller"])
                whom = "you" if caller == self.view.seat else "the caller"
                granted = f"let {whom} have {self._upcard}{self._penalty(after, caller)}"
                return [granted, self._describe_draw(after)]
            case ["draw", "discard"] if self.view.phase == "answer":
                return ["refused the call", f"took {self._upcard}"]
        return super()._deeds(words, after)

    def _penalty(self, after: View, caller: int) -> str:
        """Describe the penalty card. Only the caller sees which it is."""
        if self._cards_gained(after, caller) <= 1:
            return ""
        if caller != self.view.seat:
            return " with a penalty card"
        (card,) = cards_less(after.hand, [*self._hand, self.view.discard_pile[-1]])
        return f" with {format_card(card)} as the penalty card"
