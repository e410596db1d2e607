"""Kalooki 51 adds these planes and features to the shared ones."""

from rummy_env.cards import DECK, bit_or_empty
from rummy_env.engine.encoding import Block, match_block, seat_at, squash
from rummy_env.families.packs.bags import Bag, bag_of, kinds_in
from rummy_env.families.packs.encoding import HALF_COST
from rummy_env.families.packs.outlook import new_outlook
from rummy_env.families.tabled import encoding as tabled
from rummy_env.families.tabled.opening import worth_of
from rummy_env.families.tabled.voids import MAX_VOIDS
from rummy_env.games.kalooki51.rules import HAND_SIZE, OpeningRules, Phase
from rummy_env.jit import Array, Record, kernel


def plane_blocks(players: int) -> list[Block]:
    return [
        *tabled.plane_blocks(players, len(Phase)),
        Block("points_due", "after the draw: what the opening still needs, squashed at 20"),
        match_block("voids", "void deals in a row / 2"),
        match_block("deals_done", "deals scored / num_deals, where that is set"),
        match_block("to_limit", "per seat: total / the total that eliminates, at most 1", players),
    ]


FEATURE_BLOCKS = [
    *tabled.FEATURE_BLOCKS,
    Block("short_of_opening", "the points that my best arrangement lacks, squashed at 20"),
]


@kernel
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    hand = view.public.play
    tabled.appraise_beside(hand, hand.table, bag, hand.opened[view.seat] != 0, discards, best)


@kernel
def short_of_opening(view: Record, best: Record) -> int:
    """Estimate the points that an arrangement lacks for an opening, ignoring spare jokers."""
    points = 0 if view.public.play.opened[view.seat] else view.public.rules.opening_points
    for index in range(best.count):
        group = best.groups[index]
        points -= worth_of(group, group.count + group.wilds, best.terms.rules)
    return max(points, 0)


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, rules = view.public, view.public.rules
    tabled.encode_planes(view, at, out)
    if public.play.phase != Phase.DRAW:
        out[at.points_due] = squash(public.play.table.points_due, HALF_COST)
    out[at.voids] = public.match.voids / MAX_VOIDS
    if rules.num_deals > 0:
        out[at.deals_done] = public.match.deals_scored / rules.num_deals
    for place in range(rules.players):
        share = public.match.totals[seat_at(view, place)] / (rules.elimination_score + 1)
        out[at.to_limit + place] = min(share, 1.0)


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    hand, outlook = view.public.play, new_outlook()
    tabled.encode_features(view, at, out, outlook)
    if not hand.opened[view.seat]:
        # The outlook's melds are those of the hand too, if they leave any up-card loose.
        upcard, whole = bit_or_empty(hand.upcard), outlook.whole
        if not kinds_in(view.hand) or upcard & ~(whole.loose & whole.weighed & DECK):
            appraise(view, bag_of(view.hand), 0, whole)
        out[at.short_of_opening] = squash(short_of_opening(view, whole), HALF_COST)


def max_cards(rules: OpeningRules) -> int:
    return HAND_SIZE + 1
