"""Where melds go on the table, a guide joins the engine's small steps into whole moves."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

from rummy_env.cards import MELD_SIZE, RANK_COUNT, cards_less
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import MeldPhrase, Phrase, TableMeld, duplicate_tags, joker_note
from rummy_env.display.words import format_cards, join_words
from rummy_env.families.guides.cards import MAX_SUGGESTED, CardGuide, is_among, is_discard


def place_of(number: int) -> str:
    return f"meld:{number}"


def new_meld(move: str, cards: list[str], stands_for: Iterable[str] = ()) -> Offer:
    return Offer(f"Meld {format_cards(cards)}{joker_note(list(stands_for))}", [move], cards)


class MeldingGuide(CardGuide):
    _addition = "laid off {} on {}"
    _adding_verb = "lay off"

    @staticmethod
    @abstractmethod
    def _melds_in(view: View) -> list[TableMeld]: ...

    @abstractmethod
    def _candidate_plays(self, cards: list[str]) -> Iterable[Offer]:
        """Yield the plays that just these cards might make, legal or not, likeliest first."""

    @cached_property
    def _melds(self) -> list[TableMeld]:
        return self._melds_in(self.view)

    @cached_property
    def _duplicate_tags(self) -> list[str]:
        return duplicate_tags(self._melds)

    def table_melds(self) -> list[TableMeld]:
        return list(self._melds)

    def _meld_name(self, number: int, end: str = "") -> str:
        """Name a meld unambiguously, with the end if a card might fit either one."""
        meld = self._melds[number]
        is_nearly_round = end and not meld.is_set and len(meld.cards) >= RANK_COUNT - 1
        name = f"the {end} end of {meld.name}" if is_nearly_round else meld.name
        return f"{name} ({tag})" if (tag := self._duplicate_tags[number]) else name

    def _naturals(self, cards: Iterable[str]) -> list[str]:
        wilds = self.wild_cards()
        return [card for card in cards if card not in wilds]

    def _goes_out(self, offer: Offer) -> bool:
        return len(offer.cards) == len(self._hand)

    def _label_going_out(self, offer: Offer) -> Offer:
        return offer._replace(label=f"{offer.label} and go out") if self._goes_out(offer) else offer

    def offer_for(self, action: int) -> Offer:
        return self._label_going_out(super().offer_for(action))

    def advice(self, choose: Callable[[View], int]) -> Offer:
        """Follow the agent for as long as its steps add up to one offer."""
        action, seat = choose(self.view), self.view.seat
        first, best, world = self.offer_for(action), None, self._world.clone()
        while self._has_drawn and self.view.setup.actions[action].kind != "discard":
            world.step(action)
            whole = self._offer_leading_to(self._melds_in(world.view(seat)))
            if best and not whole:
                break
            best = whole
            if world.is_over or world.to_move != seat:
                break
            action = choose(world.view())
        return best or first

    def _offer_leading_to(self, melds: list[TableMeld]) -> Offer | None:
        before = [card for meld in self._melds for card in meld.cards]
        after = [card for meld in melds for card in meld.cards]
        for offer in self._plays_with(cards_less(after, before)):
            if self._melds_in(self.game_after(offer.moves).view()) == melds:
                return offer
        return None

    def _plays_with(self, cards: list[str]) -> list[Offer]:
        return [offer for offer in self.offers(cards) if not is_discard(offer)]

    def _ask_to_play(self) -> str:
        verbs = {self._verb_of(step) for step in self._single_steps if not is_discard(step)}
        if not verbs:
            return super()._ask_to_play()
        meld_first = sorted(verbs, key=lambda verb: (verb != "meld", verb))
        return f"pick cards to {join_words(meld_first, 'or')}, or one card to discard"

    def _verb_of(self, play: Offer) -> str:
        """Return the words that follow "pick cards to"."""
        return "meld" if play.target == "melds" else self._adding_verb

    def _ask_to_open(self, opening: str) -> str:
        if self._kinds == {"discard"}:
            return f"pick a card to discard, as you cannot yet {opening}"
        return f"you may {opening}, a meld at a time, or pick a card to discard"

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        if not cards:
            return self._steps_with(cards)
        if not self._has_drawn:
            takes = (take for draw in self._pile_draws for take in self._takes_with(draw, cards))
            return [*{take.label: take for take in takes}.values(), *self._steps_with(cards)]
        plays = [play for play in self._candidate_plays(cards) if not self._refusal(play.moves)]
        discards = filter(is_discard, self._steps_with(cards))
        return [*map(self._label_going_out, plays), *discards]

    @cached_property
    def _pile_draws(self) -> list[Offer]:
        setup = self.view.setup
        steps = zip(self.view.legal_actions(), self._single_steps, strict=True)
        kinds = setup._spec.habits.pile_draws
        return [step for action, step in steps if setup.actions[action].kind in kinds]

    def _cards_from(self, place: str) -> list[str]:
        """Return the card at a place in the pile, and those above it."""
        return self.view.discard_pile[int(place.partition(":")[2] or -1) :]

    def _are_related(self, cards: Iterable[str]) -> bool:
        """Return whether the natural cards share a rank or a suit, as those of one meld do."""
        naturals = self._naturals(cards)
        return any(len({card[part] for card in naturals}) <= 1 for part in (0, 1))

    def _takes_with(self, draw: Offer, cards: list[str]) -> Iterator[Offer]:
        """Yield offers that draw from the pile, and then play the picked cards with the card
        reached. They use as few as possible of the other natural cards that the draw brings."""
        reached, *above = self._cards_from(draw.place)
        played = [*cards, reached]
        if not self._are_related(played):
            return
        guide = type(self)(self.game_after(draw.moves).view())
        helpers = [card for card in self._naturals(above) if self._are_related([*played, card])]
        for count in range(MELD_SIZE):
            picks = ([*played, *more] for more in combinations(helpers, count))
            if plays := [play for pick in picks for play in guide.offers(pick)]:
                for label, moves, _, _ in plays:
                    label = f"{draw.label}, then {label[0].lower()}{label[1:]}"
                    yield Offer(label, [*draw.moves, *moves], cards, draw.place)
                return

    def _reason_to_take(self, picked: Sequence[str], place: str) -> str:
        draw = self._draw_at(place)
        if reason := self._refusal([draw]):
            return reason
        guide, card = type(self)(self.game_after([draw]).view()), self._cards_from(place)[0]
        reason = guide._reason_against(sorted([*picked, card]))
        return f"{reason}. To take {card} without melding, put your cards back"

    def _reason_against(self, cards: list[str]) -> str:
        if len(cards) == 1:
            return super()._reason_against(cards)
        play = next(iter(self._candidate_plays(cards)), None)
        return self._refusal(play.moves) if play else self._reason_to_meld(cards)

    def _reason_at(self, cards: list[str], place: str) -> str:
        for play in self._candidate_plays(cards):
            if play.target == place:
                return self._refusal(play.moves)
        if place == "melds":
            return self._reason_to_meld(cards)
        return self._reason_to_add(cards, int(place.removeprefix("meld:")))

    def _reason_to_meld(self, cards: list[str]) -> str:
        """Explain why the cards are no new meld."""
        return self._refusal([f"meld {' '.join(sorted(cards, key=self._hand.index))}"])

    @abstractmethod
    def _reason_to_add(self, cards: list[str], number: int) -> str:
        """Explain why the cards cannot all go on one meld."""

    def suggested(self) -> list[Offer]:
        if not self._has_drawn:
            return []
        if last_moves := [offer for offer in self.offers(self._hand) if self._goes_out(offer)]:
            return last_moves[:1]
        chosen: list[Offer] = []
        for cards in sorted(filter(self._is_worthwhile, self._short_plays()), key=self._priority):
            similar = (offer for offer in chosen if (not offer.place) == (len(cards) >= MELD_SIZE))
            if not any(is_among(self._naturals(cards), offer.cards) for offer in similar):
                plays = map(self._extend_offer, self._plays_with(cards)[:1])
                chosen += [play for play in plays if play not in chosen]
            if len(chosen) == MAX_SUGGESTED:
                break
        return chosen

    def _short_plays(self) -> Iterable[list[str]]:
        """Yield the cards of each shortest meld and lay-off."""
        return (step.cards for step in self._single_steps if not is_discard(step))

    def _is_worthwhile(self, cards: list[str]) -> bool:
        """Return whether a play spends few wild cards, or is needed to meet a duty or to go out."""
        is_needed = "discard" not in self._kinds or len(cards) + 1 >= len(self._hand)
        return is_needed or 2 * len(self._naturals(cards)) > len(cards)

    def _priority(self, cards: list[str]) -> tuple[int, ...]:
        return len(cards) - len(self._naturals(cards)), -len(cards)

    def _extend_offer(self, offer: Offer) -> Offer:
        """Add to an offer all the natural cards that can go with it."""
        for card in dict.fromkeys(self._naturals(cards_less(self._hand, offer.cards))):
            if any(card[0] == other[0] or card[1] == other[1] for other in offer.cards):
                for longer in self.offers([*offer.cards, card]):
                    if longer.place == offer.place:
                        return self._extend_offer(longer)
        return offer

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        phrases = [*super()._deeds(words, after), *self._table_changes(after)]
        return phrases if after.hand_sizes[self.view.to_move] else [*phrases, "went out"]

    def _table_changes(self, after: View) -> Iterator[Phrase]:
        for number, meld in enumerate(self._melds_in(after)):
            old = self._melds[number] if number < len(self._melds) else None
            if old and (taken := format_cards(old.cards_beyond(meld))):
                if given := format_cards(meld.cards_beyond(old)):
                    yield f"swapped {given} for the {taken} in {old.name}"
                else:
                    yield f"borrowed {taken} from {old.name}"
            elif meld != old:
                yield MeldPhrase(number, old, meld, self._addition)
