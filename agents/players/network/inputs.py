"""From observations to what a network reads, the same in training and in play."""

import functools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from rummy_env import Setup, Views
from rummy_env.core.setup import layout_of, spec_of
from rummy_env.core.view import encoded
from rummy_env.jit import Array, entry_point, kernel
from rummy_env.jit.intrinsics import each_bit

CardWidth = Annotated[int, Meta(ge=2, le=4096)]
TrunkWidth = Annotated[int, Meta(ge=1, le=8192)]

_VIEWS_AT_ONCE = 64  # Their observations then stay in the processor's cache.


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
    """Packs an observation into one row: a token per card in question, numbers, and card places.

    The up-card, if there is one, is the first token, and no card has two. Spare tokens are zero
    and have the place `cards`, one past the last card.

    An MLP has no tokens, and takes the planes as numbers.
    """

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        layout = layout_of(setup, architecture.observation)
        blocks = [b for b in layout.blocks if architecture.sees_match or not b.about_match]
        as_tokens = [b for b in blocks if b.per_card and architecture.policy == "cards"]
        columns = np.arange(layout.size)
        self.cards = len(setup.cards)
        self.slots = spec_of(setup).most_cards(setup.rules) if as_tokens else 0
        self._planes = _joined([columns[layout.slices[b.name]][:: self.cards] for b in as_tokens])
        self.number_columns = _joined(
            [columns[layout.slices[b.name]] for b in blocks if b not in as_tokens]
        )
        marks = spec_of(setup).token_planes if as_tokens else ()
        self._focus = _joined([columns[layout.slices[name]][:1] for name in marks])
        self.token_size, self.number_count = len(self._planes), len(self.number_columns)
        self.upcard_feature = self._planes.tolist().index(self._focus[0]) if as_tokens else 0
        self.tokens = slice(0, self.slots * self.token_size)
        self.numbers = slice(self.tokens.stop, self.tokens.stop + self.number_count)
        self.places = slice(self.numbers.stop, self.numbers.stop + self.slots)
        self.size = self.places.stop
        self._observation = architecture.observation
        _compile()

    def read(self, views: Views, spare: int = 0) -> Array:
        """A row for each view, with `spare` zeros after it."""
        rows = np.zeros((len(views), self.size + spare), np.float32)
        focus, columns = self._focus, (self._planes, self.number_columns)
        for start in range(0, len(views), _VIEWS_AT_ONCE):
            part = slice(start, start + _VIEWS_AT_ONCE)
            observations = encoded(views, self._observation, part)
            _pack(observations, focus, self.cards, self.slots, *columns, rows[part])
        return rows


def _joined(parts: list[Array]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *parts]).astype(np.uint32)


@kernel
def _gather(source: Array, columns: Array, target: Array) -> None:
    for index in range(len(columns)):
        target[index] = source[columns[index]]


@entry_point("network")
def _pack(
    observations: Array,
    focus: Array,
    cards: int,
    slots: int,
    planes: Array,
    numbers: Array,
    rows: Array,
) -> None:
    first_number = slots * len(planes)
    for index in range(len(observations)):
        observation, row = observations[index], rows[index]
        places = row[first_number + len(numbers) :]
        _gather(observation, numbers, row[first_number:])
        slot = packed = 0
        for plane in focus:
            marks, marked = observation[plane:], 0
            for card in range(cards):
                marked |= (marks[card] != 0) << card
            for card in each_bit(marked & ~packed):
                if slot < slots:
                    _gather(observation[card:], planes, row[slot * len(planes) :])
                    places[slot] = card
                    slot += 1
            packed |= marked
        for spare in range(slot, slots):
            places[spare] = cards


@functools.cache
def _compile() -> None:
    nothing, no_columns = np.zeros((0, 0), np.float32), _joined([])
    _pack(nothing, no_columns, 0, 0, no_columns, no_columns, nothing)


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
                card * len(roles) + roles.index(role)
                for role in filter(None, (action.kind, action.also))
                for card in action.cards
            ]
            for action in actions
        ]
        self.size = (len(setup.cards) + 2) * len(roles)
        """Of a row of scores: the cards, the spare tokens' place, and one that stays zero."""
        self.terms = np.full((len(actions), max(map(len, terms))), self.size - 1)
        """For each action, the places in that row to add up."""
        for number, places in enumerate(terms):
            self.terms[number, : len(places)] = places
