"""Jamaican kalooki in words: the View's own facts, text moves and refusals."""

from collections.abc import Sequence

from rummy_env.core.spec import Action
from rummy_env.core.view import Plan
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.piles import DRAW_DISCARD
from rummy_env.families.packs.view import SHARED_ACTIONS
from rummy_env.families.tabled.plays import MELD_RUN
from rummy_env.families.tabled.text import table_actions
from rummy_env.families.tabled.view import TabledView
from rummy_env.games.kalooki.rules import CALL, FOURS, SHAPES, THREES

ACTIONS = (
    *SHARED_ACTIONS,
    *table_actions(SHAPES),
    *(Action(word, word) for word in ("call", "pass", "allow")),
)


class JamaicanView(TabledView):
    _shapes = SHAPES
    _move_forms = "call, pass, allow, refuse, meld 7h 8h 9h Th, layoff Jh 0"

    @property
    def deal(self) -> int:
        """Its number in the table of contracts, from 1."""
        return int(self._play["deal"])

    @property
    def contract(self) -> tuple[int, int]:
        """The threes and the fours that this deal needs."""
        return int(THREES[self.deal]), int(FOURS[self.deal])

    @property
    def calls(self) -> list[int]:
        """Per seat, the calls granted in this deal."""
        return self._per_seat(self._play["calls"])

    def action_name(self, action: int) -> str:
        """An action as a text move. To take a card that was called is "refuse"."""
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
        return (
            f"lay down the contract (threes to go: {table['sets_due']}, in different ranks; "
            f"fours: {table['runs_due']}, in different suits)"
        )

    def _why_not_discarded(self) -> str:
        return "a joker may be discarded only from a hand of jokers"

    def _why_illegal(self, action: int) -> str:
        if self.phase in ("call", "answer"):
            return (
                "call or pass first" if self.phase == "call" else "allow or refuse the call first"
            )
        if action >= CALL:
            return "no call is being made or answered"
        if action == DRAW_DISCARD and self.phase == "draw":
            return "a player who has laid down draws from the stock"
        is_extra = action >= MELD_RUN and self.phase == "play" and self.opened[self.seat]
        if is_extra and not self._missing_cards(action):
            return (
                "a player's threes differ in rank and fours in suit, "
                f"and extra_melds is {str(self.setup.rules.extra_melds).lower()}"
            )
        return super()._why_illegal(action)

    def _describe_cards(self) -> list[str]:
        contract = "Deal {}: {} threes and {} fours".format(self.deal, *self.contract)
        return [*super()._describe_cards(), f"{contract}; calls granted: {self.calls}"]
