"""This guide helps a person to play gin."""

from rummy_env.cards import parse_card
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase
from rummy_env.display.words import format_card
from rummy_env.families.guides.cards import MAX_SUGGESTED, CardGuide, is_discard
from rummy_env.families.one_deck.view import board_in
from rummy_env.games.gin.view import deadwood_and_limit


class GinGuide(CardGuide):
    def table_facts(self) -> list[str]:
        view, limit = self.view, self.view.knock_limit
        facts = [f"Knock at {limit} or less" if limit else "Knock only with gin"]
        if view._is_doubled:
            facts.append("Spade: scores double")
        return facts

    @property
    def _has_drawn(self) -> bool:
        return self.view.phase in ("discard", "must_knock")

    def _ask_to_draw(self) -> str:
        match self.view.phase:
            case "offer":
                return f"take the first up-card, {self._upcard}, or pass"
            case "stock_only":
                return "you both passed the up-card, so draw from the stock"
            case "wall" if "draw discard" in self._kinds:
                return f"the stock is closed: take {self._upcard} to knock, or pass to end the hand"
            case "wall":
                return f"the stock is closed and {self._upcard} gives no knock, so pass"
        return super()._ask_to_draw()

    def _ask_to_play(self) -> str:
        if "big gin" in self._kinds:
            return "all your cards are in melds, so you may go big gin"
        if "discard" not in self._kinds:
            return "you took the last discard, so pick a card to discard and knock"
        ask = super()._ask_to_play()
        return f"{ask}, and knock if you wish" if "knock" in self._kinds else ask

    def _deadwood_without(self, card: str) -> int:
        kept = board_in(self.view) & ~(1 << parse_card(card))
        deadwood, _ = deadwood_and_limit(self.view._records, kept)
        return deadwood

    def suggested(self) -> list[Offer]:
        knocks = [step for step in self._single_steps if step.cards and not is_discard(step)]
        knocks.sort(key=lambda knock: self._deadwood_without(knock.cards[0]))
        return knocks[:MAX_SUGGESTED]

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["knock"]:
                return Offer("Go big gin", [move], [])
            case ["knock", card]:
                deadwood = self._deadwood_without(card)
                ending = f"knock with {deadwood}" if deadwood else "go gin"
                return Offer(f"Discard {format_card(card)} and {ending}", [move], [card])
        return super()._offer(move)

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        match words:
            case ["pass"]:
                return [f"passed on {self._upcard}"]
            case ["knock"]:
                return ["went big gin"]
            case ["knock", card]:
                ending = "went gin" if after.end_reason == "gin" else "knocked"
                return [f"discarded {format_card(card)}", ending]
            case ["draw", "discard"] if not self._cards_gained(after, self.view.to_move):
                return [f"reached for {self._upcard} (one take too many for this hand)"]
        return super()._deeds(words, after)
