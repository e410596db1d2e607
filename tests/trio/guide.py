"""This guide helps a person to play trio."""

from rummy_env.display.guide import Offer
from rummy_env.display.words import format_card
from rummy_env.families.guides.cards import CardGuide, is_discard


class TrioGuide(CardGuide):
    def suggested(self):
        return [step for step in self._single_steps if step.cards and not is_discard(step)]

    def _offer(self, move):
        match move.split():
            case ["out", card]:
                return Offer(f"Discard {format_card(card)} and go out", [move], [card])
        return super()._offer(move)

    def _rebuilds(self, view):
        return 0

    def _deeds(self, words, after):
        match words:
            case ["out", card]:
                return [f"discarded {format_card(card)}", "went out"]
        return super()._deeds(words, after)
