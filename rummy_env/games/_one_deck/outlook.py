"""Judgements that follow from a View: what the next draw may bring, and what a discard may feed."""

from typing import NamedTuple

from rummy_env._engine.intrinsics import count_bits, each_bit
from rummy_env._engine.jit import kernel
from rummy_env.games._one_deck.cards import DECK, bit, count_same_rank
from rummy_env.games._one_deck.melds import Melding, best_discards, completers, run_starts


class Outlook(NamedTuple):
    """Sums over the cards that may be drawn next and would complete a meld."""

    improving: int
    """How many lower the deadwood."""
    gain: int
    """By how much they lower it, in all."""
    finishing: int
    """How many leave no deadwood after the discard."""


@kernel
def look_a_draw_ahead(hand: int, deadwood: int, drawable: int, melding: Melding) -> Outlook:
    improving = gain = finishing = 0
    for card in each_bit(completers(hand, melding) & drawable):
        after, _ = best_discards(hand | bit(card), hand | bit(card), melding)
        improving += after < deadwood
        gain += max(deadwood - after, 0)
        finishing += after == 0
    return Outlook(improving, gain, finishing)


@kernel
def count_at_distance(cards: int, card: int, distance: int) -> int:
    """How many of `cards` lie so many ranks from `card` in its suit."""
    return count_bits(cards & DECK & (bit(card) << distance | bit(card) >> distance))


@kernel
def sets_with(card: int, cards: int) -> int:
    """How many sets of three `card` makes with `cards`."""
    others = count_same_rank(cards, card)
    return others * (others - 1) // 2


@kernel
def runs_with(card: int, cards: int, melding: Melding) -> int:
    """How many runs of three `card` makes with `cards`."""
    with_it, without = cards | bit(card), cards & ~bit(card)
    return count_bits(run_starts(with_it, melding) & ~run_starts(without, melding))
