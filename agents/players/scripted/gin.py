"""Gin's baselines knock as soon as they can, wait for gin, or weigh each discard."""

from enum import IntEnum

from agents.players.scripted.discards import DiscardWeights, expert_discard
from agents.players.scripted.drivers import CHOOSE
from agents.players.scripted.inference import Clues, log_weight, make_plausible
from agents.players.scripted.rollouts import INFER, WEIGH
from agents.players.scripted.tie_breaking import any_card
from rummy_env.cards import MELD_SIZE, bit, holds, index_of
from rummy_env.families.one_deck.melds import (
    PLAIN,
    best_discards,
    completers,
    loose_cards,
    min_deadwood,
)
from rummy_env.families.one_deck.piles import (
    DISCARD,
    DRAW_DISCARD,
    DRAW_STOCK,
    discardable,
)
from rummy_env.games.gin.encoding import guesses_for
from rummy_env.games.gin.play import could_knock_with, has_big_gin
from rummy_env.games.gin.rules import BIG_GIN, DTYPES, KNOCK, PASS, Phase
from rummy_env.games.gin.scoring import knock_limit
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits


class Style(IntEnum):
    GREEDY = 1
    PATIENT = 2
    EXPERT = 3


EXPERT_WEIGHTS = DiscardWeights(
    loose_card=6.0,
    gain=2.0,
    improving_out=0.5,
    finishing_out=2.0,
    possible_meld=0.5,
    sure_meld=4.0,
    wanted_neighbour=2.0,
    refused_neighbour=1.0,
)

EXPERT_CLUES = Clues(
    loose=0.93,
    deadwood=-0.28,
    lonely=-0.64,
    refused_melds=-1.03,
    refused_near=-0.86,
    taken_loose=-4.07,
)
"""Search models an opponent by these weights or the next, fitted by maximum likelihood."""

PPO_CLUES = Clues(
    loose=-0.05,
    deadwood=-0.09,
    lonely=-0.14,
    refused_melds=-0.99,
    refused_near=-0.89,
    taken_loose=-1.47,
    outs=0.44,
    meld_outs=0.25,
    idle=0.73,
    idle_value=-0.23,
    idle_costlier=-0.68,
    lately_near=-0.4,
    is_low=-2.31,
    is_low_late=3.01,
)


EARLY_TURNS = 6
"""In these turns the opponent still has much deadwood, so the expert knocks. Later it seeks gin."""

SAFE_DEADWOOD = 2
"""On its last turn before the wall, the expert knocks with this much or less."""


@kernel
def _decline(view: Record) -> int:
    return PASS if view.public.play.phase == Phase.OFFER else DRAW_STOCK


@kernel
def _at_the_wall(view: Record, max_deadwood: int) -> int:
    upcard = view.public.play.upcard
    deadwood, _ = best_discards(view.hand | bit(upcard), view.hand, PLAIN)
    can_knock = could_knock_with(view.public, view.hand, upcard)
    return DRAW_DISCARD if can_knock and deadwood <= max_deadwood else PASS


@kernel
def _simple(view: Record, rng: Record, max_deadwood: int) -> int:
    """Play as the literature's simple player, which knocks with `max_deadwood` or less."""
    public, phase = view.public, view.public.play.phase
    if phase == Phase.DISCARD or phase == Phase.MUST_KNOCK:
        deadwood, discards = best_discards(view.hand, discardable(public, view.hand), PLAIN)
        # A meld of four or more spares a card for gin, so only melds of three can hide a big gin.
        may_all_meld = deadwood == 0 or count_bits(view.hand) % MELD_SIZE == 0
        if may_all_meld and has_big_gin(public, view.hand):
            return BIG_GIN
        knocks = deadwood <= max_deadwood or phase == Phase.MUST_KNOCK
        return (KNOCK if knocks else DISCARD) + index_of(any_card(rng, discards))
    if phase == Phase.WALL:
        return _at_the_wall(view, max_deadwood)
    if phase != Phase.STOCK_ONLY and holds(completers(view.hand, PLAIN), public.play.upcard):
        return DRAW_DISCARD
    return _decline(view)


@kernel
def _expert_knocks_with(public: Record) -> int:
    if public.play.turn < EARLY_TURNS:
        return knock_limit(public)
    is_last_turn = public.play.stock_size - public.rules.wall_size < 2
    return min(SAFE_DEADWOOD, knock_limit(public)) if is_last_turn else 0


@kernel
def _expert(view: Record, rng: Record) -> int:
    public, play = view.public, view.public.play
    max_deadwood = _expert_knocks_with(public)
    if play.phase == Phase.DRAW or play.phase == Phase.OFFER:
        held = view.hand | bit(play.upcard)
        after, _ = best_discards(held, view.hand, PLAIN)
        melds = not holds(loose_cards(held, PLAIN), play.upcard)
        if after <= max_deadwood or (melds and after < min_deadwood(view.hand, PLAIN)):
            return DRAW_DISCARD
        return _decline(view)
    action = _simple(view, rng, max_deadwood)
    if not DISCARD <= action < PASS:
        return action
    allowed, guesses = discardable(public, view.hand), guesses_for(view)
    return DISCARD + index_of(expert_discard(view, allowed, PLAIN, guesses, EXPERT_WEIGHTS))


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    if style == Style.EXPERT:
        return _expert(view, rng)
    return _simple(view, rng, knock_limit(view.public) if style == Style.GREEDY else 0)


@kernel
def _infer(state: Record, seat: int, like_ppo: bool) -> None:
    make_plausible(state, seat, PLAIN, PPO_CLUES if like_ppo else EXPERT_CLUES)


@kernel
def _weigh(state: Record, seat: int, like_ppo: bool) -> float:
    return log_weight(state, seat, PLAIN, PPO_CLUES if like_ppo else EXPERT_CLUES)


CHOOSE.register(DTYPES.view, _choose)
INFER.register(DTYPES.state, _infer)
WEIGH.register(DTYPES.state, _weigh)
