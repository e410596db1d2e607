"""What a game tells a person about a View: the facts on the table, and the moves on offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rummy_env.core.view import View
from rummy_env.display.table_melds import Deed, TableMeld
from rummy_env.display.words import joined


class Offer(NamedTuple):
    """A legal move, as a person picks it."""

    label: str
    """For a button, as in "Discard 7♥" or "Lay off 7♠ on 4♠ 5♠ 6♠"."""
    moves: list[str]
    """The text moves that make it, in order."""
    cards: list[str]
    """The hand cards that it uses."""
    place: str = ""
    """Where on the table to click for it: "stock", "pile" (to take its top card or to discard),
    "pile:3" (a card by its index in `discard_pile`), "meld:0", or "" for a button alone."""

    @property
    def target(self) -> str:
        """Its place; a new meld has none yet, and goes to "melds", the mat that melds lie on."""
        return self.place or "melds" * self.moves[0].startswith("meld")


class Guide(ABC):
    """Each game's spec names its own. It reads nothing but the View."""

    is_pile_spread = False
    """Whether every card of the pile can be taken, and so must be seen."""
    scores_lay_offs = False
    """Whether a card on another's meld scores for the seat that laid it."""

    def __init__(self, view: View) -> None:
        self.view = view

    def table_facts(self) -> list[str]:
        """A few words each, such as "Knock at 10 or less"."""
        return []

    def seat_facts(self, seat: int) -> list[str]:
        """A few words each, such as "2 red threes" or "dropped"."""
        return ["out of the match"] if self.view.eliminated[seat] else []

    def table_melds(self) -> list[TableMeld]:
        """Numbered as text moves number them."""
        return []

    def wild_cards(self) -> set[str]:
        return set()

    def card_under_stock(self) -> str | None:
        """A card that lies face up beside the stock for the whole hand."""
        return None

    @abstractmethod
    def prompt(self) -> str:
        """What the seat is asked to do: one sentence, with any duty; "" if it is not to move."""

    @abstractmethod
    def offers(self, picked: Sequence[str] = ()) -> list[Offer]:
        """The legal moves that use just the picked cards of the hand, the most natural first.

        With none picked, the moves that need no picking: those without cards, and the places for
        a card that has been shown already. Before the draw, the moves that take a card of the pile
        and put it on the table with the picked ones.
        """

    def offers_at(self, picked: Sequence[str], place: str) -> list[Offer]:
        """What it means to put the picked cards on a place, or with none to click it."""
        return [offer for offer in self.offers(picked) if offer.target == place]

    def places(self) -> list[str]:
        """All that can be clicked."""
        deeper = len(self.view.discard_pile) - 1 if self.is_pile_spread else 0
        melds = [f"meld:{number}" for number in range(len(self.table_melds()))]
        return ["stock", "pile", *(f"pile:{index}" for index in range(deeper)), "melds", *melds]

    @abstractmethod
    def why_not(self, picked: Sequence[str], place: str = "") -> str:
        """Why the picked cards make no move, or none at one of `places`, as a sentence; "" if
        they make one."""

    @abstractmethod
    def playable(self) -> set[str]:
        """The cards of the hand that some legal move uses; none before the draw."""

    @abstractmethod
    def suggested(self) -> list[Offer]:
        """The legal moves with cards, other than plain discards, that are worth pointing out."""

    @abstractmethod
    def offer_for(self, action: int) -> Offer:
        """One legal action, as a person would read it."""

    def advice(self, choose: Callable[[View], int]) -> Offer:
        """An agent's move, as a whole one where it takes several actions."""
        return self.offer_for(choose(self.view))

    @abstractmethod
    def deeds(self, action: int, after: View) -> list[Deed]:
        """The parts of `tell`."""

    def tell(self, action: int, after: View) -> str:
        """What the mover did by `action`, with no subject, as in "took 7♥ from the pile".

        This guide's view is that of any seat before the action, and `after` the same seat's after
        it, from `game_at_hand_end` if the action ends a hand. It is "" for a trivial step.
        """
        return joined(map(str, self.deeds(action, after)))


def guide_for(view: View) -> Guide:
    return view.setup._spec.guide_class(view)
