"""Indian rummy adds these planes and features to the shared ones."""

from rummy_env.cards import MELD_SIZE
from rummy_env.engine.any_rules import opponents_totals
from rummy_env.engine.encoding import Block, match_block, plane, seat_at
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs import insights as shared_insights
from rummy_env.families.packs.bags import bag_of
from rummy_env.families.packs.encoding import CARD_COUNTS, mark_cards, offset_of
from rummy_env.families.packs.melds import cards_of, new_meld_rules
from rummy_env.families.packs.outlook import run_outs
from rummy_env.games.indian.rules import HAND_SIZE, IndianRules, MatchFormat, Phase
from rummy_env.games.indian.scoring import pure_starts
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import copy_record, each_bit


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        plane("wild_cards", "the wild cards of this hand"),
        Block("has_left", "per seat: it has dropped or declared wrongly", players),
        Block("has_drawn", "per seat: it has drawn in this hand", players),
        match_block("deals_done", "hands finished / num_deals, in `deals`"),
    ]


FEATURE_BLOCKS = [
    *shared.FEATURE_BLOCKS,
    plane("in_pure", "it is in some pure sequence"),
    plane("pure_outs", "unseen cards that make a pure sequence with it, squashed at 4"),
    Block("has_pure", "my hand has a pure sequence"),
]


ANY_RULES_BLOCKS = [
    match_block("drop_loses", "in `deals` or `pool`, a drop would now lose me the match"),
    match_block("to_limit", "in a pool, my total and the highest other one / pool_limit", 2),
]


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, play = view.public, view.public.play
    shared.encode_planes(view, at, out)
    mark_cards(out, at.wild_cards, play.wild)
    for place in range(public.rules.players):
        out[at.has_left + place] = play.has_left[seat_at(view, place)]
        out[at.has_drawn + place] = play.has_drawn[seat_at(view, place)]
    if public.rules.match_format == MatchFormat.DEALS:
        out[at.deals_done] = public.match.hands_played / public.rules.num_deals


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    play, cards, live = view.public.play, shared.cards_in_question(view), shared.unseen_bag(view)
    shared.encode_features(view, at, out)
    starts = pure_starts(play, cards, MELD_SIZE)
    mark_cards(out, at.in_pure, cards_of(starts | starts << 1 | starts << 2))
    rules = new_meld_rules()
    copy_record(rules, play.meld_rules)
    for card in each_bit(cards.once):
        outs = run_outs(card, cards.once, live, rules)
        out[offset_of(card) :][at.pure_outs] = CARD_COUNTS[outs]
    out[at.has_pure] = pure_starts(play, bag_of(view.hand), MELD_SIZE) != 0


@kernel
def insights(view: Record, at: Record, out: Array) -> None:
    shared_insights.encode(view, at, out)
    if at.drop_loses and view.public.is_match:
        _encode_stakes(view, at, out)


@kernel
def _encode_stakes(view: Record, at: Record, out: Array) -> None:
    public, rules = view.public, view.public.rules
    own, (_, highest) = public.match.totals[view.seat], opponents_totals(view)
    cost = rules.middle_drop if public.play.has_drawn[view.seat] else rules.first_drop
    if rules.match_format == MatchFormat.POOL:
        out[at.drop_loses] = own + cost >= rules.pool_limit
        out[at.to_limit] = min(max(own, 0) / rules.pool_limit, 1.0)
        out[at.to_limit + 1] = min(max(highest, 0) / rules.pool_limit, 1.0)
    elif rules.match_format == MatchFormat.DEALS:
        is_last = public.match.hands_played + 1 >= rules.num_deals
        out[at.drop_loses] = is_last and own - cost < highest + cost * (rules.players == 2)


def max_cards(rules: IndianRules) -> int:
    return HAND_SIZE + 1
