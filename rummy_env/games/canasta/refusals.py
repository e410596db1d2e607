"""These messages say which rule of canasta forbids a move that the mask has refused."""

from rummy_env.cards import MELD_SIZE, NAMES, RANKS
from rummy_env.core.view import View
from rummy_env.display.words import plural, plural_rank
from rummy_env.families.packs.view import parse_card
from rummy_env.games.canasta.duties import STAYING
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CANASTA_SIZE,
    KIND_OF,
    MAX_WILDS,
    SIDES,
    VALUES,
    WILD_CARDS,
)

_MIN_NATURALS = 2
_NOTHING_KEPT = "that would leave you no card to keep"
_BLACK_THREES = "black threes are melded three or four at once, with no wild card, to go out"

Groups = dict[int, list[int]]
"""Cards are grouped by the rank of the meld that they would start or join."""


def _is_wild(card: int) -> bool:
    return bool(WILD_CARDS >> card & 1)


class Refusals:
    """This explains refusals to the mover. `rank` is that of the meld the cards would join."""

    def __init__(self, view: View) -> None:
        self._view, self._rules, self._due = view, view.setup.rules, view._play["duties"]
        side = view._play["sides"][view.seat % SIDES]
        self._naturals: list[int] = side["naturals"].tolist()
        self._wilds: list[int] = side["wilds"].tolist()
        self._hand = [parse_card(name) for name in view.hand]

    def _held(self, rank: int) -> list[int]:
        return [card for card in self._hand if KIND_OF[card] == rank]

    def _size(self, rank: int) -> int:
        return self._naturals[rank] + self._wilds[rank]

    @property
    def _points_due(self) -> int:
        if self._view.phase == "draw":
            return 0 if any(self._naturals) else int(self._view.minimum[self._view.seat])
        return int(self._due["points_due"])

    def cards_due(self) -> str:
        """Return what the meld that is begun still needs, as a command."""
        count, naturals = int(self._due["cards_due"]), int(self._due["naturals_due"])
        cards = plural(count, "natural card" if naturals == count else "card")
        which = f" (at least {naturals} natural)" if 0 < naturals < count else ""
        return f"add {cards}{which} to the {plural_rank(RANKS[self._due['building']])}"

    def against_taking(self, picked: Groups | None = None) -> str:
        """Explain a refused take. `picked` are the cards to take with, if the player named them."""
        top, pile = int(self._view._play["upcard"]), len(self._view.discard_pile)
        rank = int(KIND_OF[top])
        if _is_wild(top) or rank == BLACK_THREE:
            return f"the pile is blocked by the {'wild card' if _is_wild(top) else 'black three'}"
        if pile == len(self._hand) == 1:
            return "a hand of one card may not take a pile of one card"
        usable = picked[rank] if picked else self._hand
        naturals = [card for card in usable if KIND_OF[card] == rank]
        wilds = [card for card in usable if _is_wild(card)]
        pair = f"{_MIN_NATURALS} natural {plural_rank(RANKS[rank])} from your hand"
        if self._view.is_frozen or not any(self._naturals):
            whom = "" if self._view.is_frozen else " for a side with no meld"
            needs, wilds = f"the pile is frozen{whom}, so taking it needs {pair}", []
        elif not self._size(rank) or (
            self._size(rank) >= CANASTA_SIZE and not self._rules.take_onto_canasta
        ):
            has_room = not self._too_many_wilds(self._naturals[rank] + 2, self._wilds[rank] + 1)
            mixed = ", or one and a wild card" if self._rules.take_with_wild and has_room else ""
            needs, wilds = f"taking the pile needs {pair}{mixed}", wilds[:1] if mixed else []
            if self._size(rank):
                needs = f"{NAMES[top]} may not join a canasta alone, so {needs}"
        else:
            needs, naturals, wilds = "", [], []
        if needs and len(naturals + wilds) < _MIN_NATURALS:
            nor = " and no wild card" if naturals and needs.endswith("wild card") else ""
            return (
                f"{needs}, and you {'picked' if picked else 'hold'} {len(naturals) or 'none'}{nor}"
            )
        used = picked or {rank: naturals if len(naturals) >= _MIN_NATURALS else naturals + wilds}
        added = used | {rank: [top, *used[rank]]}
        for each, cards in added.items():
            if reason := self.against_whole_meld(cards, each):
                return reason
        count = sum(map(len, used.values()))
        left = len(self._hand) - (count if picked else min(count, _MIN_NATURALS)) + pile - 1
        return self._against_going_on(added, left)

    def against_whole_meld(self, cards: list[int], rank: int) -> str | None:
        """Explain why the side's meld, with these cards added, is no meld; or return None."""
        wilds, name = self._wilds[rank] + sum(map(_is_wild, cards)), plural_rank(RANKS[rank])
        size = self._size(rank) + len(cards)
        if rank == BLACK_THREE and (wilds or size < MELD_SIZE):
            return _BLACK_THREES
        if size < MELD_SIZE:
            return f"a new meld of {name} needs {MELD_SIZE} cards or more, not {size}"
        if size - wilds < _MIN_NATURALS:
            return f"a new meld of {name} needs {_MIN_NATURALS} natural cards, not {size - wilds}"
        return self._too_many_wilds(size - wilds, wilds)

    def against_melding(self, cards: list[int], rank: int) -> str:
        wilds, name = sum(map(_is_wild, cards)), plural_rank(RANKS[rank])
        naturals, is_new = len(cards) - wilds, not self._naturals[rank]
        is_begun = self._due["cards_due"] > 0
        if is_begun and rank != self._due["building"]:
            return f"first {self.cards_due()}"
        if rank == BLACK_THREE and (wilds or (is_new and len(self._held(rank)) < MELD_SIZE)):
            return _BLACK_THREES
        if is_new and (count := naturals if wilds else len(self._held(rank))) < _MIN_NATURALS:
            return f"a new meld of {name} needs {_MIN_NATURALS} natural cards, not {count}"
        if wilds and naturals < self._due["naturals_due"]:
            return f"the natural card goes first: {self.cards_due()}"
        if reason := self._too_many_wilds(
            self._naturals[rank] + naturals, self._wilds[rank] + wilds
        ):
            return reason
        if is_new and len(self._held(rank)) + sum(map(_is_wild, self._hand)) < MELD_SIZE:
            return f"a new meld needs {MELD_SIZE} cards, and you hold 2 {name} and no wild card"
        used = max(len(cards), MELD_SIZE if is_new else int(self._due["cards_due"]))
        to_come = len(self._view.discard_pile) if self._due["pile_waits"] else 0
        return self._against_going_on({rank: cards}, len(self._hand) - used + to_come)

    def _too_many_wilds(self, naturals: int, wilds: int) -> str | None:
        limit = self._rules.wild_limit
        if limit == "three_and_minority" and naturals <= wilds:
            return f"a meld needs more natural cards than wild ones, not {naturals} and {wilds}"
        if limit == "free_after_canasta" and naturals + MAX_WILDS >= CANASTA_SIZE:
            return None
        until = " until it is a canasta" if limit == "free_after_canasta" else ""
        too_many = f"a meld holds {MAX_WILDS} wild cards at most{until}, not {wilds}"
        return too_many if wilds > MAX_WILDS else None

    def _against_going_on(self, added: Groups, left: int) -> str:
        """Explain why the turn could not be finished with `left` cards, although these fit."""
        worth = sum(int(VALUES[KIND_OF[card]]) for cards in added.values() for card in cards)
        is_last = left + self._due["ends_hand"] < STAYING
        canastas = self._canastas(added)
        if is_last and canastas < self._rules.canastas_to_go_out:
            return f"{_NOTHING_KEPT}, and {self._too_few_canastas(canastas)}"
        if worth < self._points_due and BLACK_THREE not in added:
            return (
                f"that makes {self._of_the_minimum(worth)}, and you cannot meld the rest this turn"
            )
        if not left and self._rules.must_discard_last:
            return "your last card must be a discard"
        why = "black threes are melded only in going out"
        if BLACK_THREE not in added and not self._due["must_go_out"]:
            why = _NOTHING_KEPT
        if canastas < self._rules.canastas_to_go_out:
            return f"{why}, and {self._too_few_canastas(canastas)}"
        return f"{why}, and you could not then meld the rest of your hand"

    def against_ending_the_turn(self) -> str:
        if self._due["cards_due"]:
            return f"first {self.cards_due()}"
        if self._due["must_go_out"]:
            return "black threes are down, so you must go out this turn"
        if self._points_due:
            return f"you have melded {self._of_the_minimum(0)}, all in this turn"
        return self._too_few_canastas(self._canastas({}))

    def _canastas(self, added: Groups) -> int:
        sizes = (self._size(rank) + len(added.get(rank, ())) for rank in range(len(RANKS)))
        return sum(size >= CANASTA_SIZE for size in sizes)

    def _too_few_canastas(self, canastas: int) -> str:
        needed = plural(self._rules.canastas_to_go_out, "canasta")
        has = f"only {canastas}" if canastas else "no canasta yet"
        return f"going out needs {needed}: your side has {has}"

    def _of_the_minimum(self, worth: int) -> str:
        minimum = self._view.minimum[self._view.seat]
        made = minimum - self._points_due + worth
        return f"{made} of the {minimum} points that you need to open"
