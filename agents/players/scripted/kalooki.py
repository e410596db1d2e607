"""These are Jamaican kalooki's baselines. The European game uses those of kalooki 51."""

import math

from agents.players.scripted.drivers import CHOOSE, NO_PLAY
from agents.players.scripted.kalooki51 import Style
from agents.players.scripted.packs import GREEDY_WEIGHTS, KeepWeights, best_discard
from agents.players.scripted.tabled import play_chooser
from rummy_env.cards import DECK, JOKER, bit, holds, index_of, same_rank
from rummy_env.families.packs.bags import Bag, bag_of, copies, kinds_in, with_card, without_card
from rummy_env.families.packs.encoding import unseen_bag
from rummy_env.families.packs.outlook import cost_of, new_outlook, try_discards
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, discardable
from rummy_env.families.tabled.encoding import playable
from rummy_env.games.kalooki.encoding import best_fours
from rummy_env.games.kalooki.plans import MISSING_CARD_COST
from rummy_env.games.kalooki.rules import ALLOW, CALL, DTYPES, FOURS, PASS, TABLE, THREES, Phase
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit

TRAINING = {"steps": 4_000_000, "points_scale": 60.0, "kind_entropy": 3.0}
SHARE_IN_SELF_PLAY = 0.4

OPEN_WEIGHTS = KeepWeights(value=0.5, set_out=1.0)

# What the expert gives up with a card, against a point of the cost that its discard would leave.
PER_OUT, PER_POINT, FITS_TABLE, PER_NEIGHBOUR = 0.5, -0.03, 1.0, 0.3

_best_play = play_chooser(TABLE)


@routine
def _outs(view: Record, bag: Bag, cards: int) -> int:
    """Return those of `cards` that would bring the hand a card nearer to its contract."""
    cost, outs = cost_of(view, bag), 0
    for card in each_bit(cards):
        outs |= (cost - cost_of(view, with_card(bag, card)) >= MISSING_CARD_COST) << card
    return outs


@kernel
def _least_promising(view: Record, cards: int) -> int:
    hand, bag, live, outlook = view.public.play, bag_of(view.hand), unseen_bag(view), new_outlook()
    try_discards(view, bag, cards, outlook)
    fitting = playable(hand.table, bag.once)
    outs = _outs(view, bag, live.once)
    best, min_loss = JOKER, math.inf
    for card in each_bit(cards & DECK):
        if outlook.left[card] < outlook.min_left + MISSING_CARD_COST:
            kept = without_card(bag, card)
            loss = outlook.left[card] + PER_POINT * hand.values.of[card]
            loss += FITS_TABLE * holds(fitting, card)
            loss -= PER_OUT * copies(live, _outs(view, kept, outs))
            if THREES[hand.deal]:
                loss += PER_NEIGHBOUR * copies(kept, same_rank(card))
            if FOURS[hand.deal] and not holds(kept.once, card):
                loss += PER_NEIGHBOUR * best_fours(card, bag.once, live, hand.meld_rules)[0]
            if loss < min_loss:
                best, min_loss = card, loss
    return best


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, is_open = view.public.play, view.public.play.opened[view.seat] != 0
    if hand.phase != Phase.PLAY and hand.phase != Phase.CHOICE:
        if not is_open and (
            hand.upcard == JOKER or _outs(view, bag_of(view.hand), bit(hand.upcard))
        ):
            return CALL if hand.phase == Phase.CALL else DRAW_DISCARD
        if hand.phase == Phase.CALL:
            return PASS
        return DRAW_STOCK if hand.phase == Phase.DRAW else ALLOW
    action = _best_play(view, False)
    if action != NO_PLAY:
        return action
    cards = discardable(kinds_in(view.hand), JOKER)
    if style == Style.EXPERT and not is_open:
        return DISCARD + index_of(_least_promising(view, cards))
    weights = OPEN_WEIGHTS if style == Style.EXPERT else GREEDY_WEIGHTS
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
