"""Indian rummy's baselines declare as soon as they can, and never drop."""

from agents.players.scripted.drivers import CHOOSE, Style, fill_mask
from agents.players.scripted.packs import GREEDY_WEIGHTS, KeepWeights, best_discard, wants_card
from rummy_env.cards import MELD_SIZE, index_of
from rummy_env.families.packs.bags import bag_of, kinds_in, without_card
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, discardable
from rummy_env.games.indian.play import may_take_upcard
from rummy_env.games.indian.rules import DECLARE, DTYPES, Phase
from rummy_env.games.indian.scoring import is_valid, pure_starts
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import each_bit

TRAINING = {"steps": 3_000_000, "points_scale": 25.0, "kind_entropy": 0.0}
SHARE_IN_SELF_PLAY = 0.4

EXPERT_WEIGHTS = KeepWeights(value=0.25, set_out=2.0, run_out=3.0, feeds=3.0)
NO_PURE_WEIGHTS = KeepWeights(value=0.6, set_out=0.2, run_out=6.0, feeds=1.2)


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, cards, bag = view.public.play, kinds_in(view.hand), bag_of(view.hand)
    if hand.phase == Phase.DRAW:
        takes = may_take_upcard(view.public) and wants_card(view, hand.upcard)
        return DRAW_DISCARD if takes else DRAW_STOCK
    fill_mask(view, mask)
    for card in each_bit(cards):
        if mask[DECLARE + index_of(card)] and is_valid(hand, without_card(bag, card)):
            return DECLARE + index_of(card)
    if not view.public.rules.allow_discard_taken:
        cards = discardable(cards, hand.taken)
    weights = EXPERT_WEIGHTS if pure_starts(hand, bag, MELD_SIZE) else NO_PURE_WEIGHTS
    weights = weights if style == Style.EXPERT else GREEDY_WEIGHTS
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
