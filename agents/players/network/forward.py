"""This module compiles the forward pass of the built-in networks, so that play needs no torch.

Observations and ReLU outputs are sparse, so adding up only the rows of weights that count is faster
than multiplying whole matrices. Against the same network as numpy's matrix products, on one thread,
`ppo` against `greedy` at gin plays 1.9 times as fast, and training gains 7%.
"""

import functools
import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents.players.network.architecture import POOLS, SCALAR_LAYERS, Blueprint, Weights
from agents.players.network.preprocessing import Columns
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.vectors import BLOCK, MIN_BLOCK, block_of_layer, pool

_HALF_BLOCK = BLOCK // 2
_CACHE_LINE = 64

_LAYER = np.dtype([("start", "i8"), ("inputs", "i8"), ("outputs", "i8")], align=True)
"""It locates a layer among the weights. The bias comes first, and then a row for each input."""


def _round_up(count: int, multiple: int = BLOCK) -> int:
    return -(-count // multiple) * multiple


def _aligned_zeros(count: int) -> Array:
    buffer = np.zeros(count + _CACHE_LINE, np.float32)
    return buffer[-buffer.ctypes.data % _CACHE_LINE // buffer.itemsize :][:count]


def _pack_layers(layers: Mapping[str, tuple[Array, Array]], dtype: np.dtype) -> tuple[Array, Array]:
    """Return all weights and biases in one array, and a record of `dtype` that locates them."""
    parts, start, record = [], 0, np.zeros(1, dtype)
    for name, (weight, bias) in layers.items():
        part = np.zeros((1 + weight.shape[1], _round_up(len(bias), MIN_BLOCK)), np.float32)
        part[:, : len(bias)] = np.vstack([bias, weight.T])
        record[name] = (start, len(part) - 1, part.shape[1])
        parts.append(part.ravel())
        start += part.size
    return np.concatenate(parts, out=_aligned_zeros(start)), record


_whole_block, _half_block, _min_block = map(block_of_layer, (BLOCK, _HALF_BLOCK, MIN_BLOCK))


@kernel
def linear(weights: Array, layer: Record, inputs: Array, base: Array, out: Array) -> None:
    """Compute out = base + layer(relu(inputs))."""
    start, size, stride, column = layer.start, layer.inputs, layer.outputs, 0
    while column < stride:
        if stride - column >= BLOCK:
            _whole_block(weights, start, size, stride, column, inputs, base, out)
            column += BLOCK
        elif stride - column >= _HALF_BLOCK:
            _half_block(weights, start, size, stride, column, inputs, base, out)
            column += _HALF_BLOCK
        else:
            _min_block(weights, start, size, stride, column, inputs, base, out)
            column += MIN_BLOCK


@kernel
def copy_floats(source: Array, target: Array, count: int) -> None:
    for index in range(np.uint64(count)):
        target[index] = source[index]


_LAYERS = np.dtype(
    [
        (name, _LAYER)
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
    """This scratch space holds each layer's outputs before their ReLU."""

    cards: Array
    zeros: Array
    row: Array
    context: Array
    inner: Array
    mean: Array
    maximum: Array
    summary: Array
    trunk: Array
    out: Array
    scores: Array


@functools.lru_cache(maxsize=64)
def _scratch(thread: int, slots: int, size: int) -> _Vectors:
    """Keep scratch space for each thread, since allocating it would slow a call on one view."""
    singles = len(_Vectors._fields) - 1
    vectors = _aligned_zeros((singles + slots) * size).reshape(-1, size)
    return _Vectors(vectors[singles:], *vectors[:singles])


class CompiledNetwork:
    """This runs a built-in network on the CPU, where it is faster than torch."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint, actions = blueprint, blueprint.actions
        row_size = blueprint.slots * blueprint.slot_size + blueprint.all_scalars
        widest_layer = max(map(max, blueprint.layers.values()))
        unread = blueprint.all_scalars - len(blueprint.scalar_columns)
        self._vector_size = _round_up(max(row_size, actions.size, widest_layer + unread)) + BLOCK
        self._shape = _Shape(
            blueprint.slots,
            blueprint.slot_size,
            blueprint.token_start,
            blueprint.cards,
            blueprint.architecture.card_width,
            actions.roles,
            blueprint.upcard_feature,
            actions.size - 1,
            actions.kind_of,
            actions.terms,
        )

    def load_weights(self, weights: Weights) -> None:
        """Load the weights, and compile the forward pass if that has not been done."""
        blueprint = self._blueprint
        blueprint.check(weights)
        layers = {n: (weights[f"{n}.weight"], weights[f"{n}.bias"]) for n in blueprint.layers}
        for name in layers.keys() & SCALAR_LAYERS:  # The scalars that it does not read get zeros.
            weight, bias = layers[name]
            others, own = np.split(weight, [-len(blueprint.scalar_columns)], axis=1)
            scalars = np.zeros((len(weight), blueprint.all_scalars), weight.dtype)
            scalars[:, blueprint.scalar_columns] = own
            layers[name] = np.hstack([others, scalars]), bias
        self._weights, self._layers = _pack_layers(layers, _LAYERS)
        self({"observation": np.empty((0, 0), np.float32), "mask": np.empty((0, 0), bool)})

    def __call__(self, inputs: Columns) -> tuple[Array, Array]:
        """Return logits, which are -inf for illegal actions, and values."""
        rows, masks = inputs["observation"], inputs["mask"]
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(rows), np.float32)
        vectors = _scratch(threading.get_ident(), self._shape.slots, self._vector_size)
        network = (self._weights, self._layers, self._shape)
        _forward(*network, vectors, rows, masks.view(np.int8), logits, values)
        return logits, values


@kernel
def _follows_padding(shape: _Shape, vec: _Vectors, slot: int) -> bool:
    """Return whether the previous row is padding. Such rows come last and are all equal."""
    return slot > 0 and vec.row[(slot - 1) * shape.slot_size] == 0


@kernel
def _pool_cards(weights: Array, layers: Record, shape: _Shape, vec: _Vectors) -> None:
    """Give each card its vector, and pool them in front of the scalars."""
    width, tokens = shape.card_width, vec.row[shape.token_start :]
    scalars = vec.row[shape.slots * shape.slot_size :]
    linear(weights, layers.card_context, scalars, vec.zeros, vec.context)
    copy_floats(vec.zeros, vec.mean, width)
    copy_floats(vec.zeros, vec.maximum, width)
    for slot in range(shape.slots):
        if _follows_padding(shape, vec, slot):
            copy_floats(vec.cards[slot - 1], vec.cards[slot], width)
        else:
            token = tokens[slot * shape.slot_size :]
            linear(weights, layers.card_in, token, vec.context, vec.inner)
            linear(weights, layers.card_out, vec.inner, vec.zeros, vec.cards[slot])
        pool(vec.cards[slot], width, np.float32(1 / shape.slots), vec.mean, vec.maximum)
    copy_floats(vec.mean, vec.summary, width)
    copy_floats(vec.maximum, vec.summary[width:], width)
    copy_floats(
        vec.cards[0] if tokens[shape.upcard_feature] else vec.zeros,
        vec.summary[2 * width :],
        width,
    )
    copy_floats(scalars, vec.summary[POOLS * width :], layers.card_context.inputs)


@kernel
def _score_cards(weights: Array, layers: Record, shape: _Shape, vec: _Vectors) -> None:
    linear(weights, layers.role_context, vec.trunk, vec.zeros, vec.context)
    copy_floats(vec.zeros, vec.scores, shape.no_card)
    for slot in range(shape.slots):
        if not vec.row[slot * shape.slot_size]:  # No action uses a padding row.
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
            _pool_cards(weights, layers, shape, vec)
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
