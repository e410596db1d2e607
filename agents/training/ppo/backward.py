"""This module differentiates the compiled forward pass of the policy "cards".

`d` holds the loss's gradient with respect to each activation, under the activation's name.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.players.network.architecture import POOLS
from agents.players.network.forward import (
    GROUP,
    Activations,
    Layers,
    Shape,
    activations_for,
    copy_floats,
    first_term,
    forward,
    list_legal,
)
from agents.players.network.sparse import (
    NO_RELU,
    SAME_ROW,
    add_layer_gradient,
    product,
    zero_floats,
)
from rummy_env.jit import Array, entry_point, kernel, routine
from rummy_env.jit.vectors import BLOCK

_ZERO = np.float32(0)


class LayerGradients(NamedTuple):
    """These matrices are a layer's weight, with a row for each output, and the sums so far."""

    weight: Array
    d_weight: Array
    d_bias: Array


class _Scratch(NamedTuple):
    zeros: Array
    ones: Array
    words: Array


class ForwardPass:
    """This runs the network on some decisions, and can keep the activations for its gradients."""

    def __init__(
        self,
        layers: Layers,
        shape: Shape,
        keeps_activations: bool,
        observations: Array,
        scalars: Array,
        masks: Array,
    ) -> None:
        self._layers, self._shape, self._inputs = layers, shape, (observations, masks)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        trunk = np.empty((len(masks), len(layers.heads) - 1), np.float32)
        self.outputs = logits, values, trunk
        """An illegal action's logit is 0."""
        self._groups = []
        starts = range(0, len(masks), GROUP)
        room = activations_for(layers, shape, len(starts) if keeps_activations else 1)
        for start, act in zip(starts, itertools.cycle(room)):
            rows = slice(start, min(len(masks), start + GROUP))
            inputs, count = (observations[rows], scalars[rows], masks[rows]), rows.stop - rows.start
            scored = forward(layers, shape, act, *inputs, 0.0, logits[rows], values[rows])
            trunk[rows][act.order[:count]] = act.trunk[:count, : trunk.shape[1]]
            self._groups.append((rows, act, scored))

    def gradients(self, weights: Sequence[Array], *d_outputs: Array) -> list[tuple[Array, Array]]:
        """Return the gradients of each layer's weight and bias, given those of the outputs."""
        shapes = [(each.shape, each.shape, (1, len(each))) for each in weights]
        found = Layers._make(LayerGradients(*zero_floats(*each)) for each in shapes)
        for layer, weight in zip(found, weights, strict=True):
            layer.weight[:, : weight.shape[1]] = weight
        zeros = np.zeros((1, max(layer.weight.shape[1] for layer in found)), np.float32)
        scratch = _Scratch(zeros, np.ones((1, BLOCK), np.float32), np.empty(BLOCK, np.int64))
        (d,) = activations_for(self._layers, self._shape)
        for rows, act, scored in self._groups:
            inputs = (each[rows] for each in (*self._inputs, *d_outputs))
            _backward(found, self._shape, act, d, scratch, scored, *inputs)
        return [
            (layer.d_weight[:, : weight.shape[1]], layer.d_bias[0, : len(weight)])
            for layer, weight in zip(found, weights, strict=True)
        ]


@kernel
def _clear(floats: Array) -> None:
    for column in range(np.uint64(len(floats))):
        floats[column] = _ZERO


@kernel
def _split_logits(
    shape: Shape, d: Activations, d_heads: Array, mask: Array, d_logits: Array
) -> None:
    """Give the gradient of each legal action's logit to its kind, and to its cards' scores."""
    _clear(d_heads)
    _clear(d.by_term)
    for action in d.legal[: list_legal(mask, d.legal)]:
        d_heads[shape.kind_columns[action]] += d_logits[action]
        for term in shape.terms[action]:
            d.by_term[term] += d_logits[action]


@kernel
def _split_summary(shape: Shape, act: Activations, d: Activations, index: int) -> None:
    """Add the gradients of the mean, the maximum and the up-card to those of a decision's cards.

    Cards tie for a maximum only if they look alike, so the first of them can take all of it.
    """
    width, first, last = shape.card_width, act.starts[index], act.starts[index + 1] - 1
    d_mean, maximum = d.summary[index], act.summary[index][width:]
    d_maximum, d_upcard = d_mean[width:], d_mean[(POOLS - 1) * width :]
    is_upcard = act.tokens[first, shape.upcard_feature]
    for column in range(np.uint64(width)):
        d.cards[first, column] += d_upcard[column] * is_upcard
    for row in range(first, last + 1):
        copies = shape.slots - (last - first) if row == last else 1
        card, d_card, share = act.cards[row], d.cards[row], np.float32(copies / shape.slots)
        for column in range(np.uint64(width)):
            taken = d_maximum[column] * np.float32(card[column] == maximum[column])
            d_card[column] += d_mean[column] * share + taken
            d_maximum[column] -= taken


@routine
def _add_by_decision(d_cards: Array, starts: Array, sums: Array) -> None:
    for index in range(len(sums)):
        total = sums[index]
        for row in range(starts[index], starts[index + 1]):
            d_card = d_cards[row]
            for column in range(np.uint64(len(d_card))):
                total[column] += d_card[column]


@routine
def _through_relu(outputs: Array, d_outputs: Array) -> None:
    for row in range(len(d_outputs)):
        output, gradient = outputs[row], d_outputs[row]
        for column in range(np.uint64(len(gradient))):
            gradient[column] *= np.float32(output[column] != _ZERO)


@routine
def _through_layer(
    layer: LayerGradients, inputs: Array, d_out: Array, d_in: Array, adds: bool, scratch: _Scratch
) -> None:
    """Add to the gradients of a layer. Write those of its inputs to `d_in`, or add them to it."""
    add_layer_gradient(d_out, inputs, scratch.ones, scratch.words, layer.d_weight, layer.d_bias)
    base, base_row = (d_in, SAME_ROW) if adds else (scratch.zeros, 0)
    product(d_out, layer.weight, base, base_row, NO_RELU, d_in[: len(d_out)])


@entry_point("learner")
def _backward(
    layers: Layers,
    shape: Shape,
    act: Activations,
    d: Activations,
    scratch: _Scratch,
    scored: int,
    observations: Array,
    masks: Array,
    d_logits: Array,
    d_values: Array,
    d_trunk: Array,
) -> None:
    """Add one group's share to the gradients of all layers."""
    count, starts, unused = len(masks), act.starts, d.tokens[:0]
    for index in range(count):
        row = act.order[index]
        _clear(d.trunk[index])
        copy_floats(d_trunk[row], d.trunk[index], d_trunk.shape[1])
        _clear(d.contexts[index])
        _split_logits(shape, d, d.heads[index], masks[row], d_logits[row])
        d.heads[index, shape.value_column] = d_values[row]
        for card in range(starts[index], starts[index + 1]):
            if index < scored:
                term = first_term(shape, observations[row], card - starts[index])
                _clear(d.scores[card])
                copy_floats(d.by_term[term:], d.scores[card], shape.roles)
            else:
                _clear(d.cards[card])

    d_scores, d_hidden = d.scores[: starts[scored]], d.role_hidden[: starts[scored]]
    _through_layer(layers.role, act.role_hidden, d_scores, d_hidden, False, scratch)
    _through_relu(act.role_hidden, d_hidden)
    _through_layer(layers.role_in, act.cards, d_hidden, d.cards, False, scratch)
    _add_by_decision(d_hidden, starts, d.heads[:scored])

    _through_layer(layers.heads, act.trunk, d.heads[:count], d.trunk, True, scratch)
    d_hidden = d.trunk_hidden[:count]
    _through_relu(act.trunk, d.trunk[:count])
    _through_layer(layers.trunk_out, act.trunk_hidden, d.trunk[:count], d_hidden, False, scratch)
    _through_relu(act.trunk_hidden, d_hidden)
    _through_layer(layers.trunk_in, act.summary, d_hidden, d.summary, False, scratch)

    for index in range(count):
        _split_summary(shape, act, d, index)
    d_cards, d_hidden = d.cards[: starts[count]], d.card_hidden[: starts[count]]
    _through_relu(act.cards, d_cards)
    _through_layer(layers.card_out, act.card_hidden, d_cards, d_hidden, False, scratch)
    _through_relu(act.card_hidden, d_hidden)
    _through_layer(layers.card_in, act.tokens, d_hidden, unused, False, scratch)
    _add_by_decision(d_hidden, starts, d.contexts[:count])
    _through_layer(layers.card_context, act.scalars, d.contexts[:count], unused, False, scratch)
