"""A guide explains a View to a person: the facts on the table, and the moves that can be made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rummy_env.core.view import View
from rummy_env.display.table_melds import Phrase, TableMeld


class Offer(NamedTuple):
    """An offer is a legal move in the form in which a person picks it."""

    label: str
    """A button shows this, as in "Discard 7♥" or "Lay off 7♠ on 4♠ 5♠ 6♠"."""
    moves: list[str]
    """These text moves make it, in order."""
    cards: list[str]
    """It uses these cards of the hand."""
    place: str = ""
    """A click here makes the move: "stock", "pile" (to take its top card or to discard), "pile:3"
    (a card by its index in `discard_pile`) or "meld:0". It is "" if only a button does."""

    @property
    def target(self) -> str:
        """Return the place. A new meld has none yet, so it gets "melds", the area for all melds."""
        return self.place or ("melds" if self.moves[0].startswith("meld") else "")


class Guide(ABC):
    """Each game's spec names a subclass. A guide reads nothing but the View."""

    is_pile_spread = False
    """This says whether every card of the pile can be taken, and so must be seen."""
    is_pile_taken_whole = False
    """This says whether a draw from the pile takes all of it."""
    scores_lay_offs = False
    """This says whether a card on another's meld scores for the seat that laid it."""

    def __init__(self, view: View) -> None:
        self.view = view

    def table_facts(self) -> list[str]:
        """Return facts of a few words each, such as "Knock at 10 or less"."""
        return []

    def seat_facts(self, seat: int) -> list[str]:
        """Return facts of a few words each, such as "2 red threes" or "dropped"."""
        return ["out of the match"] if self.view.eliminated[seat] else []

    def table_melds(self) -> list[TableMeld]:
        """Return the melds in the order in which text moves number them."""
        return []

    def wild_cards(self) -> set[str]:
        return set()

    def card_under_stock(self) -> str | None:
        """Return any card that lies face up beside the stock for the whole hand."""
        return None

    @abstractmethod
    def prompt(self) -> str:
        """Return a sentence that says what the seat may or must do, or "" if it is not to move."""

    @abstractmethod
    def offers(self, picked: Sequence[str] = ()) -> list[Offer]:
        """Return the legal moves that use exactly the picked cards, the most natural first.

        With no card picked, these are the moves without cards, and the places for a card that was
        shown already. Before the draw, they are the moves that take a card from the pile and put
        it on the table with the picked ones.
        """

    def offers_at(self, picked: Sequence[str], place: str) -> list[Offer]:
        """Return the moves that put the picked cards on a place, or with none, that click it."""
        return [offer for offer in self.offers(picked) if offer.target == place]

    def places(self) -> list[str]:
        """Return every place that can be clicked."""
        deeper = len(self.view.discard_pile) - 1 if self.is_pile_spread else 0
        melds = [f"meld:{number}" for number in range(len(self.table_melds()))]
        return ["stock", "pile", *(f"pile:{index}" for index in range(deeper)), "melds", *melds]

    @abstractmethod
    def why_not(self, picked: Sequence[str], place: str = "") -> str:
        """Return why the picked cards make no move, or none at `place`. It is "" if they do."""

    @abstractmethod
    def playable(self) -> set[str]:
        """Return the cards of the hand that some legal move uses. Before the draw none does."""

    @abstractmethod
    def suggested(self) -> list[Offer]:
        """Return the legal moves with cards that are worth pointing out, except plain discards."""

    @abstractmethod
    def offer_for(self, action: int) -> Offer:
        """Return the offer for one legal action."""

    def advice(self, choose: Callable[[View], int]) -> Offer:
        """Return an agent's move, complete even if it takes several actions."""
        return self.offer_for(choose(self.view))

    @abstractmethod
    def phrases(self, action: int, after: View) -> list[Phrase]:
        """Return what the mover did by `action`, with no subject, as in "took 7♥ from the pile".

        This guide has any seat's view before the action. `after` is the same seat's view after it,
        from `game_at_hand_end` if the action ends a hand. A trivial step gives no phrase.
        """


def guide_for(view: View) -> Guide:
    return view.setup._spec.guide_class(view)
