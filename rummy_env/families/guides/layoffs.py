"""This guide lays off several cards at once, where a card may fit a run only after another has."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from rummy_env.cards import cards_less
from rummy_env.core.game import Game
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import TableMeld, joker_note
from rummy_env.display.words import format_cards
from rummy_env.errors import IllegalMove
from rummy_env.families.guides.melding import MeldingGuide, place_of


def _related(cards: list[str], meld: TableMeld) -> list[str]:
    """Return the jokers, and the cards of a set's rank or of a run's suit."""
    part, face = 0 if meld.is_set else 1, meld.faces[0]
    return [card for card in cards if card == "Jk" or card[part] == face[part]]


class LayoffGuide(MeldingGuide):
    @abstractmethod
    def _layoff_steps(self) -> Iterable[Offer]:
        """Yield each one-card lay-off that the mask leaves possible, with its meld as its place."""

    def _ends(self, number: int) -> list[str]:
        """Return the words that may follow a meld's number in a lay-off."""
        return [""]

    def _in_reach(self, cards: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Yield each meld that one of the cards fits now, with the cards of its rank or suit."""
        places = {step.place for step in self._layoff_steps() if step.cards[0] in cards}
        for number, meld in enumerate(self._melds):
            if place_of(number) in places:
                yield number, _related(cards, meld)

    def _long_layoffs(self, cards: list[str]) -> list[Offer]:
        """Return the legal ways to put all of two or more cards on one meld."""
        offers: dict[str, Offer] = {}
        for number, related in self._in_reach(cards) if len(cards) > 1 else ():
            for offer in self.layoff_chains(number, cards) if related == cards else ():
                if len(offer.cards) == len(cards):
                    offers.setdefault(offer.label, offer)
        return list(offers.values())

    def layoff_chains(self, number: int, cards: list[str]) -> Iterator[Offer]:
        """Yield a lay-off for each meld that some of the cards can make of one on the table."""
        old, ends = self._melds[number], self._ends(number)
        seen = [old]

        def extend(world: Game, moves: list[str], left: list[str]) -> Iterator[Offer]:
            for card in dict.fromkeys(left[:1] if old.is_set else left):  # A set has no order.
                for move in (f"layoff {card} {number} {end}".strip() for end in ends):
                    try:
                        trial = self.game_after([move], world)
                    except IllegalMove:
                        continue
                    if (meld := self._melds_in(trial.view())[number]) not in seen:
                        seen.append(meld)
                        yield self._chain(number, meld, [*moves, move])
                        yield from extend(trial, [*moves, move], cards_less(left, [card]))

        return extend(self._world, [], cards)

    def _chain(self, number: int, result: TableMeld, moves: list[str]) -> Offer:
        old = self._melds[number]
        laid, meanings = result.cards_beyond(old), cards_less(result.stands_for, old.stands_for)
        note = "" if old.is_set else joker_note(meanings)
        label = f"Lay off {format_cards(laid)} on {self._meld_name(number)}{note}"
        return Offer(label, moves, laid, place_of(number))

    def _reason_against(self, cards: list[str]) -> str:
        """Explain a refusal. The cards may begin a lay-off, or have a table set's rank."""
        if len(cards) > 1 and not any(self._candidate_plays(cards)):
            begun = [number for number, related in self._in_reach(cards) if related == cards]
            ranks = {card[0] for card in self._naturals(cards)}
            sets = [
                at for at, meld in enumerate(self._melds) if {f[0] for f in meld.faces} == ranks
            ]
            if meant := begun + sets:
                return self._reason_to_add(cards, meant[0])
        return super()._reason_against(cards)

    def _reason_to_add(self, cards: list[str], number: int) -> str:
        """Explain why a card has no place on a meld, or why the longest lay-off cannot go on."""
        if strays := cards_less(cards, _related(cards, self._melds[number])):
            return self._refusal([f"layoff {strays[0]} {number}"])
        begun = max(
            self.layoff_chains(number, cards), key=lambda chain: len(chain.cards), default=None
        )
        moves, laid = (begun.moves, begun.cards) if begun else ([], [])
        card = cards_less(cards, laid)[0]
        reason = self._refusal([*moves, f"layoff {card} {number}"])
        return f"after {' '.join(laid)}, {card} cannot go there: {reason}" if laid else reason

    def playable(self) -> set[str]:
        """Add the cards of long lay-offs. Any card of a long meld is in a shortest one already."""
        cards = super().playable()
        if self._has_drawn:
            for number, related in self._in_reach(self._hand):
                for offer in self.layoff_chains(number, related) if set(related) - cards else ():
                    cards.update(offer.cards)
                    if cards.issuperset(related):
                        break
        return cards
