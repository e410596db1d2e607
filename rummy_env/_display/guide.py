"""What a game tells a person about a View: the facts on the table, and the moves on offer."""

from collections.abc import Sequence
from typing import NamedTuple

from rummy_env._view import View


class TableMeld(NamedTuple):
    owner: int
    cards: list[str]
    stands_for: list[str]
    """For each card, the card or rank that it stands for if it is wild, or else ""."""
    note: str = ""
    """A word or two, such as "natural canasta"."""


class Offer(NamedTuple):
    """A legal move, as a person picks it."""

    label: str
    """For a button, as in "Discard 7♥" or "Lay off on 4♠ 5♠ 6♠"."""
    moves: list[str]
    """The text moves that make it, in order."""
    cards: list[str]
    """The hand cards that it uses."""
    place: str = ""
    """Where on the table to click for it: "stock", "pile" (to take its top card or to discard),
    "pile:3" (a card by its index in `discard_pile`), "meld:0", or "" for a button alone."""


class Guide:
    """Each game's spec names its own. It reads nothing but the View."""

    is_pile_spread = False
    """Whether every card of the pile can be taken, and so must be seen."""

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

    def prompt(self) -> str:
        """What the seat, which is to move, is asked to do: one sentence, with any duty."""
        return ""

    def offers(self, picked: Sequence[str] = ()) -> list[Offer]:
        """The legal moves that use just the picked cards of the hand; with none, the moves that
        need none."""
        return []

    def why_not(self, picked: Sequence[str]) -> str:
        """Why the picked cards make no move; "" if they make one."""
        return ""

    def playable(self) -> set[str]:
        """The cards of the hand that some legal move uses."""
        return set()

    def suggested(self) -> list[Offer]:
        """The legal moves with cards, other than plain discards, that are worth pointing out."""
        return []

    def offer_for(self, action: int) -> Offer:
        """One legal action, as a person would read it."""
        return Offer(self.view.action_name(action), [self.view.action_name(action)], [])

    def tell(self, action: int, after: View) -> str:
        """What the mover did by `action`, with no subject, as in "took 7♥ from the pile".

        This guide's view is that of any seat before the action, and `after` the same seat's after
        it. It is "" for a step that is not worth telling.
        """
        return self.view.action_name(action)
