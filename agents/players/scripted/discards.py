"""The experts of one-deck games choose a discard by a weighted sum of its features."""

from typing import NamedTuple

from rummy_env.cards import NO_CARD, count_same_rank, holds
from rummy_env.engine.encoding import seat_at
from rummy_env.families.one_deck.encoding import Guesses
from rummy_env.families.one_deck.melds import Melding, completers
from rummy_env.families.one_deck.outlook import (
    count_at_distance,
    look_a_draw_ahead,
    new_outlook,
    runs_with,
    sets_with,
)
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit


class DiscardWeights(NamedTuple):
    """Each weight says what a feature of a discard costs or is worth, in points of deadwood."""

    loose_card: float
    gain: float
    """This applies to each point that the next draw saves on average."""
    improving_out: float
    finishing_out: float
    possible_meld: float
    """This applies to each meld with the card that the next seat could hold."""
    sure_meld: float
    wanted_neighbour: float
    refused_neighbour: float


@kernel
def _neighbours(cards: int, card: int) -> float:
    near = count_same_rank(cards, card) + count_at_distance(cards, card, 1)
    return near + count_at_distance(cards, card, 2) / 2


@kernel
def expert_discard(
    view: Record, allowed: int, melding: Melding, guesses: Guesses, weights: DiscardWeights
) -> int:
    """Choose a discard by looking a draw ahead, and by the risk of feeding the next seat."""
    play, opponent = view.public.play, seat_at(view, 1)
    known, may_hold = play.known[opponent], guesses.opponent_may_hold
    refused = (play.discarded[opponent] | play.passed[opponent]) & ~known
    sure_melds = completers(known, melding)
    outlook = new_outlook()
    look_a_draw_ahead(view.hand, guesses.drawable, melding, outlook)
    draws = max(count_bits(guesses.drawable), 1)
    best, min_cost = NO_CARD, 0.0
    for card in each_bit(allowed):
        option = outlook.without[card]
        cost = (
            option.deadwood
            + weights.loose_card * option.loose
            - weights.gain * option.gain / draws
            - weights.improving_out * option.improving
            - weights.finishing_out * option.finishing
            + weights.possible_meld
            * (sets_with(card, may_hold) + runs_with(card, may_hold, melding))
            + weights.sure_meld * holds(sure_melds, card)
            + weights.wanted_neighbour * _neighbours(known, card)
            - weights.refused_neighbour * _neighbours(refused, card)
        )
        if best == NO_CARD or cost < min_cost:
            best, min_cost = card, cost
    return best
