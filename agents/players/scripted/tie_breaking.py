"""A scripted player breaks a tie through these hooks, at most once a move.

Given a generator, they sample a card. Given a branch record instead, they return the card with its
index and write that card's probability, so the same player also gives its exact policy.
"""

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD, bit
from rummy_env.engine.rng import RNG, random_below, random_bit
from rummy_env.jit import Hook, Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record, lowest_bit

_NOISE_LEVELS, _NOISE_STEP = 64, 1e-6

_BRANCH = np.dtype([("index", "i8"), ("count", "i8"), ("probability", "f8")], align=True)
new_branch = local_record(_BRANCH)
new_losses = local_record(np.dtype([("of", "f8", (BOARD_BITS,))], align=True))

_ANY_CARD, _MIN_CARD = Hook(), Hook()

any_card = _ANY_CARD.call
"""(rng, cards): Return one of the cards, uniformly at random."""

min_loss_card = _MIN_CARD.call
"""(rng, cards, losses): Return the card with the minimum loss, after adding a little noise."""


@kernel
def _branch_any(branch: Record, cards: int) -> int:
    branch.count, branch.probability = count_bits(cards), 1 / count_bits(cards)
    for _ in range(branch.index):
        cards &= cards - 1
    return lowest_bit(cards)


@kernel
def _draw_min(rng: Record, cards: int, losses: Record) -> int:
    best, min_loss = NO_CARD, 0.0
    for card in each_bit(cards):
        loss = losses.of[card] + random_below(rng, _NOISE_LEVELS) * _NOISE_STEP
        if best == NO_CARD or loss < min_loss:
            best, min_loss = card, loss
    return best


@kernel
def _probability_to_beat(loss: float, other_loss: float, wins_a_tie: bool) -> float:
    beaten = 0
    for level in range(_NOISE_LEVELS):
        other = other_loss + level * _NOISE_STEP
        beaten += loss < other or (wins_a_tie and loss == other)
    return beaten / _NOISE_LEVELS


@routine
def _branch_min(branch: Record, cards: int, losses: Record) -> int:
    min_loss, close = np.inf, 0
    for card in each_bit(cards):
        min_loss = min(min_loss, losses.of[card])
    for card in each_bit(cards):
        close |= bit(card) * (losses.of[card] < min_loss + _NOISE_LEVELS * _NOISE_STEP)
    chosen = _branch_any(branch, close)
    branch.probability = 0.0
    for level in range(_NOISE_LEVELS):
        loss, probability = losses.of[chosen] + level * _NOISE_STEP, 1 / _NOISE_LEVELS
        for other in each_bit(close & ~bit(chosen)):
            probability *= _probability_to_beat(loss, losses.of[other], chosen < other)
        branch.probability += probability
    return chosen


_ANY_CARD.register(RNG, random_bit)
_ANY_CARD.register(_BRANCH, _branch_any)
_MIN_CARD.register(RNG, _draw_min)
_MIN_CARD.register(_BRANCH, _branch_min)
