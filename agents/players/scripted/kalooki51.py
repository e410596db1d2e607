"""These baselines play kalooki 51, and so European kalooki too."""

from agents.players.scripted.drivers import CHOOSE, NO_PLAY, Style
from agents.players.scripted.packs import GREEDY_WEIGHTS, KeepWeights, best_discard, wants_card
from agents.players.scripted.tabled import play_chooser
from rummy_env.cards import index_of
from rummy_env.families.packs.bags import kinds_in
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, discardable
from rummy_env.families.tabled.table import TABLE
from rummy_env.games.kalooki51.play import may_take_upcard, upcard_rule
from rummy_env.games.kalooki51.rules import DTYPES, DiscardDraw, Phase
from rummy_env.jit import Array, Record, kernel

TRAINING = {"steps": 3_000_000, "points_scale": 40.0, "kind_entropy": 3.0}

# An opening needs high cards, so the expert keeps them until it has one.
CLOSED_WEIGHTS = KeepWeights(value=1.1, set_out=1.0, run_out=1.0, out_by_value=0.3, feeds=2.0)
OPEN_WEIGHTS = KeepWeights(value=0.5, set_out=2.0, run_out=2.0, feeds=2.0)

_best_play = play_chooser(TABLE)


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, is_open = view.public.play, view.public.play.opened[view.seat] != 0
    if hand.phase == Phase.DRAW:
        opens = not is_open and upcard_rule(view.public) != DiscardDraw.FREE
        takes = may_take_upcard(view) and (opens or wants_card(view, hand.upcard))
        return DRAW_DISCARD if takes else DRAW_STOCK
    action = _best_play(view, style == Style.EXPERT)
    if action != NO_PLAY:
        return action
    weights = OPEN_WEIGHTS if is_open else CLOSED_WEIGHTS
    weights = GREEDY_WEIGHTS if style == Style.GREEDY else weights
    cards = discardable(kinds_in(view.hand), hand.taken)
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
