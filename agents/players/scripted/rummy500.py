"""The baselines of 500 weigh each draw from the pile by what it lets them meld."""

from agents.players.scripted.drivers import CHOOSE, NO_PLAY, Style
from agents.players.scripted.packs import GREEDY_WEIGHTS, KeepWeights, best_discard
from agents.players.scripted.tabled import play_chooser
from rummy_env.cards import index_of
from rummy_env.engine.encoding import seat_at
from rummy_env.families.packs.bags import kinds_in
from rummy_env.families.packs.piles import DISCARD, DRAW_STOCK, discardable
from rummy_env.families.tabled.table import TABLE
from rummy_env.games.rummy500.encoding import new_digs, weigh_digs
from rummy_env.games.rummy500.rules import DTYPES, STOP, Phase
from rummy_env.jit import Array, Record, kernel

TRAINING = {"steps": 3_000_000, "points_scale": 50.0, "kind_entropy": 3.0}
SHARE_IN_SELF_PLAY = 0.4

# A card in hand is points to come, so the expert sheds cheap ones until the end is near.
EARLY_WEIGHTS = KeepWeights(value=1.2, set_out=2.0, run_out=2.0, out_by_value=0.1, feeds=8.0)
LATE_WEIGHTS = KeepWeights(set_out=1.0, run_out=1.0, out_by_value=0.1, feeds=8.0)
EARLY_BURDEN = -0.3
DANGER_CARDS, DANGER_STOCK = 3, 4

_best_play = play_chooser(TABLE)


@kernel
def _is_early(view: Record) -> bool:
    hand, is_early = view.public.play, view.public.play.stock_size > DANGER_STOCK
    for place in range(1, view.public.rules.players):
        is_early &= hand.hand_sizes[seat_at(view, place)] > DANGER_CARDS
    return is_early


@kernel
def _draw(view: Record, burden: float) -> int:
    """Return the draw that adds the most meldable points, less `burden` times the other points."""
    digs, best, best_gain = new_digs(), DRAW_STOCK if view.public.play.stock_size else STOP, 0.0
    weigh_digs(view, digs)
    for index in range(digs.count):
        dig = digs.all[index]
        if dig.gain > 0 and dig.gain - burden * dig.burden > best_gain:
            best, best_gain = dig.action, dig.gain - burden * dig.burden
    return best


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, is_early = view.public.play, style == Style.EXPERT and _is_early(view)
    if hand.phase == Phase.DRAW:
        return _draw(view, EARLY_BURDEN if is_early else 1.0)
    action = _best_play(view, is_early)
    if action != NO_PLAY:
        return action
    weights = EARLY_WEIGHTS if is_early else LATE_WEIGHTS
    weights = GREEDY_WEIGHTS if style == Style.GREEDY else weights
    cards = discardable(kinds_in(view.hand), hand.taken)
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
