"""This module computes what a loss needs to know about the policy, from its logits.

Few actions are legal, so on a CPU a compiled loop over those takes the place of `plain_terms`. That
makes self-play at gin 24% faster. Any network and any loss can use it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.players.network.forward import list_legal
from agents.training.ppo.compiled import as_array, is_eager, is_plain_float
from rummy_env.jit import Array, entry_point, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

IMPOSSIBLE = -1e8
"""It stands in for the logarithm of 0, so that 0 times it is 0."""
_MAX_KINDS = 64


class PolicyTerms(NamedTuple):
    """Each has a number for each decision."""

    log_prob: Tensor
    entropy: Tensor
    kind_entropy: Tensor
    kind_surprisal: Tensor
    """This is the sum of the negative log probabilities of the legal kinds of move."""


def policy_terms(
    logits: Tensor, mask: Tensor, action: Tensor, kind_of: Tensor, kinds: int
) -> PolicyTerms:
    """`action` was taken, and `kind_of` numbers each action's kind of move, below `kinds`."""
    fits = logits.shape == mask.shape == (*action.shape, len(kind_of)) and kinds <= _MAX_KINDS
    if fits and is_plain_float(logits) and is_eager():
        return PolicyTerms(*_Compiled.apply(logits, mask.bool(), action, kind_of, kinds))
    return plain_terms(logits, mask, action, kind_of, kinds)


def plain_terms(
    logits: Tensor, mask: Tensor, action: Tensor, kind_of: Tensor, kinds: int
) -> PolicyTerms:
    """No shape depends on the data, so a GPU need not wait."""
    log_policy = logits.where(mask, IMPOSSIBLE).log_softmax(1)
    is_of_kind = kind_of == torch.arange(kinds, device=kind_of.device)[:, None]
    by_kind = log_policy[:, None].where(is_of_kind, IMPOSSIBLE).logsumexp(2)
    return PolicyTerms(
        log_prob=log_policy.gather(1, action[:, None])[:, 0],
        entropy=-(log_policy.exp() * log_policy).sum(1),
        kind_entropy=-(by_kind.exp() * by_kind).sum(1),
        kind_surprisal=-by_kind.where((mask[:, None] & is_of_kind).any(2), 0).sum(1),
    )


def compile_policy_terms() -> None:
    only = torch.zeros(1, dtype=torch.int64)
    policy_terms(torch.zeros(1, 1), torch.ones(1, 1, dtype=torch.bool), only, only, 1)


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, mask: Tensor, action: Tensor, kind_of: Tensor, kinds: int
    ) -> tuple[Tensor, ...]:
        ctx.save_for_backward(logits, mask, action, kind_of)
        ctx.kinds = kinds
        terms = np.empty((len(PolicyTerms._fields), len(mask)), np.float32)
        _run(logits, mask, action, kind_of, terms, np.empty((0, 0), np.float32))
        return tuple(map(torch.from_numpy, terms))

    @staticmethod
    def backward(ctx: Any, *d_terms: Tensor) -> tuple[Tensor | None, ...]:
        logits, mask, action, kind_of = ctx.saved_tensors
        if torch.is_grad_enabled():  # The caller asks for `create_graph`.
            terms = plain_terms(logits, mask, action, kind_of, ctx.kinds)
            (d_logits,) = torch.autograd.grad(terms, logits, d_terms, create_graph=True)
        else:
            d_logits = torch.zeros(logits.shape, dtype=logits.dtype, device=logits.device)
            _run(logits, mask, action, kind_of, as_array(torch.stack(d_terms)), d_logits.numpy())
        return d_logits, None, None, None, None


def _run(logits: Tensor, mask: Tensor, action: Tensor, kind_of: Tensor, *outputs: Array) -> None:
    scratch = _Scratch(
        np.empty(len(kind_of) + 1, np.uint32), np.empty(len(kind_of)), *np.empty((3, _MAX_KINDS))
    )
    inputs = as_array(logits), as_array(mask).view(np.int8), as_array(action), as_array(kind_of)
    _terms_or_gradients(*inputs, scratch, *outputs)


class _Scratch(NamedTuple):
    legal: Array
    odds: Array
    """A legal action has these odds against the best of its kind."""
    best: Array
    totals: Array
    log_kind_probs: Array


@kernel
def _softmax_by_kind(logits: Array, kind_of: Array, count: int, own: _Scratch) -> tuple[int, float]:
    """Return a bit for each legal kind, and the logarithm of the sum of all odds.

    Each kind is scaled by itself, so that one that has died out keeps its gradient.
    """
    kinds, top = 0, -math.inf
    for index in range(count):
        logit, kind = logits[own.legal[index]], kind_of[own.legal[index]]
        own.best[kind] = max(own.best[kind], logit) if kinds >> kind & 1 else logit
        own.totals[kind], kinds, top = 0, kinds | 1 << kind, max(top, logit)
    for index in range(count):
        logit, kind = logits[own.legal[index]], kind_of[own.legal[index]]
        own.odds[index] = math.exp(logit - own.best[kind])
        own.totals[kind] += own.odds[index]
    total = 0.0
    for kind in each_bit(kinds):
        total += own.totals[kind] * math.exp(own.best[kind] - top)
    log_total = top + math.log(total)
    for kind in each_bit(kinds):
        own.log_kind_probs[kind] = own.best[kind] + math.log(own.totals[kind]) - log_total
    return kinds, log_total


@entry_point("learner")
def _terms_or_gradients(
    all_logits: Array,
    masks: Array,
    taken: Array,
    kind_of: Array,
    own: _Scratch,
    terms: Array,
    d_logits: Array,
) -> None:
    """Write `terms`. If `d_logits` has rows, write that instead, from gradients in `terms`."""
    for row in range(len(masks)):
        logits, count = all_logits[row], list_legal(masks[row], own.legal)
        kinds, log_total = _softmax_by_kind(logits, kind_of, count, own)
        log_prob, entropy, kind_entropy, surprisal = IMPOSSIBLE, 0.0, 0.0, 0.0
        scales = own.best  # An action's probability is its odds times its kind's scale.
        for kind in each_bit(kinds):
            probability = math.exp(own.log_kind_probs[kind])
            kind_entropy -= probability * own.log_kind_probs[kind]
            surprisal -= own.log_kind_probs[kind]
            scales[kind] = probability / own.totals[kind]
        for index in range(count):
            action = own.legal[index]
            entropy -= own.odds[index] * scales[kind_of[action]] * (logits[action] - log_total)
            log_prob = logits[action] - log_total if action == taken[row] else log_prob
        if not len(d_logits):
            terms[0, row], terms[1, row] = log_prob, entropy
            terms[2, row], terms[3, row] = kind_entropy, surprisal
            continue
        for index in range(count):
            action = own.legal[index]
            kind, odds = kind_of[action], own.odds[index]
            probability = odds * scales[kind]
            d_logits[row, action] = (
                terms[0, row] * ((action == taken[row]) - probability)
                - terms[1, row] * probability * (logits[action] - log_total + entropy)
                - terms[2, row] * probability * (own.log_kind_probs[kind] + kind_entropy)
                + terms[3, row] * (count_bits(kinds) * probability - odds / own.totals[kind])
            )
