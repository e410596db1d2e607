"""Jamaican kalooki's View gives its own facts, reads text moves and explains refusals."""

from collections.abc import Sequence

from rummy_env.cards import RANKS, SUITS
from rummy_env.core.view import Plan
from rummy_env.display.words import SUIT_NAMES, join_words, plural, plural_rank
from rummy_env.engine.spec import Action
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.piles import DRAW_DISCARD
from rummy_env.families.packs.view import SHARED_ACTIONS
from rummy_env.families.tabled.text import ParsedMeld, table_actions
from rummy_env.families.tabled.view import TabledView
from rummy_env.families.view import format_names
from rummy_env.games.kalooki.rules import CALL, FOURS, SHAPES, THREES

ACTIONS = (
    *SHARED_ACTIONS,
    *table_actions(SHAPES),
    *(Action(word, word) for word in ("call", "pass", "allow")),
)


def melds_in_words(sets: int, runs: int) -> list[str]:
    due = [(sets, "set", "three"), (runs, "run", "four")]
    return [f"{plural(count, noun)} of {size}" for count, noun, size in due if count]


class JamaicanView(TabledView):
    _shapes = SHAPES
    _move_forms = "call, pass, allow, refuse, meld 7h 8h 9h Th, layoff Jh 0"

    @property
    def deal(self) -> int:
        """Return the deal's number in the table of contracts, from 1."""
        return int(self._play["deal"])

    @property
    def contract(self) -> tuple[int, int]:
        """Return how many threes and fours this deal needs."""
        return int(THREES[self.deal]), int(FOURS[self.deal])

    @property
    def calls(self) -> list[int]:
        """Return how many calls each seat has been granted in this deal."""
        return self._per_seat(self._play["calls"])

    def action_name(self, action: int) -> str:
        """Return an action as a text move. Taking a card that was called is "refuse"."""
        is_refusal = self.phase == "answer" and action == DRAW_DISCARD
        return "refuse" if is_refusal else super().action_name(action)

    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        if words != ["refuse"]:
            return super()._plans_for(words)
        if self.phase != "answer":
            raise InvalidInput("cannot refuse: there is no call to answer")
        return [[DRAW_DISCARD]]

    def _opening_due(self) -> str:
        table = self._play["table"]
        due = melds_in_words(int(table["sets_due"]), int(table["runs_due"]))
        is_begun = table["count"] > table["first_new"]
        return f"{'finish your contract with' if is_begun else 'lay down'} {join_words(due)}"

    def _why_not_melded(self, meld: ParsedMeld) -> str:
        table, kind = self._play["table"], "run" if meld.is_run else "set"
        own = [each.stands_for[0] for each in self.melds if each[:2] == (self.seat, kind)]
        if not table["is_opening"] and self.setup.rules.extra_melds is None:
            return "after the contract, these rules allow lay-offs but no new melds"
        if not table["is_opening"] and not table[f"may_meld_{kind}s"]:
            return f"this deal allows only {'threes (sets)' if meld.is_run else 'fours (runs)'}"
        if table["is_opening"] and not table[f"{kind}s_due"]:
            return f"the contract comes first and needs no {kind} now: {self._opening_due()}"
        if meld.is_run and SUITS[meld.suit] in {face[1] for face in own}:
            return f"your fours must differ in suit, and you have one in {SUIT_NAMES[meld.suit]}"
        if not meld.is_run and RANKS[meld.low] in own:
            name = plural_rank(RANKS[meld.low])
            return f"your threes must differ in rank, and you have one of {name}"
        return super()._why_not_melded(meld)

    def _why_not_discarded(self) -> str:
        return "a joker may be discarded only from a hand of jokers"

    def _why_illegal(self, action: int) -> str:
        if self.phase == "call":
            return "it is not your turn yet: call or pass"
        if self.phase == "answer":
            return "first allow or refuse the call"
        if action >= CALL:
            return "no call is being made or answered"
        if action == DRAW_DISCARD and self.phase == "draw":
            return "a player who has laid down draws only from the stock"
        return super()._why_illegal(action)

    def _describe_cards(self) -> list[str]:
        contract = "Deal {}: {} threes and {} fours".format(self.deal, *self.contract)
        lines, play = [f"{contract}; calls granted: {self.calls}"], self._play
        for seat, cards in enumerate(self._names_by_seat("called")):
            if cards:
                lines.append(f"Seat {seat} called, and was refused: {format_names(cards)}")
        if self.phase == "call":
            lines.append(f"Calls for {self.upcard} come before seat {play['mover']}'s turn")
        if self.phase == "answer" and self.upcard:
            lines.append(f"Seat {play['caller']} has called {self.upcard}")
        return [*super()._describe_cards(), *lines, *self._describe_deals("bend the table")]
