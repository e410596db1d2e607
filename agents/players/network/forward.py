"""This module compiles the forward pass of the built-in networks, so that play needs no torch.

It does less work than the torch version: it skips zeros, computes equal padding rows once, and
scores cards only for a decision whose moves use them. The learner runs it too, and keeps the
activations for `training/ppo/backward.py`.
"""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.players.network.architecture import POOLS, Blueprint, Weights
from agents.players.network.preprocessing import Columns
from agents.players.network.sparse import (
    NO_RELU,
    RELU,
    empty_floats,
    linear,
    product,
    zero_floats,
)
from rummy_env.jit import Array, entry_point, kernel
from rummy_env.jit.intrinsics import prefetch
from rummy_env.jit.vectors import larger, multiply_add

GROUP = 64
"""This many decisions pass through each layer together, so that its weights stay in the cache."""
_ZERO = np.float32(0)

HEADS = ("role_context", "kind", "action", "value")
"""These layers all read the trunk, so they run as one, with their outputs in this order."""


class Layers(NamedTuple):
    """Each is a matrix with a row for each input, and then the bias."""

    card_in: Any
    card_context: Any
    card_out: Any
    trunk_in: Any
    trunk_out: Any
    heads: Any
    role_in: Any
    role: Any


class Shape(NamedTuple):
    """This says how to read an observation and write the logits. `Blueprint` explains the names."""

    slots: int
    slot_size: int
    token_start: int
    upcard_feature: int
    cards: int
    card_width: int
    roles: int
    scalar_columns: Array
    value_column: int
    kind_columns: Array
    """The heads' outputs have the value, and each action's score for its kind, in these columns."""
    terms: Array
    uses_cards: Array
    """This int8 is 1 for each action that has a term."""
    scores_forced_moves: bool
    """If false, a lone legal action's logit lacks its cards' scores, which changes no policy."""


class Activations(NamedTuple):
    """These are a group's inputs and outputs of each layer, with a row for a decision or a card."""

    order: Array
    """The rows belong to these decisions. Those whose cards are scored come first."""
    starts: Array
    """A decision's cards begin at this row. The last of them stands for any further padding."""
    scalars: Array
    tokens: Array
    contexts: Array
    card_hidden: Array
    cards: Array
    summary: Array
    trunk_hidden: Array
    trunk: Array
    heads: Array
    role_hidden: Array
    scores: Array
    legal: Array
    """This scratch space holds one decision's legal actions."""
    by_term: Array
    """This scratch space holds one decision's scores, in the order of `ActionMap.terms`."""


def activations_for(layers: Layers, shape: Shape, groups: int = 1) -> list[Activations]:
    """Make room for this many groups of decisions."""
    by_decision, by_card = (groups, GROUP), (groups, GROUP * shape.slots)
    shapes = {
        "scalars": (*by_decision, len(shape.scalar_columns)),
        "tokens": (*by_card, shape.slot_size - shape.token_start),
        "contexts": (*by_decision, layers.card_context.shape[1]),
        "card_hidden": (*by_card, layers.card_in.shape[1]),
        "cards": (*by_card, layers.card_out.shape[1]),
        "summary": (*by_decision, len(layers.trunk_in) - 1),
        "trunk_hidden": (*by_decision, layers.trunk_in.shape[1]),
        "trunk": (*by_decision, layers.trunk_out.shape[1]),
        "heads": (*by_decision, layers.heads.shape[1]),
        "role_hidden": (*by_card, layers.role_in.shape[1]),
        "scores": (*by_card, layers.role.shape[1]),
    }
    of_all_groups = Activations(
        order=np.empty(by_decision, np.int64),
        starts=np.zeros((groups, GROUP + 1), np.int64),
        legal=np.empty((groups, len(shape.terms) + 1), np.uint32),
        by_term=np.zeros((groups, (shape.cards + 2) * shape.roles), np.float32),
        **dict(zip(shapes, empty_floats(*shapes.values()), strict=True)),
    )
    return list(map(Activations._make, zip(*of_all_groups, strict=True)))


def joined_heads(layers: Mapping[str, tuple[Array, Array]]) -> list[tuple[Array, Array]]:
    """Return the weight and the bias of each field of `Layers`. An absent layer is empty."""
    weight, bias = map(np.concatenate, zip(*(layers[n] for n in HEADS if n in layers), strict=True))
    joined, absent = {**layers, "heads": (weight, bias)}, (weight[:0, :0], bias[:0])
    return [joined.get(name, absent) for name in Layers._fields]


def layers_of(pairs: Sequence[tuple[Array, Array]]) -> Layers:
    """Convert the result of `joined_heads`."""
    layers = zero_floats(*((weight.shape[1] + 1, len(bias)) for weight, bias in pairs))
    for layer, (weight, bias) in zip(layers, pairs, strict=True):
        layer[:-1, : len(bias)], layer[-1, : len(bias)] = weight.T, bias
    return Layers(*layers)


def shape_of(
    kind_of: Array, terms: Array, cards: int, roles: int, first_kind: int, **sizes: Any
) -> Shape:
    """The scores of the kinds of move begin at `first_kind` among the heads' outputs."""
    return Shape(
        **sizes,
        cards=cards,
        roles=roles,
        value_column=first_kind + int(kind_of.max()) + 1,
        kind_columns=first_kind + kind_of,
        terms=terms,
        uses_cards=np.array((terms < (cards + 1) * roles).any(axis=1), np.int8),
    )


class CompiledNetwork:
    """This runs a built-in network on the CPU, where it is faster than torch."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint, actions = blueprint, blueprint.actions
        self._local = threading.local()
        kind_of, terms = actions.kind_of, actions.terms
        if not blueprint.slots:  # Each action has a score of its own.
            kind_of, terms = np.arange(len(kind_of)), np.empty((len(kind_of), 0), terms.dtype)
        self._shape = shape_of(
            kind_of,
            terms,
            blueprint.cards,
            actions.roles,
            first_kind=blueprint.layers.get("role_context", (0, 0))[1],
            scores_forced_moves=False,
            slots=blueprint.slots,
            slot_size=blueprint.slot_size,
            token_start=blueprint.token_start,
            upcard_feature=blueprint.upcard_feature,
            card_width=blueprint.architecture.card_width,
            scalar_columns=blueprint.scalar_columns,
        )

    def load_weights(self, weights: Weights) -> None:
        """Load the weights, and compile the forward pass if that has not been done."""
        self._blueprint.check(weights)
        names = self._blueprint.layers
        pairs = {name: (weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names}
        self._layers = layers_of(joined_heads(pairs))
        self({"observation": np.empty((0, 0), np.float32), "mask": np.empty((0, 0), bool)})

    def __call__(self, inputs: Columns) -> tuple[Array, Array]:
        """Return logits, which are -inf for illegal actions, and values."""
        rows, masks = inputs["observation"], inputs["mask"].view(np.int8)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(rows), np.float32)
        if (scratch := getattr(self._local, "scratch", None)) is None:
            (scratch,) = activations_for(self._layers, self._shape)
            self._local.scratch = scratch  # Allocating it would slow each call on one view.
        forward(self._layers, self._shape, scratch, rows, rows, masks, -np.inf, logits, values)
        return logits, values


@kernel
def copy_floats(source: Array, target: Array, count: int) -> None:
    for index in range(np.uint64(count)):
        target[index] = source[index]


@kernel
def list_legal(mask: Array, room: Array) -> int:
    """List the legal actions without a branch, and count them. `room` needs one spare entry."""
    count = np.uint64(0)
    for action in range(np.uint64(len(mask))):
        room[count] = action
        count += np.uint64(mask[action] != 0)
    return int(np.int64(count))


@kernel
def first_term(shape: Shape, observation: Array, slot: int) -> int:
    """Return where a card's scores lie in `by_term`. A row with no valid name counts as padding."""
    name = observation[np.uint64(slot * shape.slot_size)] * shape.cards + 0.5
    return int(name) * shape.roles if 0 <= name < shape.cards + 1 else 0


@kernel
def _sort_decisions(shape: Shape, masks: Array, order: Array) -> int:
    """Put the decisions first whose cards need scores, and count them."""
    front, back = 0, len(masks)
    for index in range(len(masks)):
        mask, uses_cards, choices = masks[index], np.int8(0), np.int16(0)
        for action in range(np.uint64(len(mask))):
            uses_cards = np.int8(uses_cards | (mask[action] & shape.uses_cards[action]))
            choices = np.int16(choices + mask[action])
        if uses_cards and (choices > 1 or shape.scores_forced_moves):
            order[front], front = index, front + 1
        else:
            order[back - 1], back = index, back - 1
    return front


@kernel
def _is_blank(shape: Shape, observation: Array, slot: int) -> bool:
    row, is_used = observation[slot * shape.slot_size :], False
    if row[0] != _ZERO:
        return False
    for column in range(np.uint64(shape.slot_size)):
        is_used |= row[column] != _ZERO
    return not is_used


@kernel
def _read_cards(shape: Shape, observation: Array, tokens: Array) -> int:
    """Copy a decision's tokens, with only the first of the padding rows. Return their number."""
    count = shape.slots
    while count and _is_blank(shape, observation, count - 1):
        count -= 1
    count = min(count + 1, shape.slots)
    for slot in range(count):
        token = observation[slot * shape.slot_size + shape.token_start :]
        # Whole vectors are quicker to copy, and no layer reads what follows a token.
        copy_floats(token, tokens[slot], min(len(token), tokens.shape[1]))
    return count


@kernel
def _in_context(
    layer: Array, inputs: Array, contexts: Array, starts: Array, out: Array, upcoming: Array
) -> None:
    """Compute relu(layer(card) + context) for each card of each decision that has a context.

    Meanwhile, load the `upcoming` observations into the cache.
    """
    weights, bias = layer[: len(layer) - 1], layer[len(layer) - 1]
    for index in range(len(contexts)):
        context, first = contexts[index], starts[index]
        prefetch(upcoming[index : index + 1])
        for column in range(np.uint64(len(bias))):
            context[column] += bias[column]
        product(inputs[first:], weights, contexts, index, RELU, out[first : starts[index + 1]])


@kernel
def _summarize(shape: Shape, act: Activations, index: int) -> None:
    """Put the mean and the maximum of the cards, and the up-card, in front of the scalars."""
    width, summary, first = shape.card_width, act.summary[index], act.starts[index]
    mean, maximum, upcard = summary, summary[width:], summary[2 * width :]
    share, is_upcard = np.float32(1 / shape.slots), act.tokens[first, shape.upcard_feature]
    for column in range(np.uint64(width)):
        mean[column] = maximum[column] = _ZERO
        upcard[column] = act.cards[first, column] * is_upcard
    for slot in range(shape.slots):
        card = act.cards[min(first + slot, act.starts[index + 1] - 1)]
        for column in range(np.uint64(width)):
            mean[column] = multiply_add(card[column], share, mean[column])
            maximum[column] = larger(card[column], maximum[column])
    copy_floats(act.scalars[index], summary[POOLS * width :], len(shape.scalar_columns))


@kernel
def _run_layers(
    layers: Layers, shape: Shape, act: Activations, count: int, scored: int, upcoming: Array
) -> None:
    if shape.slots:
        linear(layers.card_context, act.scalars, NO_RELU, act.contexts[:count])
        _in_context(
            layers.card_in, act.tokens, act.contexts[:count], act.starts, act.card_hidden, upcoming
        )
        linear(layers.card_out, act.card_hidden, RELU, act.cards[: act.starts[count]])
        for index in range(count):
            _summarize(shape, act, index)
    summary = act.summary if shape.slots else act.scalars
    linear(layers.trunk_in, summary, RELU, act.trunk_hidden[:count])
    linear(layers.trunk_out, act.trunk_hidden, RELU, act.trunk[:count])
    linear(layers.heads, act.trunk, NO_RELU, act.heads[:count])
    _in_context(
        layers.role_in, act.cards, act.heads[:scored], act.starts, act.role_hidden, upcoming[:0]
    )
    linear(layers.role, act.role_hidden, NO_RELU, act.scores[: act.starts[scored]])


@kernel
def _order_scores(
    shape: Shape, act: Activations, index: int, is_scored: bool, observation: Array
) -> None:
    for term in range(np.uint64(len(act.by_term))):
        act.by_term[term] = _ZERO
    for slot in range(act.starts[index + 1] - act.starts[index] if is_scored else 0):
        scores, term = act.scores[act.starts[index] + slot], first_term(shape, observation, slot)
        for role in range(shape.roles):
            act.by_term[term + role] = scores[role]


@kernel
def _write_logits(
    shape: Shape, act: Activations, heads: Array, mask: Array, illegal: float, logits: Array
) -> None:
    for action in range(np.uint64(len(mask))):
        logits[action] = illegal
    for action in act.legal[: list_legal(mask, act.legal)]:
        logit = heads[np.uint64(shape.kind_columns[action])]
        for term in shape.terms[action]:
            logit += act.by_term[np.uint64(term)]
        logits[action] = logit


@entry_point("network")
def forward(
    layers: Layers,
    shape: Shape,
    act: Activations,
    all_observations: Array,
    all_scalars: Array,
    all_masks: Array,
    illegal: float,
    logits: Array,
    values: Array,
) -> int:
    """Write logits and values. Return how many decisions of the last group had cards scored."""
    scored = 0
    for first in range(0, len(all_masks), GROUP):
        masks, observations = all_masks[first : first + GROUP], all_observations[first:]
        scored = _sort_decisions(shape, masks, act.order)
        for index in range(len(masks)):
            row, start = act.order[index], act.starts[index]
            scalars, own = all_scalars[first + row], act.scalars[index]
            for column in range(len(shape.scalar_columns)):
                own[column] = scalars[shape.scalar_columns[column]]
            act.starts[index + 1] = start + _read_cards(
                shape, observations[row], act.tokens[start:]
            )
        _run_layers(layers, shape, act, len(masks), scored, observations[GROUP:])
        for index in range(len(masks)):
            row = act.order[index]
            if index <= scored:  # The first decision without scores clears them for the rest.
                _order_scores(shape, act, index, index < scored, observations[row])
            heads, out = act.heads[index], logits[first + row]
            _write_logits(shape, act, heads, masks[row], illegal, out)
            values[first + row] = heads[shape.value_column]
    return scored
