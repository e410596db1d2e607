"""The baselines of games with several packs draw and discard by these functions."""

from typing import NamedTuple

from agents.players.scripted.tie_breaking import min_loss_card, new_losses
from rummy_env.cards import DECK, bit, holds
from rummy_env.families.packs.bags import Bag, bag_of, only, with_card
from rummy_env.families.packs.encoding import unseen_bag
from rummy_env.families.packs.melds import completers
from rummy_env.families.packs.outlook import (
    appraise,
    cost_of,
    new_outlook,
    next_seat,
    run_outs,
    set_outs,
    try_discards,
    wild_cards,
)
from rummy_env.families.packs.solver import new_arrangement
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit


class KeepWeights(NamedTuple):
    """Each weight says what keeping a card is worth, in points of the hand's cost."""

    value: float = 0.0
    """This applies to each point that the card costs in hand."""
    set_out: float = 0.0
    """This applies to each unseen card, per deck, that makes a set with it and a loose card."""
    run_out: float = 0.0
    out_by_value: float = 0.0
    """This is added to `set_out` and `run_out` for each point that the card costs."""
    feeds: float = 0.0
    """This applies if the card melds with the next seat's known cards."""


GREEDY_WEIGHTS = KeepWeights(value=-0.01)


@kernel
def naturals_if_any(view: Record, cards: int) -> int:
    return cards & ~wild_cards(view) or cards


@routine
def taking_saves(view: Record, card: int) -> tuple[int, bool]:
    """Return the cost saved by taking a card and discarding a loose one, and whether it melds."""
    hand, best, shed = bag_of(view.hand), new_arrangement(), 0
    appraise(view, with_card(hand, card), best)
    for loose in each_bit(best.loose & DECK):
        shed = max(shed, best.terms.costs.of[loose])
    before = cost_of(view, hand)
    is_useful = best.cost < before + best.terms.costs.of[card] or not best.terms.costs.of[card]
    return before - best.cost + shed, is_useful


@kernel
def wants_card(view: Record, card: int) -> bool:
    """Return whether the card is wild, or melds and lowers the hand's cost."""
    saving, melds = taking_saves(view, card)
    return holds(wild_cards(view), card) or (melds and saving > 0)


@kernel
def worth_keeping(view: Record, card: int, loose: Bag, live: Bag, weights: KeepWeights) -> float:
    hand = view.public.play
    value, rules = hand.values.of[card], hand.meld_rules
    per_out = weights.out_by_value * value
    outs = set_outs(card, loose, live, rules) * (weights.set_out + per_out)
    outs += run_outs(card, loose.once, live, rules) * (weights.run_out + per_out)
    known = only(bag_of(hand.known[next_seat(view)]), ~wild_cards(view))
    feeds = holds(completers(known, rules), card)
    return outs / hand.decks + weights.value * value + weights.feeds * feeds


@routine
def best_discard(view: Record, rng: Record, cards: int, weights: KeepWeights) -> int:
    """Return the one of `cards` whose discard loses the least."""
    bag, live, outlook = bag_of(view.hand), only(unseen_bag(view), ~wild_cards(view)), new_outlook()
    appraise(view, bag, outlook.whole)
    cards = naturals_if_any(view, cards)
    cards = cards & outlook.whole.loose or cards
    try_discards(view, bag, cards, outlook)
    losses = new_losses()
    for card in each_bit(cards):
        partners = only(bag, outlook.whole.loose & ~wild_cards(view) | bit(card))
        losses.of[card] = outlook.left[card] + worth_keeping(view, card, partners, live, weights)
    return min_loss_card(rng, cards, losses)
