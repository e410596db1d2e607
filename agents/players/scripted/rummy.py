"""Traditional rummy's greedy player melds at once, and its expert holds cards back."""

from agents.players.scripted.discards import DiscardWeights, expert_discard
from agents.players.scripted.drivers import CHOOSE, NO_PLAY, Style, fill_mask
from agents.players.scripted.inference import Clues, log_weight, make_plausible
from agents.players.scripted.rollouts import INFER, WEIGH
from agents.players.scripted.rummy_finish import upcard_goes_out, way_out
from agents.players.scripted.tie_breaking import any_card
from rummy_env.cards import (
    NO_CARD,
    bit,
    count_same_rank,
    holds,
    index_of,
    same_rank,
)
from rummy_env.engine.encoding import seat_at
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck.melds import (
    MORE_THAN_ANY_HAND,
    Melding,
    card_value,
    completers,
    costliest,
    loose_cards,
    melding_of,
    min_deadwood,
    value_of,
)
from rummy_env.families.one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, discardable
from rummy_env.games.rummy import table
from rummy_env.games.rummy.encoding import guesses_for
from rummy_env.games.rummy.play import cards_played, named_card, rights
from rummy_env.games.rummy.rules import (
    ACTION_COUNT,
    BORROW,
    DTYPES,
    LAY_HIGH,
    LAY_ON_SET,
    MELD_RUN,
    MELD_SET,
    Phase,
)
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits

EXPERT_2 = len(Style) + 1
"""This version goes out whenever it can."""

LATER_STYLES = {"expert": [EXPERT_2]}

# The expert holds cards back, to deny lay-offs and to go rummy, until an opponent is down to so few
# cards or each seat has had so many turns.
DANGER_CARDS = 3
PATIENT_ROUNDS = 12

EXPERT_WEIGHTS = DiscardWeights(
    loose_card=1.5,
    gain=2.0,
    improving_out=2.0,
    finishing_out=4.0,
    possible_meld=0.5,
    sure_meld=4.0,
    wanted_neighbour=1.0,
    refused_neighbour=0.5,
)

EXPERT_CLUES = Clues(
    loose=0.85,
    deadwood=-0.22,
    lonely=-1.03,
    refused_melds=-0.89,
    refused_near=-0.97,
    taken_loose=-3.78,
)
"""Search models an opponent by these weights or the next, fitted by maximum likelihood."""

PPO_CLUES = Clues(
    loose=0.37,
    deadwood=-0.14,
    lonely=-0.03,
    refused_melds=-0.95,
    refused_near=-0.82,
    taken_loose=-1.74,
    outs=0.47,
    meld_outs=0.4,
    idle=0.35,
    idle_value=-0.19,
    idle_costlier=-0.57,
    lately_near=-0.35,
    is_low=-0.17,
    is_low_late=-0.04,
)


@kernel
def _could_play_upcard(view: Record) -> bool:
    public, play, upcard = view.public, view.public.play, view.public.play.upcard
    if upcard == NO_CARD:
        return False
    may = rights(public, view.seat, play.hand_sizes[view.seat] + 1, 0)
    if may.meld and holds(completers(view.hand, table.melding_in_hand(public)), upcard):
        return True
    if may.borrow and play.borrowable & same_rank(upcard) and count_same_rank(view.hand, upcard):
        return True
    return may.lay_off and holds(table.fits_table(play), upcard)


@kernel
def _melding_after(action: int, melding: Melding) -> Melding:
    runs, fourth_cards, cards = melding.table_runs, melding.set_layoffs, cards_played(action)
    if action < MELD_RUN or action >= BORROW:
        fourth_cards |= same_rank(named_card(action))
        runs &= ~bit(named_card(action))
    elif action < LAY_ON_SET or action >= LAY_HIGH:
        runs |= cards
    return melding_of(melding.after_king, melding.ace_value, runs, fourth_cards)


@kernel
def _best_play(view: Record, mask: Array, last_action: int) -> int:
    """Return the legal play that leaves the least deadwood, and among equals melds the most."""
    fill_mask(view, mask)
    melding = table.melding_with_table(view.public)
    best, min_cost = NO_PLAY, (MORE_THAN_ANY_HAND, 0)
    for action in range(MELD_SET, last_action):
        if mask[action]:
            kept = view.hand & ~cards_played(action)
            cost = (min_deadwood(kept, _melding_after(action, melding)), value_of(kept, melding))
            if cost < min_cost:
                best, min_cost = action, cost
    return best


@kernel
def _greedy(view: Record, rng: Record, mask: Array) -> int:
    if view.public.play.phase == Phase.DRAW:
        return DRAW_DISCARD if _could_play_upcard(view) else DRAW_STOCK
    action = _best_play(view, mask, ACTION_COUNT)
    if action != NO_PLAY:
        return action
    melding, allowed = table.melding_in_hand(view.public), discardable(view.public, view.hand)
    loose = loose_cards(view.hand, melding) & allowed or allowed
    return DISCARD + index_of(any_card(rng, costliest(loose, melding)))


@kernel
def _holds_back(view: Record, melding: Melding) -> bool:
    play, players = view.public.play, view.public.rules.players
    if count_bits(loose_cards(view.hand, melding)) <= 1 or play.turn >= PATIENT_ROUNDS * players:
        return False
    for place in range(1, players):  # noqa: SIM110 (numba has no all() over a generator)
        if play.hand_sizes[seat_at(view, place)] <= DANGER_CARDS:
            return False
    return True


@kernel
def _expert(view: Record, mask: Array) -> int:
    public, play = view.public, view.public.play
    melding = table.melding_with_table(public)
    if play.phase == Phase.DRAW:
        if play.upcard == NO_CARD:
            return DRAW_STOCK
        saving = min_deadwood(view.hand, melding) + card_value(play.upcard, melding)
        saving -= min_deadwood(view.hand | bit(play.upcard), melding)
        wanted = saving > 0 or (public.rules.allow_borrow and _could_play_upcard(view))
        return DRAW_DISCARD if wanted else DRAW_STOCK
    last_action = ACTION_COUNT
    if _holds_back(view, melding):
        # Where a turn allows one meld, melds cannot wait; lay-offs still can.
        last_action = MELD_SET if public.rules.max_melds_per_turn == NONE else LAY_ON_SET
    action = _best_play(view, mask, last_action)
    if action != NO_PLAY:
        return action
    allowed, guesses = discardable(public, view.hand), guesses_for(view)
    return DISCARD + index_of(expert_discard(view, allowed, melding, guesses, EXPERT_WEIGHTS))


@kernel
def _move_to_go_out(view: Record) -> int:
    """Search for a way out, as the melds with least deadwood may leave two cards instead of one."""
    if view.public.play.phase == Phase.PLAY:
        return way_out(view)
    return DRAW_DISCARD if view.public.play.upcard != NO_CARD and upcard_goes_out(view) else NO_PLAY


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    if style == Style.GREEDY:
        return _greedy(view, rng, mask)
    action = _move_to_go_out(view) if style == EXPERT_2 else NO_PLAY
    return _expert(view, mask) if action == NO_PLAY else action


@kernel
def _infer(state: Record, seat: int, like_ppo: bool) -> None:
    if state.public.play.stocks_used == 0:  # A rebuilt stock cannot trade cards with old hands.
        melding = table.melding_with_table(state.public)
        make_plausible(state, seat, melding, PPO_CLUES if like_ppo else EXPERT_CLUES)


@kernel
def _weigh(state: Record, seat: int, like_ppo: bool) -> float:
    if state.public.play.stocks_used:
        return 0.0
    melding = table.melding_with_table(state.public)
    return log_weight(state, seat, melding, PPO_CLUES if like_ppo else EXPERT_CLUES)


CHOOSE.register(DTYPES.view, _choose)
INFER.register(DTYPES.state, _infer)
WEIGH.register(DTYPES.state, _weigh)
