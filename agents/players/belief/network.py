"""This network reads what a rival has shown, and runs on numpy.

Each card has a vector. In each block, a card hears the others by their relation to it, such as the
next in its suit, and also the table as a whole. `agents.training.belief` has the same in torch.

Weights and activations are rounded to so few binary places that every sum is exact in float32. So
neither the processor, nor the order of the sums, nor the other views can change a result.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents.players.belief.inputs import UNIT, Inputs
from agents.players.belief.patterns import PATTERNS, STAGES
from rummy_env.cards import DECK_SIZE, RANK_COUNT
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT

WEIGHT_UNIT = 512
"""Each weight is a whole number of 1/512."""

POOLED_CARDS = 64
"""A sum over the cards is divided by this power of two, which is exact."""

_ROUNDER = np.float32(1.5 * 2**23 / UNIT)
"""A float32 of this size has no binary place below 1/UNIT."""
_ROWS_AT_ONCE = 32
_NEAR = 3


def _relation(card: int, other: int) -> tuple[object, ...]:
    if DECK_SIZE in (card, other):
        return ("joker", card == DECK_SIZE, other == DECK_SIZE)
    (suit, rank), (other_suit, other_rank) = divmod(card, RANK_COUNT), divmod(other, RANK_COUNT)
    steps, is_suited = other_rank - rank, suit == other_suit
    if is_suited and 0 in (rank, other_rank) and abs(steps) >= RANK_COUNT - 2:
        return ("high ace", steps)
    reach = _NEAR + 1 if is_suited else 2
    return ("suited" if is_suited else "unsuited", max(-reach, min(steps, reach)))


RELATIONS = np.unique(
    [str(_relation(card, other)) for other in range(CARD_COUNT) for card in range(CARD_COUNT)],
    return_inverse=True,
)[1].reshape(CARD_COUNT, CARD_COUNT)
"""This numbers the relation of each card that speaks (the row) to each card that hears."""

RANKS = np.append(np.arange(DECK_SIZE) % RANK_COUNT, RANK_COUNT)


class Logits(NamedTuple):
    """These arrays have a row for each rival of each view in turn."""

    held: Array
    """Add this to the logit of even odds that the rival holds a given copy of each card."""
    cards: Array
    """These and the stages are for `odds_from`."""
    stages: Array


def _rounded(values: Array) -> Array:
    values += _ROUNDER
    values -= _ROUNDER
    return values


def _relu(values: Array) -> Array:
    return np.maximum(_rounded(values), 0, out=values)


class BeliefNetwork:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        weights = {name: array.astype(np.float32) / WEIGHT_UNIT for name, array in arrays.items()}
        self._weights, self._ranks = weights, weights["ranks"][:, RANKS]
        self._mixers = [mixer[:, RELATIONS].copy() for mixer in weights["mixers"]]

    def __call__(self, inputs: Inputs) -> Logits:
        parts = [
            self._forward(inputs.planes[at:][:_ROWS_AT_ONCE], inputs.numbers[at:][:_ROWS_AT_ONCE])
            for at in range(0, len(inputs.planes), _ROWS_AT_ONCE)
        ]
        cards, stages = map(np.concatenate, zip(*parts, strict=True))
        return Logits(cards[:, 0], cards[:, 1:], stages.reshape(-1, STAGES, PATTERNS))

    def _linear(self, name: str, values: Array) -> Array:
        """Each row is a product of its own, too small for the BLAS library to start threads."""
        out = self._weights[f"{name}.weight"] @ values
        if (bias := self._weights.get(f"{name}.bias")) is not None:
            out += bias[:, None]
        return out

    def _forward(self, planes: Array, numbers: Array) -> tuple[Array, Array]:
        linear, scale = self._linear, np.float32(1 / UNIT)
        table = _relu(linear("numbers", numbers[..., None] * scale))
        cards = _relu(linear("planes", planes * scale) + self._ranks + linear("start", table))
        for block, mixer in enumerate(self._mixers):
            table = self._pooled(block, table, cards)
            groups = cards.reshape(len(cards), len(mixer), -1, CARD_COUNT)
            heard = _rounded(groups @ mixer).reshape(cards.shape)
            inner = linear(f"own.{block}", cards)
            inner += linear(f"heard.{block}", heard)
            inner += linear(f"told.{block}", table)
            cards += _rounded(linear(f"back.{block}", _relu(inner)))
        table = self._pooled(len(self._mixers), table, cards)
        return linear("cards", cards), linear("stages", table)

    def _pooled(self, block: int, table: Array, cards: Array) -> Array:
        pooled = _rounded(cards @ np.full((CARD_COUNT, 1), 1 / POOLED_CARDS, np.float32))
        both = np.concatenate([table, pooled], axis=1)
        return table + _relu(self._linear(f"pools.{block}", both))
