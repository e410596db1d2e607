"""Gin's View gives its own facts, reads text moves and explains refusals."""

from rummy_env.cards import CARDS, INDEX, NAMES
from rummy_env.engine.spec import Action
from rummy_env.families.one_deck.melds import PLAIN, min_deadwood
from rummy_env.families.one_deck.piles import DISCARD
from rummy_env.families.one_deck.view import SHARED_ACTIONS, OneDeckView, board_in
from rummy_env.games.gin.rules import BIG_GIN, KNOCK, PASS, Phase
from rummy_env.games.gin.scoring import is_doubled, knock_limit
from rummy_env.jit import Array, entry_point

ACTIONS = (
    *SHARED_ACTIONS,
    Action("pass", "pass"),
    Action("knock", "big gin"),
    *(Action(f"knock {NAMES[card]}", "knock", (INDEX[card],), also="discard") for card in CARDS),
)

_BEFORE_THE_DRAW = {
    Phase.DRAW: "draw stock or draw discard first",
    Phase.OFFER: "the first up-card is on offer, so take it or pass",
    Phase.STOCK_ONLY: "both players passed the up-card, so draw from the stock",
    Phase.WALL: "the stock is closed, and the last discard may be taken only to knock",
}


@entry_point("rules")
def deadwood_and_limit(views: Array, hand: int) -> tuple[int, int]:
    return min_deadwood(hand, PLAIN), knock_limit(views[0].public)


@entry_point("rules")
def _doubles(views: Array) -> bool:
    return is_doubled(views[0].public)


class GinView(OneDeckView):
    _move_forms = "pass, knock 7h, knock"

    @property
    def deadwood(self) -> int:
        """Return the minimum deadwood of all the cards now in the hand."""
        deadwood, _ = deadwood_and_limit(self._records, board_in(self))
        return deadwood

    @property
    def knock_limit(self) -> int:
        """Return the maximum deadwood that a knock may leave in this hand."""
        _, limit = deadwood_and_limit(self._records, board_in(self))
        return limit

    @property
    def _is_doubled(self) -> bool:
        return _doubles(self._records)

    def _why_illegal(self, action: int) -> str:
        phase = Phase(self._play["phase"])
        if phase in _BEFORE_THE_DRAW:
            return _BEFORE_THE_DRAW[phase]
        if action < DISCARD or action == PASS:
            moves = "knock" if phase == Phase.MUST_KNOCK else "discard or knock"
            return f"a card has been drawn, so {moves}"
        if action == BIG_GIN:
            if self.setup.rules.big_gin_bonus is None:
                return "these rules have no big gin, so name a discard, as in knock 7h"
            cards = f"all {len(self.hand)} cards"
            return f"big gin needs {cards} in melds, and {self.deadwood} deadwood is left"
        if reason := self._missing_cards(action) or self._barred_discard(action):
            return reason
        if action < KNOCK:
            return "you took the last discard with the stock closed, so you must knock"
        kept = board_in(self) & ~(1 << CARDS[action - KNOCK])
        deadwood, limit = deadwood_and_limit(self._records, kept)
        return f"that leaves too much for a knock ({deadwood} deadwood, limit {limit})"

    def _describe_cards(self) -> list[str]:
        rules, play = self.setup.rules, self._play
        lines = [f"Deadwood: {self.deadwood}, knock limit {self.knock_limit}"]
        if rules.spade_doubles or rules.knock_limit == "upcard":
            stake = "doubled" if self._is_doubled else "not doubled"
            lines.append(f"First up-card: {NAMES[play['first_upcard']]}; the score is {stake}")
        if rules.max_takes:
            lines.append(f"Takes from the pile: {play['takes']}")
        if rules.repetition_draws and play["returned_card"]:
            lines.append("The last turn discarded the card that it took")
        return [*super()._describe_cards(), *lines]
