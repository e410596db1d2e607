"""From observations to what a network reads, the same in training and in play."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from rummy_env import Setup, Views
from rummy_env.core.layouts import layout_for
from rummy_env.core.observations import laid_out
from rummy_env.core.setup import layout_of, spec_of
from rummy_env.core.view import records_of
from rummy_env.jit import Array

CardWidth = Annotated[int, Meta(ge=2, le=4096)]
TrunkWidth = Annotated[int, Meta(ge=1, le=8192)]


@dataclass(frozen=True)
class Architecture:
    """All that fixes a network's shape, apart from the game."""

    policy: str
    """"cards" shares weights between cards; "mlp" reads the flat observation."""
    observation: str
    sees_match: bool
    """An agent trained on single hands never saw a score, so it is not shown one later."""
    card_width: CardWidth
    trunk_width: TrunkWidth


class Inputs:
    """What a network reads: a row for each card that matters, and then numbers.

    For the policy "cards", that is the `cards` observation. An MLP has no rows, and takes the whole
    of its observation as numbers.
    """

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        has_rows = architecture.policy == "cards"
        kind = "cards" if has_rows else architecture.observation
        self._layout = layout_for(spec_of(setup), setup.rules, kind, architecture.sees_match)
        self.cards = len(setup.cards)
        self.slots, self.slot_size = setup.card_shape if has_rows else (0, 0)
        self.token = slice(setup.card_layout["card"].stop, self.slot_size)
        """In a card's row, all but its name. The network treats every card alike."""
        self.token_size = len(range(self.slot_size)[self.token])
        self.upcard_feature = setup.card_layout["upcard"].start - self.token.start
        whole = layout_of(setup, kind)
        shown = [b for b in whole.blocks if architecture.sees_match or not b.about_match]
        columns = np.concatenate([np.arange(whole.size)[whole.slices[b.name]] for b in shown])
        self.size = len(columns)
        self.card_rows = slice(0, self.slots * self.slot_size)
        self.numbers = slice(self.card_rows.stop, self.size)
        self.number_columns = columns[self.numbers]
        """Where its numbers lie in the whole observation."""
        self.number_count = len(self.number_columns)

    def read(self, views: Views) -> Array:
        """A row for each view."""
        return np.ascontiguousarray(laid_out(records_of(views), self._layout)[:, : self.size])


class ActionMap:
    """How scores become logits: an action's logit is its kind's score plus, for each card that it
    uses, that card's score in that kind."""

    def __init__(self, setup: Setup) -> None:
        actions = setup.actions
        kinds = list(dict.fromkeys(action.kind for action in actions))
        roles = list(dict.fromkeys(action.kind for action in actions if action.cards))
        self.kinds, self.roles = len(kinds), len(roles)
        self.kind_of = np.array([kinds.index(action.kind) for action in actions])
        terms = [
            [
                (card + 1) * len(roles) + roles.index(role)
                for role in filter(None, (action.kind, action.also))
                for card in action.cards
            ]
            for action in actions
        ]
        self.size = (len(setup.cards) + 2) * len(roles)
        """Of a row of scores: the spare rows', each card's, and one that stays zero."""
        self.terms = np.full((len(actions), max(map(len, terms))), self.size - 1)
        """For each action, the places in that row to add up."""
        for number, places in enumerate(terms):
            self.terms[number, : len(places)] = places
