"""From observations to what a network reads, the same in training and in play."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from rummy_env import Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_TABLE, layout_of, records_of

CardWidth = Annotated[int, Meta(ge=2, le=4096)]
TrunkWidth = Annotated[int, Meta(ge=1, le=8192)]
Label = tuple[str, int]
"""An input's block, and its place there."""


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

    @property
    def reads(self) -> str:
        """The kind of observation. The policy "cards" has one that holds the features in rows."""
        is_as_named = self.policy != "cards" or self.observation == ANY_TABLE
        return self.observation if is_as_named else "cards"


class Inputs:
    """What a network reads: a row for each card that matters, and then numbers.

    For the policy "cards", that is the observation `cards` or `any_table`. An MLP has no rows, and
    takes the whole of its observation as numbers.
    """

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        has_rows = architecture.policy == "cards"
        kind = architecture.reads
        whole = layout_of(setup, kind)
        rows = whole.rows or layout_of(setup, "cards").rows
        assert rows is not None
        self._rows = rows
        self._layout = layout_of(setup, kind, architecture.sees_match)
        self.cards = len(setup.cards)
        self.slots, self.slot_size = rows.shape if has_rows else (0, 0)
        self.token = slice(rows.columns["card"].stop, self.slot_size)
        """In a card's row, all but its name. The network treats every card alike."""
        self.token_size = len(range(self.slot_size)[self.token])
        self.upcard_feature = rows.columns["upcard"].start - self.token.start
        shown = [b for b in whole.blocks if architecture.sees_match or not b.about_match]
        columns = np.concatenate([np.arange(whole.size)[whole.slices[b.name]] for b in shown])
        self.size = len(columns)
        self.card_rows = slice(0, self.slots * self.slot_size)
        self.numbers = slice(self.card_rows.stop, self.size)
        self.number_columns = columns[self.numbers]
        """Where its numbers lie in the whole observation."""
        self.number_count = len(self.number_columns)
        self._number_blocks = {b.name: whole.slices[b.name] for b in shown[has_rows:]}

    def labels(self, unfolded: bool) -> tuple[list[Label], list[Label]]:
        """Of a card's token, and of the numbers. If `unfolded`, they are as `cards` has them."""
        origins = self._rows.origins if unfolded else {}
        columns = dict(list(self._rows.columns.items())[1:]) if self.slots else {}
        tokens, numbers = (
            [
                (name, place)
                for name, part in blocks.items()
                for place in origins.get(name, range(part.stop - part.start))
            ]
            for blocks in (columns, self._number_blocks)
        )
        return tokens, numbers

    def read(self, views: Views) -> Array:
        """A row for each view."""
        return np.ascontiguousarray(self._layout.encode(records_of(views))[:, : self.size])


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
