"""Trio's baselines go out when they can, and `expert` also keeps cards that belong together."""

from enum import IntEnum

from agents.players.scripted.drivers import CHOOSE
from agents.players.scripted.tie_breaking import any_card
from rummy_env.cards import bit, holds, index_of
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import PLAIN, completers
from rummy_env.families.one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.jit import kernel
from rummy_env.jit.intrinsics import count_bits, each_bit, lowest_bit
from tests.trio.play import winning_discards
from tests.trio.rules import DTYPES, GO_OUT, Phase

Style = IntEnum("Style", ["GREEDY", "EXPERT"])


@kernel
def _discard_that_keeps_most_outs(view, allowed):
    best, max_outs = lowest_bit(allowed), -1
    for card in each_bit(allowed):
        outs = count_bits(completers(view.hand & ~bit(card), PLAIN) & piles.unseen_cards(view))
        if outs > max_outs:
            best, max_outs = card, outs
    return best


@kernel
def _choose(view, style, rng, mask):
    play = view.public.play
    if play.phase == Phase.DRAW:
        return DRAW_DISCARD if holds(completers(view.hand, PLAIN), play.upcard) else DRAW_STOCK
    winning = winning_discards(view)
    if winning:
        return GO_OUT + index_of(lowest_bit(winning))
    allowed = piles.discardable(view.public, view.hand)
    if style == Style.EXPERT:
        return DISCARD + index_of(_discard_that_keeps_most_outs(view, allowed))
    return DISCARD + index_of(any_card(rng, allowed))


CHOOSE.register(DTYPES.view, _choose)
