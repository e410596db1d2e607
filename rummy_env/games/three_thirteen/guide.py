"""This guide helps a person to play three thirteen."""

from rummy_env.cards import SUITS
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase, TableMeld
from rummy_env.display.words import format_card, plural_rank
from rummy_env.families.guides.cards import MAX_SUGGESTED
from rummy_env.families.packs.guide import PacksGuide, as_table_meld


class ThreeThirteenGuide(PacksGuide):
    def table_facts(self) -> list[str]:
        view = self.view
        facts = [f"Round {view.round}", f"Wild: {plural_rank(view.wild_rank)}"]
        if view.setup.episode == "match":
            facts[0] += f" of {view.setup.rules.last_round}"
        return facts if view.first_out is None or view.is_over else [*facts, "Last turns"]

    def seat_facts(self, seat: int) -> list[str]:
        return ["went out"] if seat == self.view.first_out else []

    def wild_cards(self) -> set[str]:
        return {"Jk", *(self.view.wild_rank + suit for suit in SUITS)}

    def table_melds(self) -> list[TableMeld]:
        both = zip(self.view.melds, self.view._melds_as_laid(), strict=True)
        return [as_table_meld(meld)._replace(cards=cards) for meld, cards in both]

    def _ask_to_draw(self) -> str:
        ways = super()._ask_to_draw()
        return ways if self.view.first_out is None else f"this is your last turn: {ways}"

    def _ask_to_play(self) -> str:
        if self.view.first_out is not None:
            return "pick your last discard; what is then not in melds counts against you"
        if self.suggested():
            return "you can go out, with the right discard"
        return super()._ask_to_play()

    def _goes_out(self, move: str) -> bool:
        if move.startswith("discard") and self.view.setup.rules.auto_go_out:
            return self.game_after([move]).view().first_out == self.view.seat
        return move.startswith("out")

    def suggested(self) -> list[Offer]:
        outs = [step for step in self._single_steps if self._goes_out(step.moves[0])]
        return outs[:MAX_SUGGESTED]

    def _offer(self, move: str) -> Offer:
        if not self._goes_out(move):
            return super()._offer(move)
        verb, card = move.split()
        place = "pile" if verb == "discard" else ""
        return Offer(f"Discard {format_card(card)} and go out", [move], [card], place)

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        if after.first_out != self.view.first_out:
            return [f"discarded {format_card(words[1])}", "went out"]
        return super()._deeds(words, after)
