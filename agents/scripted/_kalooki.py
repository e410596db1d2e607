"""Jamaican kalooki's baselines. The European game has kalooki 51's."""

from agents.scripted._drivers import CHOOSE
from agents.scripted._kalooki51 import Style
from agents.scripted._packs import GREEDY_WEIGHTS, Weights, best_discard
from agents.scripted._tabled import NO_PLAY, play_chooser
from rummy_env._engine.intrinsics import each_bit
from rummy_env._engine.jit import Array, Record, kernel
from rummy_env.games._cards import DECK, JOKER, index_of, same_rank
from rummy_env.games._kalooki.encoding import best_fours
from rummy_env.games._kalooki.plans import MISSING_CARD_COST
from rummy_env.games._kalooki.rules import ALLOW, CALL, DTYPES, FOURS, PASS, TABLE, THREES, Phase
from rummy_env.games._packs.bags import bag_of, copies, kinds_in, with_card
from rummy_env.games._packs.encoding import unseen_bag
from rummy_env.games._packs.outlook import cost_of, new_outlook, try_discards
from rummy_env.games._packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, unbarred
from rummy_env.games._tabled.encoding import playable

__all__ = ["Style"]

OPEN_WEIGHTS = Weights(value=0.5, set_out=1.0)

# What the expert gives up with a card: by the cards that go with it, and those yet to come.
FOUR_PROSPECT, THREE_PROSPECT, FITS_TABLE, PER_POINT = 0.04, 0.15, 2.0, -0.03

_best_play = play_chooser(TABLE)


@kernel
def _needs_upcard(view: Record) -> bool:
    """Whether it leaves the contract a card nearer."""
    bag, card = bag_of(view.hand), view.public.play.upcard
    return (
        card == JOKER
        or cost_of(view, bag) - cost_of(view, with_card(bag, card)) >= MISSING_CARD_COST
    )


@kernel
def _least_promising(view: Record, cards: int) -> int:
    hand, bag, live, outlook = view.public.play, bag_of(view.hand), unseen_bag(view), new_outlook()
    try_discards(view, bag, cards, outlook)
    fitting, best, least = playable(hand.table, bag.once), JOKER, 1e9
    for card in each_bit(cards & DECK):
        loss = (
            outlook.left[card]
            + PER_POINT * hand.values.of[card]
            + FITS_TABLE * (fitting >> card & 1)
        )
        if FOURS[hand.deal] and copies(bag, 1 << card) == 1:
            held, outs = best_fours(card, bag.once, live, hand.meld_rules)
            loss += FOUR_PROSPECT * held * held * (held + min(outs, held + 2))
        if THREES[hand.deal]:
            held = min(copies(bag, same_rank(card)), 3)
            loss += THREE_PROSPECT * held * held * min(copies(live, same_rank(card)), 4) / 2
        if loss < least:
            best, least = card, loss
    return best


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, is_open = view.public.play, view.public.play.opened[view.seat] != 0
    if hand.phase == Phase.CALL:
        return CALL if _needs_upcard(view) else PASS
    if hand.phase == Phase.DRAW or hand.phase == Phase.ANSWER:  # noqa: SIM109
        if not is_open and _needs_upcard(view):
            return DRAW_DISCARD
        return DRAW_STOCK if hand.phase == Phase.DRAW else ALLOW
    action = _best_play(view, False)
    if action != NO_PLAY:
        return action
    cards = unbarred(kinds_in(view.hand), JOKER)
    if style == Style.EXPERT and not is_open:
        return DISCARD + index_of(_least_promising(view, cards))
    weights = OPEN_WEIGHTS if style == Style.EXPERT else GREEDY_WEIGHTS
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
