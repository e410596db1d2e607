"""What a rival's picks and discards suggest about its hidden cards, in one-deck games.

A hand that someone has been improving is no random hand. Its likelihood is modelled as
exp(weights . clues), and worlds are drawn in proportion to that by Metropolis swaps with the stock.
"""

import math
from typing import NamedTuple

from rummy_env.cards import ACES, DECK, bit, in_suit
from rummy_env.engine.rng import random_below, random_bit
from rummy_env.families.one_deck.melds import (
    Melding,
    completers,
    loose_cards,
    ranks_held_twice,
    value_of,
)
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits

_SWAPS = 120
_HALF_DISCARDS = 4
_FINE = 1 << 24


class Clues(NamedTuple):
    """Counts in a hand, or their weights. The first three grow with the rival's discards."""

    loose: float
    deadwood: float
    lonely: float
    """Loose cards with no other of their rank, and none beside them in their suit."""
    refused_melds: float
    """Cards that it discarded or passed, although they meld with the hand."""
    refused_near: float
    """Loose cards of the rank of such a card, or beside one."""
    taken_loose: float
    """Cards that it took from the pile, and that are in no meld."""


@kernel
def _beside(cards: int) -> int:
    return (cards << 1 | cards >> 1) & DECK


@kernel
def clues_in(play: Record, rival: int, hand: int, melding: Melding) -> Clues:
    known, discards = play.known[rival], count_bits(play.discarded[rival])
    refused = (play.discarded[rival] | play.passed[rival]) & ~known
    ranks = in_suit(refused, 0) | in_suit(refused, 1) | in_suit(refused, 2) | in_suit(refused, 3)
    loose, progress = loose_cards(hand, melding), discards / (discards + _HALF_DISCARDS)
    return Clues(
        progress * count_bits(loose),
        progress * value_of(loose, melding),
        progress * count_bits(loose & ~ranks_held_twice(loose) & ~_beside(loose)),
        float(count_bits(refused & completers(hand, melding))),
        float(count_bits(loose & (ACES * ranks | _beside(refused)))),
        float(count_bits(loose & known)),
    )


@kernel
def _log_likelihood(clues: Clues, weights: Clues) -> float:
    total = 0.0
    for index in range(len(clues)):
        total += weights[index] * clues[index]
    return total


@kernel
def log_weight(state: Record, seat: int, melding: Melding, weights: Clues) -> float:
    """Of all the other seats' hands."""
    total = 0.0
    for rival in range(state.public.rules.players):
        if rival != seat:
            clues = clues_in(state.public.play, rival, state.hands[rival], melding)
            total += _log_likelihood(clues, weights)
    return total


@kernel
def make_plausible(state: Record, seat: int, melding: Melding, weights: Clues) -> None:
    """Rearrange an imagined world in which any hidden card could be in the stock."""
    play, rng = state.public.play, state.play_rng
    for rival in range(state.public.rules.players):
        hand, known = state.hands[rival], play.known[rival]
        if rival == seat or hand == known or play.stock_size == 0:
            continue
        present = _log_likelihood(clues_in(play, rival, hand, melding), weights)
        for _ in range(_SWAPS):
            held, depth = random_bit(rng, hand & ~known), random_below(rng, play.stock_size)
            other = hand & ~bit(held) | bit(state.stock[depth])
            offered = _log_likelihood(clues_in(play, rival, other, melding), weights)
            if random_below(rng, _FINE) < _FINE * math.exp(offered - present):
                hand, present, state.stock[depth] = other, offered, held
        state.hands[rival] = hand
