"""A View of several packs gives its cards by name, and reads the text moves these games share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rummy_env.cards import INDEX, NAMES, cards_less
from rummy_env.cards import parse_card as any_card
from rummy_env.cards import parse_cards as any_cards
from rummy_env.core.view import Plan
from rummy_env.engine.spec import Action, Cards
from rummy_env.families.packs.bags import names_in_counts
from rummy_env.families.packs.piles import DISCARD
from rummy_env.families.view import CardView, format_names


class Meld(NamedTuple):
    owner: int
    kind: str
    """The kind is "set" or "run"."""
    cards: list[str]
    """A run goes from low to high."""
    stands_for: list[str]
    """For a run, this has each joker as the card it stands for. For a set, it has only the rank."""


def parse_card(name: str) -> int:
    return any_card(name, jokers=True)


def parse_cards(names: Cards) -> list[int]:
    return any_cards(names, jokers=True)


def card_actions(verb: str, kind: str, also: str = "") -> Iterator[Action]:
    return (Action(f"{verb} {name}", kind, (INDEX[card],), also) for card, name in NAMES.items())


CARD_NAMES = tuple(NAMES.values())
"""The names are in the order of a plane."""

SHARED_ACTIONS = (
    Action("draw stock", "draw stock"),
    Action("draw discard", "draw discard"),
    *card_actions("discard", "discard"),
)


class PacksView(CardView):
    @property
    def hand(self) -> list[str]:
        """Return this seat's cards by name, with each copy repeated."""
        return names_in_counts(self._records[0]["hand"])

    @property
    def known(self) -> list[list[str]]:
        """Return, for each seat, the cards that everyone knows it to hold."""
        return [names_in_counts(known) for known in self._play["known"][: self.setup.players]]

    @property
    def unseen(self) -> list[str]:
        """Return the cards whose place this seat does not know."""
        unplaced = names_in_counts(self._play["unplaced"]) + self.known[self.seat]
        return cards_less(unplaced, self.hand)

    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        match words:
            case ["layoff", name, "for", meant]:  # A card, or just a rank.
                meant = "t" if meant == "10" else meant
                meant = meant if len(meant) == 1 else NAMES[parse_card(meant)]
                words = f"layoff {NAMES[parse_card(name)]} for {meant}".lower().split()
        return [[self._action_named(words)]]

    def _out_of_order(self, action: int) -> str | None:
        """Explain why an action does not fit the phase, which is `draw` or `play`."""
        if self.phase == "draw":
            return "draw stock or draw discard first" if action >= DISCARD else None
        return "a card has been drawn already" if action < DISCARD else None

    def _describe_cards(self) -> list[str]:
        lines = super()._describe_cards()
        if rebuilds := int(self._play["rebuilds"]):
            cards = format_names(names_in_counts(self._play["recycled"]))
            lines.append(f"New stocks made from the pile: {rebuilds}; the last was of: {cards}")
        return lines
