"""Three thirteen's baselines discard so as to leave the lowest penalty."""

from agents.players.scripted.drivers import CHOOSE, Style, fill_mask
from agents.players.scripted.packs import (
    GREEDY_WEIGHTS,
    KeepWeights,
    best_discard,
    taking_saves,
    wants_card,
)
from rummy_env.cards import NO_CARD, holds, index_of
from rummy_env.engine.records import NOBODY
from rummy_env.families.packs.bags import bag_of, kinds_in, without_card
from rummy_env.families.packs.outlook import cost_of
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, discardable
from rummy_env.families.packs.solver import new_arrangement
from rummy_env.games.three_thirteen.play import wild_cards
from rummy_env.games.three_thirteen.rules import DTYPES, GO_OUT, Phase
from rummy_env.games.three_thirteen.scoring import is_complete
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, each_bit, local_record

TRAINING = {"steps": 3_000_000, "points_scale": 10.0, "kind_entropy": 0.0}

EXPERT_WEIGHTS = KeepWeights(value=0.3, set_out=0.3, run_out=0.5, out_by_value=0.2, feeds=8.0)

SURE_SAVING, LAST_SAVING = 11, 4
"""The expert takes an up-card that does not meld if it saves this much (less in a last turn)."""

EXPERT_2 = len(Style) + 1
"""This version goes out whenever it can, and takes an up-card only if that lowers its cost."""

LATER_STYLES = {"expert": [EXPERT_2]}

_new_view = local_record(DTYPES.view)


@kernel
def _completing_discard(view: Record, cards: int) -> int:
    """Return one of `cards` whose discard leaves the whole hand in melds, or NO_CARD."""
    bag, values = bag_of(view.hand), view.public.play.values
    cost = cost_of(view, bag)
    for card in each_bit(cards):
        could_be_alone = cost <= values.of[card]
        if could_be_alone and is_complete(view.public, without_card(bag, card), new_arrangement()):
            return card
    return NO_CARD


@routine
def _discard(view: Record, style: int, rng: Record) -> int:
    hand, cards = view.public.play, kinds_in(view.hand)
    if not view.public.rules.allow_discard_taken:
        cards = discardable(cards, hand.taken)
    card = _completing_discard(view, cards) if style == EXPERT_2 else NO_CARD
    if card != NO_CARD:
        return card
    looks_ahead = style != Style.GREEDY and hand.first_out == NOBODY
    return best_discard(view, rng, cards, EXPERT_WEIGHTS if looks_ahead else GREEDY_WEIGHTS)


@kernel
def _taking_leaves(view: Record, rng: Record) -> int:
    """Return the hand's cost after taking the up-card and making the discard that would follow."""
    after, card = _new_view(), view.public.play.upcard
    copy_record(after, view)
    play = after.public.play
    after.hand.of[card] += 1
    play.known[view.seat].of[card] += 1
    play.upcard, play.taken = NO_CARD, card
    return cost_of(after, without_card(bag_of(after.hand), _discard(after, EXPERT_2, rng)))


@kernel
def _takes_upcard(view: Record, style: int, rng: Record) -> bool:
    hand = view.public.play
    saving, _ = taking_saves(view, hand.upcard)
    enough = SURE_SAVING if hand.first_out == NOBODY else LAST_SAVING
    is_wanted = (style != Style.GREEDY and saving >= enough) or wants_card(view, hand.upcard)
    if style != EXPERT_2 or holds(wild_cards(view), hand.upcard):
        return is_wanted
    # Every take lowers the cost, so players cannot pass cards round for ever.
    cost, left = cost_of(view, bag_of(view.hand)), _taking_leaves(view, rng)
    return left < cost and (is_wanted or left == 0)


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    if view.public.play.phase == Phase.DRAW:
        return DRAW_DISCARD if _takes_upcard(view, style, rng) else DRAW_STOCK
    fill_mask(view, mask)
    for action in range(GO_OUT, len(mask)):
        if mask[action]:
            return action
    return DISCARD + index_of(_discard(view, style, rng))


CHOOSE.register(DTYPES.view, _choose)
