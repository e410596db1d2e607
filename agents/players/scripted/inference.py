"""In one-deck games, an opponent's picks and discards say something about its hidden cards.

A hand that someone has been improving is no random hand. Its likelihood is modelled as
exp(weights . clues), and worlds are drawn in proportion to that by Metropolis swaps with the stock.
"""

import math
from typing import NamedTuple

from rummy_env.cards import DECK, beside, bit, index_of, neighbours
from rummy_env.engine.rng import random_below, random_bit
from rummy_env.families.one_deck.melds import (
    Melding,
    card_value,
    completers,
    loose_cards,
    ranks_held_twice,
    run_cards,
    set_cards,
    value_of,
)
from rummy_env.families.one_deck.piles import face_down
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

_SWAPS = 120
_HALF_DISCARDS = 4
_LATE_DISCARDS = 3
_LOW_DEADWOOD = 10
_MORE_THAN_ANY_CARD = 100
_RESOLUTION = 1 << 24


class Clues(NamedTuple):
    """Clues are counts in a hand, or their weights. Counts of its shape grow with its discards."""

    loose: float
    deadwood: float
    lonely: float
    """These loose cards have no other of their rank, and none beside them in their suit."""
    refused_melds: float
    """The seat discarded or passed these cards, although they meld with the hand."""
    refused_near: float
    """These loose cards have the rank of a refused card, or lie beside one."""
    taken_loose: float
    """The seat took these cards from the pile, and they are in no meld."""
    outs: float = 0.0
    """The seat may still draw these cards, and they meld with its loose ones."""
    meld_outs: float = 0.0
    """The seat may still draw these cards, and they extend one of its melds."""
    idle: float = 0.0
    """No out melds with these loose cards."""
    idle_value: float = 0.0
    idle_costlier: float = 0.0
    """The seat kept these idle cards, although they cost more than its latest discard."""
    lately_near: float = 0.0
    """This is `refused_near` for the seat's last few discards only."""
    is_low: float = 0.0
    """The seat has had a turn, and has little deadwood."""
    is_low_late: float = 0.0


class Evidence(NamedTuple):
    """Evidence is what everyone has seen of an opponent's play."""

    progress: float
    known: int
    refused: int
    near_refused: int
    near_lately: int
    costlier: int
    """These cards cost more than its latest discard."""
    hidden: int
    """It does not know where these cards are, unless it holds them."""


@kernel
def evidence_of(public: Record, opponent: int, melding: Melding) -> Evidence:
    play, players = public.play, public.rules.players
    known, discards = play.known[opponent], count_bits(play.discarded[opponent])
    refused, hidden = (play.discarded[opponent] | play.passed[opponent]) & ~known, face_down(play)
    lately, latest_turn, latest_value, costlier = 0, -1, _MORE_THAN_ANY_CARD, 0
    for card in each_bit(play.discarded[opponent] & ~known):
        turn = play.discard_turn[index_of(card)]
        lately |= bit(card) * (play.turn - turn <= _LATE_DISCARDS * players)
        if turn > latest_turn:
            latest_turn, latest_value = turn, card_value(card, melding)
    for card in each_bit(DECK):
        costlier |= bit(card) * (card_value(card, melding) > latest_value)
    progress = discards / (discards + _HALF_DISCARDS)
    return Evidence(
        progress, known, refused, neighbours(refused), neighbours(lately), costlier, hidden
    )


@kernel
def clues_in(hand: int, seen: Evidence, melding: Melding, in_full: bool) -> Clues:
    """Count a hand's clues. Those from `outs` on take time, and are valid only if `in_full`."""
    loose, progress, outs, meld_outs, idle = loose_cards(hand, melding), seen.progress, 0, 0, 0
    deadwood = value_of(loose, melding)
    if in_full:
        outs = completers(loose, melding) & seen.hidden & ~hand
        meld_outs = completers(hand & ~loose, melding) & seen.hidden & ~hand
        idle = loose & ~set_cards(loose | outs) & ~run_cards(loose | outs, melding)
    return Clues(
        progress * count_bits(loose),
        progress * deadwood,
        progress * count_bits(loose & ~ranks_held_twice(loose) & ~beside(loose, 1)),
        float(count_bits(seen.refused & completers(hand, melding))),
        float(count_bits(loose & seen.near_refused)),
        float(count_bits(loose & seen.known)),
        progress * count_bits(outs),
        progress * count_bits(meld_outs),
        progress * count_bits(idle),
        progress * value_of(idle, melding),
        float(count_bits(idle & seen.costlier)),
        float(count_bits(loose & seen.near_lately)),
        1.0 if progress > 0 and deadwood <= _LOW_DEADWOOD else 0.0,
        progress * (deadwood <= _LOW_DEADWOOD),
    )


@kernel
def _log_likelihood(hand: int, seen: Evidence, melding: Melding, weights: Clues) -> float:
    clues, total = clues_in(hand, seen, melding, weights.outs != 0), 0.0
    for index in range(len(clues)):
        total += weights[index] * clues[index]
    return total


@kernel
def log_weight(state: Record, seat: int, melding: Melding, weights: Clues) -> float:
    """Return the log-likelihood of all the other seats' hands."""
    total = 0.0
    for opponent in range(state.public.rules.players):
        if opponent != seat:
            seen = evidence_of(state.public, opponent, melding)
            total += _log_likelihood(state.hands[opponent], seen, melding, weights)
    return total


@kernel
def make_plausible(state: Record, seat: int, melding: Melding, weights: Clues) -> None:
    """Rearrange a determinized world in which any hidden card could be in the stock."""
    play, rng = state.public.play, state.play_rng
    for opponent in range(state.public.rules.players):
        hand, known = state.hands[opponent], play.known[opponent]
        if opponent == seat or hand == known or play.stock_size == 0:
            continue
        seen = evidence_of(state.public, opponent, melding)
        current = _log_likelihood(hand, seen, melding, weights)
        for _ in range(_SWAPS):
            held, depth = random_bit(rng, hand & ~known), random_below(rng, play.stock_size)
            other = hand & ~bit(held) | bit(state.stock[depth])
            proposed = _log_likelihood(other, seen, melding, weights)
            if random_below(rng, _RESOLUTION) < _RESOLUTION * math.exp(proposed - current):
                hand, current, state.stock[depth] = other, proposed, held
        state.hands[opponent] = hand
