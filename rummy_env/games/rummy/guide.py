"""This guide helps a person to play rummy."""

import contextlib
from collections.abc import Iterable, Iterator

from rummy_env.cards import NAMES, RANK_COUNT, parse_card, parse_cards, written
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import TableMeld
from rummy_env.display.words import format_card, format_cards
from rummy_env.errors import InvalidInput
from rummy_env.families.guides.layoffs import LayoffGuide
from rummy_env.families.guides.melding import new_meld, place_of
from rummy_env.games.rummy.rules import LAY_LOW
from rummy_env.games.rummy.view import as_meld, is_set


class RummyGuide(LayoffGuide):
    @staticmethod
    def _melds_in(view: View) -> list[TableMeld]:
        return [TableMeld(owner, cards, [""] * len(cards)) for owner, cards in view.table]

    def table_facts(self) -> list[str]:
        is_last = self._rebuilds(self.view) + 1 == self.view.setup.rules.stock_passes
        return ["Last stock"] if is_last else []

    def _rebuilds(self, view: View) -> int:
        return int(view._play["stocks_used"])

    def _ask_to_play(self) -> str:
        view = self.view
        must_meld = view.setup.rules.layoff_requires_meld and not view.has_melded[view.seat]
        note = "; to lay off, you need a meld of your own" if must_meld and self._melds else ""
        return super()._ask_to_play() + note

    def offer_for(self, action: int) -> Offer:
        match self.view.setup.actions[action].name.split():
            case ["layoff", card, _]:
                return self._label_going_out(self._layoff(card, action))
        return super().offer_for(action)

    def _layoff(self, card: str, action: int) -> Offer:
        number = next(
            number
            for number, meld in enumerate(self._melds)
            if action in self.view._layoffs(parse_card(card), parse_cards(meld.cards))
        )
        meld = self._meld_name(number, "low" if action >= LAY_LOW else "high")
        moves = [self.view.action_name(action)]
        return Offer(f"Lay off {format_card(card)} on {meld}", moves, [card], place_of(number))

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["meld", *cards]:
                return new_meld(move, cards)
            case ["borrow", borrowed, *cards]:
                number = next(at for at, meld in enumerate(self._melds) if borrowed in meld.cards)
                label = f"Borrow {format_card(borrowed)} to meld with {format_cards(cards)}"
                return Offer(label, [move], cards, place_of(number))
        return super()._offer(move)

    def _verb_of(self, play: Offer) -> str:
        is_borrow = play.moves[0].startswith("borrow")
        return "meld with a borrowed card" if is_borrow else super()._verb_of(play)

    def _reason_to_add(self, cards: list[str], number: int) -> str:
        """Explain a refusal. Two cards of a rank, put on a run that has a third, mean a borrow."""
        meld = self._melds[number]
        for card in () if meld.is_set or len(cards) == 1 else meld.cards:
            if is_set(parse_cards([card, *cards])):
                return self._refusal([f"borrow {card} {' '.join(cards)}"])
        ends = parse_cards([meld.cards[0], meld.cards[-1]])

        def distance(card: str) -> int:
            gaps = [(parse_card(card) - end) % RANK_COUNT for end in ends]
            return min(min(gap, RANK_COUNT - gap) for gap in gaps)

        return super()._reason_to_add(sorted(cards, key=distance), number)

    def _layoff_steps(self) -> Iterable[Offer]:
        return (step for step in self._single_steps if step.moves[0].startswith("layoff"))

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        is_one_step = len(cards) == 1
        return self._steps_with(cards) if is_one_step else super()._find_offers(cards)

    def _candidate_plays(self, cards: list[str]) -> Iterator[Offer]:
        rules, numbers = self.view.setup.rules, sorted(parse_cards(cards))
        with contextlib.suppress(InvalidInput):
            yield self._offer(f"meld {written(as_meld(numbers, rules.ace_mode))}")
        yield from self._long_layoffs(cards)
        for meld in self._melds if rules.allow_borrow and len(cards) > 1 else ():
            for end in () if meld.is_set else parse_cards([meld.cards[0], meld.cards[-1]]):
                if is_set([end, *numbers]):
                    yield self._offer(f"borrow {NAMES[end]} {written(numbers)}")
