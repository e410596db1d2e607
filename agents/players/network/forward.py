"""A network's forward pass, compiled, so that it needs no torch. `networks.py` has it on torch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents.players.network.architecture import POOLS, Blueprint
from agents.players.network.linear import (
    LAYER,
    aligned_zeros,
    copy_floats,
    lay_out,
    linear,
    padded,
)
from rummy_env import Views
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.vectors import BLOCK, pool
from rummy_env.lowlevel import masks_of

_LAYERS = np.dtype(
    [
        (name, LAYER)
        for name in (
            *("card_in", "card_context", "card_out", "trunk_in", "trunk_out"),
            *("role_in", "role_context", "role", "kind", "action", "value"),
        )
    ],
    align=True,
)


class _Shape(NamedTuple):
    slots: int
    slot_size: int
    token_start: int
    cards: int
    card_width: int
    roles: int
    upcard_feature: int
    no_card: int
    kind_of: Array
    terms: Array


class _Vectors(NamedTuple):
    """Scratch space. Layers' outputs are kept before their ReLU."""

    cards: Array
    zeros: Array
    row: Array
    context: Array
    inner: Array
    mean: Array
    most: Array
    summary: Array
    trunk: Array
    out: Array
    scores: Array


class Network:
    def __init__(self, blueprint: Blueprint, weights: Mapping[str, Array]) -> None:
        inputs, actions = blueprint.inputs, blueprint.actions
        self._inputs = inputs
        self._layers = np.zeros(1, _LAYERS)
        names = [f"{layer}.{part}" for layer in blueprint.layers for part in ("weight", "bias")]
        self._weights = lay_out({name: weights[name] for name in names}, self._layers)
        longest = max(inputs.size, actions.size, *map(max, blueprint.layers.values()))
        self._vector_size = padded(longest) + BLOCK
        self._shape = _Shape(
            inputs.slots,
            inputs.slot_size,
            inputs.token.start,
            inputs.cards,
            blueprint.architecture.card_width,
            actions.roles,
            inputs.upcard_feature,
            actions.size - 1,
            actions.kind_of,
            actions.terms,
        )
        self.on_rows(np.empty((0, 0), np.float32), np.empty((0, 0), np.int8))  # It compiles now.

    def __call__(self, views: Views) -> tuple[Array, Array]:
        """Logits, which are -inf for illegal actions, and values."""
        return self.on_rows(self._inputs.read(views), masks_of(views))

    def on_rows(self, rows: Array, masks: Array) -> tuple[Array, Array]:
        """The same, for rows from `Inputs.read`."""
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(rows), np.float32)
        singles = len(_Vectors._fields) - 1
        scratch = aligned_zeros((singles + self._shape.slots) * self._vector_size)
        scratch = scratch.reshape(-1, self._vector_size)
        network = (self._weights, self._layers, self._shape)
        vectors = _Vectors(scratch[singles:], *scratch[:singles])
        _forward(*network, vectors, rows, masks.view(np.int8), logits, values)
        return logits, values


@kernel
def _follows_a_spare(shape: _Shape, vec: _Vectors, slot: int) -> bool:
    """Spare rows come last, name no card, and are all alike."""
    return slot > 0 and vec.row[(slot - 1) * shape.slot_size] == 0


@kernel
def _summarise_cards(weights: Array, layers: Record, shape: _Shape, vec: _Vectors) -> None:
    """Give each card its vector, and pool them in front of the whole hand's numbers."""
    width, tokens = shape.card_width, vec.row[shape.token_start :]
    numbers = vec.row[shape.slots * shape.slot_size :]
    linear(weights, layers.card_context, numbers, vec.zeros, vec.context)
    copy_floats(vec.zeros, vec.mean, width)
    copy_floats(vec.zeros, vec.most, width)
    for slot in range(shape.slots):
        if _follows_a_spare(shape, vec, slot):
            copy_floats(vec.cards[slot - 1], vec.cards[slot], width)
        else:
            token = tokens[slot * shape.slot_size :]
            linear(weights, layers.card_in, token, vec.context, vec.inner)
            linear(weights, layers.card_out, vec.inner, vec.zeros, vec.cards[slot])
        pool(vec.cards[slot], width, np.float32(1 / shape.slots), vec.mean, vec.most)
    copy_floats(vec.mean, vec.summary, width)
    copy_floats(vec.most, vec.summary[width:], width)
    copy_floats(
        vec.cards[0] if tokens[shape.upcard_feature] else vec.zeros,
        vec.summary[2 * width :],
        width,
    )
    copy_floats(numbers, vec.summary[POOLS * width :], layers.card_context.inputs)


@kernel
def _score_cards(weights: Array, layers: Record, shape: _Shape, vec: _Vectors) -> None:
    linear(weights, layers.role_context, vec.trunk, vec.zeros, vec.context)
    copy_floats(vec.zeros, vec.scores, shape.no_card)
    for slot in range(shape.slots):
        if not vec.row[slot * shape.slot_size]:  # No action uses a spare row.
            return
        linear(weights, layers.role_in, vec.cards[slot], vec.context, vec.inner)
        linear(weights, layers.role, vec.inner, vec.zeros, vec.summary)
        name = int(vec.row[slot * shape.slot_size] * shape.cards + 0.5)
        copy_floats(vec.summary, vec.scores[name * shape.roles :], shape.roles)


@entry_point("network")
def _forward(
    weights: Array,
    layer_table: Array,
    shape: _Shape,
    vec: _Vectors,
    rows: Array,
    masks: Array,
    all_logits: Array,
    values: Array,
) -> None:
    layers = layer_table[0]
    for index in range(len(rows)):
        mask, logits = masks[index], all_logits[index]
        copy_floats(rows[index], vec.row, min(rows.shape[1], len(vec.row)))
        if shape.slots:
            _summarise_cards(weights, layers, shape, vec)
        linear(
            weights, layers.trunk_in, vec.summary if shape.slots else vec.row, vec.zeros, vec.inner
        )
        linear(weights, layers.trunk_out, vec.inner, vec.zeros, vec.trunk)
        linear(weights, layers.value, vec.trunk, vec.zeros, vec.out)
        values[index] = vec.out[0]
        linear(
            weights, layers.kind if shape.slots else layers.action, vec.trunk, vec.zeros, vec.out
        )
        are_scored = False
        for action in range(len(mask)):
            if not mask[action]:
                logits[action] = -np.inf
            elif not shape.slots:
                logits[action] = vec.out[action]
            else:
                logits[action] = vec.out[shape.kind_of[action]]
                for term in shape.terms[action]:
                    if term != shape.no_card:
                        if not are_scored:  # A draw needs no card's score.
                            _score_cards(weights, layers, shape, vec)
                            are_scored = True
                        logits[action] += vec.scores[term]
