"""The guides of games with a table of melds build on this one."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from rummy_env.cards import INDEX, NAMES, NO_CARD, along_suit, written
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import TableMeld
from rummy_env.display.words import format_card, format_cards, format_cards_in, plural_rank
from rummy_env.families.guides.layoffs import LayoffGuide
from rummy_env.families.guides.melding import new_meld, place_of
from rummy_env.families.packs.guide import PacksGuide, as_table_meld
from rummy_env.families.packs.view import parse_card, parse_cards
from rummy_env.families.tabled import text
from rummy_env.families.tabled.plays import CHOOSE, ON_SET
from rummy_env.families.tabled.view import Attempt


def _along(card: str, steps: int) -> str:
    return NAMES[along_suit(parse_card(card), steps)]


def _is_swap(offer: Offer) -> bool:
    return offer.moves[0].startswith(("swap", "release"))


def _swaps_then_oldest_meld(placing: Offer) -> tuple[bool, int, bool]:
    number = int(placing.place.removeprefix("meld:"))
    return not _is_swap(placing), number, placing.moves[0].endswith("low")


class TabledGuide(PacksGuide, LayoffGuide):
    @staticmethod
    def _melds_in(view: View) -> list[TableMeld]:
        return [as_table_meld(meld) for meld in view.melds]

    @property
    def _owed(self) -> str | None:
        card = int(self.view._play["table"]["owed"])
        return None if card == NO_CARD else NAMES[card]

    def prompt(self) -> str:
        if self.view.phase == "choice" and self._kinds:
            return f"Choose a place for {format_card(self._single_steps[0].cards[0])}."
        return super().prompt()

    def _reason_before_drawing(self, picked: Sequence[str], place: str) -> str:
        if self.view.phase != "choice":
            return super()._reason_before_drawing(picked, place)
        card = self._single_steps[0].cards[0]
        is_that_card = place.startswith("meld:") and list(picked) in ([], [card])
        if is_that_card:
            for barred in self.view._places(int(self.view._play["pending"])):
                if self._offer(" ".join(barred)).place == place:
                    return self.view._why_not_placed(barred)
            return f"{card} has been shown, and can go only on a meld that is marked for it"
        return f"first choose a place for {card}"

    def _ask_to_play(self) -> str:
        if "discard" not in self._kinds:
            return f"before you discard, {format_cards_in(self.view._duties())}"
        if self.view._play["table"]["is_opening"]:
            return self._ask_to_open(self.view._opening_due())
        return super()._ask_to_play()

    def _verb_of(self, play: Offer) -> str:
        return "swap for a joker" if _is_swap(play) else super()._verb_of(play)

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["meld", "set", *cards]:
                return new_meld(move, cards, [cards[0][0]] * cards.count("Jk"))
            case ["meld", "run", *cards]:
                known = next(at for at, card in enumerate(cards) if card != "Jk")
                jokers = (at for at, card in enumerate(cards) if card == "Jk")
                return new_meld(move, cards, (_along(cards[known], at - known) for at in jokers))
            case ["layoff", "Jk", "for", meant]:
                is_rank = len(meant) == 1
                words = f"on {plural_rank(meant)}" if is_rank else f"as {format_card(meant)}"
                return Offer(f"Lay off Joker {words}", [move], ["Jk"])
            case ["layoff", card, ("set" | "run") as kind]:
                return Offer(f"Play {format_card(card)} on a {kind}", [move], [card])
            case ["layoff", card, number, *end]:
                label = self._layoff_label(card, int(number), "".join(end))
                return Offer(label, [move], [card], place_of(int(number)))
            case ["swap" | "release", *cards, number]:
                label = (
                    f"Swap {format_cards(cards)} for the Joker in {self._meld_name(int(number))}"
                )
                return Offer(label, [move], cards, place_of(int(number)))
        return super()._offer(move)

    def _layoff_label(self, card: str, number: int, end: str) -> str:
        meld, name = self._melds[number], self._meld_name(number, end)
        if card == "Jk" and end:
            meant = _along(meld.faces[0], len(meld.cards) if end == "high" else -1)
            return f"Lay off Joker as {format_card(meant)} on {name}"
        if not end and not meld.is_set:
            return f"Put {format_card(card)} in the Joker's place in {name}"
        return f"Lay off {format_card(card)} on {name}"

    def _goes_out(self, offer: Offer) -> bool:
        is_unplaced = offer.moves[0].startswith("layoff") and not offer.place
        return super()._goes_out(offer) and not _is_swap(offer) and not is_unplaced

    @cached_property
    def _placings(self) -> list[Offer]:
        """List each lay-off and swap that fits the table, though some may leave a duty unmet."""
        held = {INDEX[card] for card in parse_cards(self._hand)} if self._kinds else ()
        actions = self.view.setup.actions
        own = (action for action in range(ON_SET, CHOOSE) if actions[action].cards[0] in held)
        places = (place for action in own for place in self.view._places(action))
        return [self._offer(" ".join(place)) for place in places]

    def _layoff_steps(self) -> Iterable[Offer]:
        return (offer for offer in self._placings if not _is_swap(offer))

    def _ends(self, number: int) -> list[str]:
        return [""] if self._melds[number].is_set else ["high", "low"]

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        if self.view.phase == "choice" and not cards:
            return self._single_steps
        return super()._find_offers(cards)

    def _candidate_plays(self, cards: list[str]) -> Iterator[Offer]:
        placings = [offer for offer in self._placings if sorted(offer.cards) == cards]
        yield from sorted(placings, key=_swaps_then_oldest_meld)
        rules = self.view._play["meld_rules"]
        for meld in text.readings(parse_cards(cards), rules, self.view._shapes):
            yield self._offer(f"meld {'run' if meld.is_run else 'set'} {written(meld.cards)}")
        yield from self._long_layoffs(cards)

    def _reason_to_add(self, cards: list[str], number: int) -> str:
        """Explain a refusal. One of the cards may free a joker, which is a move of its own."""
        for swap in filter(_is_swap, self._placings):
            if swap.place == place_of(number) and set(swap.cards) <= set(cards):
                alone = "can be swapped for the joker, but as a move of its own"
                return self._refusal(swap.moves) or f"{' '.join(swap.cards)} {alone}"
        if reason := self.view._why_no_layoff(number):
            return str(reason)
        free = self._without_duties
        for chain in free.layoff_chains(number, cards):
            if len(chain.cards) == len(cards):
                meld = free.game_after(chain.moves).view().melds[number]
                return str(self.view._why_stuck(Attempt(cards, number, meld)))
        return LayoffGuide._reason_to_add(free, cards, number)

    @cached_property
    def _without_duties(self) -> "TabledGuide":
        """Return a guide that tries whether cards fit a meld, whatever else the turn then lacks."""
        view = type(self.view)(self.view._views._take([0]))
        table = view._play["table"]
        table["is_opening"], table["owed"], table["jokers_owed"] = False, NO_CARD, 0
        table["spare"] = len(self._hand)
        return type(self)(view)

    def _short_plays(self) -> Iterable[list[str]]:
        melds = (step for step in self._single_steps if step.moves[0].startswith("meld"))
        return (offer.cards for offer in [*melds, *self._placings])

    def _priority(self, cards: list[str]) -> tuple[int, ...]:
        due = "Jk" if self.view._play["table"]["jokers_owed"] else self._owed
        return due not in cards, *super()._priority(cards)
