"""Trio's View reads its text moves and explains refusals."""

from rummy_env.cards import CARDS, INDEX, NAMES, parse_card
from rummy_env.engine.spec import Action
from rummy_env.families.one_deck.piles import DISCARD
from rummy_env.families.one_deck.view import SHARED_ACTIONS, OneDeckView
from tests.trio.rules import GO_OUT

ACTIONS = (
    *SHARED_ACTIONS,
    *(Action(f"out {NAMES[card]}", "out", (INDEX[card],), also="discard") for card in CARDS),
)


class TrioView(OneDeckView):
    _move_forms = "out 7h"

    def _actions_for(self, words):
        match words:
            case ["out", name]:
                return [GO_OUT + INDEX[parse_card(name)]]
        return super()._actions_for(words)

    def _why_illegal(self, action):
        if self.phase == "draw":
            return "draw stock or draw discard first"
        if action < DISCARD:
            return "a card has been drawn already"
        reason = self._missing_cards(action) or self._barred_discard(action)
        return reason or "the other three cards are no meld"
