"""How a scripted player breaks a tie, at most once a move.

Given a generator, these draw a card. Given a fork in its place, they take the way that it numbers
and say how likely that is, so the same player also states its exact probabilities.
"""

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD, bit
from rummy_env.engine.rng import RNG, random_below, random_bit
from rummy_env.jit import Hook, Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record, lowest_bit

_NUDGES, _NUDGE = 64, 1e-6

_FORK = np.dtype([("way", "i8"), ("ways", "i8"), ("chance", "f8")], align=True)
new_fork = local_record(_FORK)
new_losses = local_record(np.dtype([("of", "f8", (BOARD_BITS,))], align=True))

_ANY_CARD, _MIN_CARD = Hook(), Hook()

any_card = _ANY_CARD.call
"""(rng, cards) -> one of them, each as likely as the others."""

least_card = _MIN_CARD.call
"""(rng, cards, losses) -> the one with the least loss, after each has had a small random nudge."""


@kernel
def _fork_any(fork: Record, cards: int) -> int:
    fork.ways, fork.chance = count_bits(cards), 1 / count_bits(cards)
    for _ in range(fork.way):
        cards &= cards - 1
    return lowest_bit(cards)


@kernel
def _draw_least(rng: Record, cards: int, losses: Record) -> int:
    best, least = NO_CARD, 0.0
    for card in each_bit(cards):
        loss = losses.of[card] + random_below(rng, _NUDGES) * _NUDGE
        if best == NO_CARD or loss < least:
            best, least = card, loss
    return best


@kernel
def _chance_to_beat(loss: float, other_loss: float, wins_a_tie: bool) -> float:
    beaten = 0
    for nudge in range(_NUDGES):
        other = other_loss + nudge * _NUDGE
        beaten += loss < other or (wins_a_tie and loss == other)
    return beaten / _NUDGES


@routine
def _fork_least(fork: Record, cards: int, losses: Record) -> int:
    least, close = np.inf, 0
    for card in each_bit(cards):
        least = min(least, losses.of[card])
    for card in each_bit(cards):
        close |= bit(card) * (losses.of[card] < least + _NUDGES * _NUDGE)
    chosen = _fork_any(fork, close)
    fork.chance = 0.0
    for nudge in range(_NUDGES):
        loss, chance = losses.of[chosen] + nudge * _NUDGE, 1 / _NUDGES
        for other in each_bit(close & ~bit(chosen)):
            chance *= _chance_to_beat(loss, losses.of[other], chosen < other)
        fork.chance += chance
    return chosen


_ANY_CARD.register(RNG, random_bit)
_ANY_CARD.register(_FORK, _fork_any)
_MIN_CARD.register(RNG, _draw_least)
_MIN_CARD.register(_FORK, _fork_least)
