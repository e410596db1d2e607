"""Canasta's baselines score each legal action, and take the best."""

from agents.players.scripted.drivers import CHOOSE, Style, fill_mask
from rummy_env.cards import MELD_SIZE, card_at, holds
from rummy_env.families.packs.bags import new_counts
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, count_unseen
from rummy_env.games.canasta import duties
from rummy_env.games.canasta.duties import count_kinds, max_wilds, new_by_kind
from rummy_env.games.canasta.encoding import surely_feeds
from rummy_env.games.canasta.play import meld_named
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CANASTA_SIZE,
    DTYPES,
    JOKER_KIND,
    KIND_OF,
    MELD,
    STOP,
    TWO,
    VALUES,
    Phase,
    is_wild,
)
from rummy_env.jit import Array, Record, kernel

TRAINING = {"steps": 3_000_000, "points_scale": 400.0, "kind_entropy": 3.0}
SHARE_IN_SELF_PLAY = 0.4

# Any wanted meld comes before any discard, and any discard before an unwanted meld.
NATURAL, WILD, SHED, UNWANTED_NATURAL, UNWANTED = 3000.0, 2000.0, 1000.0, 500.0, 0.0

PER_HELD, PER_UNSEEN, PER_POINT, FEEDS, BLOCKS, WASTES_WILD = 10.0, 2.5, 0.1, 40.0, 30.0, 200.0
"""These make a discard worse, except that `BLOCKS` makes a black three better."""

LATE_STOCK = 6

EXPERT_2 = len(Style) + 1
"""This version leaves a small pile, and melds all it can when the next player may soon go out."""

LATER_STYLES = {"expert": [EXPERT_2]}

DRAWS_A_PILE_IS_WORTH, SHORT_HAND = 2, 4


@kernel
def _greedy_merit(turn: Record, action: int) -> float:
    if action < MELD:
        kind = KIND_OF[card_at(action - DISCARD)]
        merit = SHED - PER_HELD * turn.held.of[kind] + PER_POINT * VALUES[kind]
        return merit - WASTES_WILD * is_wild(kind)
    card, rank = meld_named(action)
    size = turn.side.naturals[rank] + turn.side.wilds[rank]
    if is_wild(KIND_OF[card]):
        return WILD + size * (size < CANASTA_SIZE)
    return NATURAL + turn.held.of[rank] + size


@kernel
def _expert_merit(view: Record, turn: Record, unseen: Record, action: int) -> float:
    rules, held, feeds = view.public.rules, turn.held.of, surely_feeds(view)
    if action < MELD:
        kind = KIND_OF[card_at(action - DISCARD)]
        risk = PER_HELD * held[kind] + PER_UNSEEN * unseen.of[kind] + PER_POINT * VALUES[kind]
        risk += FEEDS * holds(feeds, kind) + WASTES_WILD * is_wild(kind)
        return SHED - risk + BLOCKS * (kind == BLACK_THREE)
    card, rank = meld_named(action)
    naturals, wilds = turn.side.naturals[rank], turn.side.wilds[rank]
    is_late = view.public.play.stock_size <= LATE_STOCK
    if not is_wild(KIND_OF[card]):
        is_wanted = naturals > 0 or held[rank] >= MELD_SIZE or turn.duties.points_due > 0 or is_late
        base = NATURAL if is_wanted else UNWANTED_NATURAL
        return base + held[rank] + naturals + VALUES[rank] / 100
    reach = naturals + min(wilds + held[TWO] + held[JOKER_KIND], max_wilds(naturals, rules))
    if naturals + wilds >= CANASTA_SIZE:
        return WILD if is_late and wilds else UNWANTED
    return (WILD if reach >= CANASTA_SIZE or is_late else UNWANTED) + naturals + wilds


@kernel
def _pile_is_small(public: Record) -> bool:
    """Return whether taking the pile would spend a pair and the turn's draw on few cards."""
    return public.play.pile_size <= DRAWS_A_PILE_IS_WORTH * public.rules.draw_count


@kernel
def _next_player_threatens(view: Record) -> bool:
    play, opponent = view.public.play, (view.seat + 1) % view.public.rules.players
    has_canasta = duties.ranks_melded(play.sides[opponent % view.public.sides], CANASTA_SIZE) != 0
    return has_canasta and play.hand_sizes[opponent] <= SHORT_HAND


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    fill_mask(view, mask)
    if view.public.play.phase == Phase.DRAW:
        if style == EXPERT_2 and mask[DRAW_STOCK] and _pile_is_small(view.public):
            return DRAW_STOCK
        return DRAW_DISCARD if mask[DRAW_DISCARD] else DRAW_STOCK if mask[DRAW_STOCK] else STOP
    turn, counts, unseen = duties.new_turn(), new_counts(), new_by_kind()
    best, best_merit = STOP, -1.0  # Left as it is only in a last turn with nothing more to meld.
    duties.load_turn(view.public, view.seat, view.hand, turn)
    count_unseen(view, counts)
    count_kinds(counts, unseen)
    melds_all = style == EXPERT_2 and _next_player_threatens(view)
    for action in range(DISCARD, STOP):
        if mask[action]:
            if style == Style.GREEDY or (melds_all and action >= MELD):
                merit = _greedy_merit(turn, action)
            else:
                merit = _expert_merit(view, turn, unseen, action)
            if merit > best_merit:
                best, best_merit = action, merit
    return best


CHOOSE.register(DTYPES.view, _choose)
