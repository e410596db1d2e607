"""500 adds these planes and features to the shared ones."""

import numpy as np

from rummy_env.cards import NO_CARD, index_of, rank_of
from rummy_env.engine.encoding import Block, match_block, plane, seat_at, squash
from rummy_env.families.packs import insights as shared_insights
from rummy_env.families.packs.bags import KINDS, Bag, bag_of, value_of_counts, with_card
from rummy_env.families.packs.encoding import (
    FEW_CARDS,
    HALF_CARDS,
    HALF_COST,
    cards_in_question,
    encode_near,
    fill_tally,
    mark_cards,
    new_tally,
    offset_of,
)
from rummy_env.families.packs.melds import completers
from rummy_env.families.packs.neighbours import neighbours_of
from rummy_env.families.packs.outlook import cost_of, new_outlook, next_seat
from rummy_env.families.packs.piles import MAX_CARDS
from rummy_env.families.tabled import encoding as tabled
from rummy_env.games.rummy500.play import list_draws, new_draws
from rummy_env.games.rummy500.rules import Phase, Rummy500Rules
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit, local_record

_MAX_ROWS = 18
"""A hand swollen by the pile may have more cards, which a network then cannot tell apart."""

MAX_DIGS_WEIGHED = 8

DIG = np.dtype([(name, "i2") for name in ("action", "card", "depth", "gain", "burden")], align=True)
"""A dig draws from the pile. It adds `gain` to the meldable points, and `burden` to the others."""

new_digs = local_record(np.dtype([("count", "i8"), ("all", DIG, (MAX_CARDS,))], align=True))


def plane_blocks(players: int) -> list[Block]:
    return [
        *tabled.plane_blocks(players, len(Phase)),
        plane("depth", "for a card in the pile, 4 / (3 + the depth of its topmost copy)"),
        Block("points_tabled", "per seat: its points on the table, squashed at 100", players),
        match_block("to_target", "per seat: score / target_score, from 0 to 1", players),
    ]


FEATURE_BLOCKS = [
    *tabled.FEATURE_BLOCKS,
    plane("diggable", "I may draw down to it; only the eight nearest the top are marked"),
    plane("dig_gain", "what that adds to the points I could meld, squashed at 20"),
    plane("dig_burden", "what it adds to the points I could not, squashed at 20"),
    plane("dig_relief", "what it takes from them, squashed at 20"),
]

INSIGHT_BLOCKS = [
    *shared_insights.BLOCKS,
    plane("pile_near", "as `held_near`, for the cards of the pile", 3),
    plane("pile_melds", "it melds with two cards of the pile, or of those and the next seat's", 2),
    Block("pile_value", "what the pile's cards are worth, squashed at 100"),
]


@kernel
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    hand = view.public.play
    may_lay_off = hand.opened[view.seat] != 0 or not view.public.rules.layoff_requires_meld
    tabled.appraise_beside(hand, hand.table, bag, may_lay_off, discards, best)


@kernel
def weigh_digs(view: Record, digs: Record) -> None:
    hand = bag_of(view.hand)
    _weigh_digs(view, cost_of(view, hand), cost_of(view, cards_in_question(view)), digs)


@routine
def _weigh_digs(view: Record, before: int, with_upcard: int, digs: Record) -> None:
    """List the digs, given the hand's cost as it is and with the top of the pile."""
    hand, bag, draws = view.public.play, bag_of(view.hand), new_draws()
    list_draws(view, draws.actions)
    taken = digs.count = 0
    for depth in range(1, hand.pile_size + 1):
        card = hand.pile[hand.pile_size - depth]
        bag, taken = with_card(bag, card), taken + hand.values.of[card]
        if draws.actions[depth - 1] != NO_CARD and digs.count < MAX_DIGS_WEIGHED:
            dig = digs.all[digs.count]
            dig.action, dig.card, dig.depth = draws.actions[depth - 1], card, depth
            dig.burden = (with_upcard if depth == 1 else cost_of(view, bag)) - before
            dig.gain = taken - dig.burden
            digs.count += 1


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, hand = view.public, view.public.play
    tabled.encode_planes(view, at, out)
    mark_cards(out, at.depth, 0)
    for height in range(hand.pile_size):
        depth = hand.pile_size - height
        out[at.depth + index_of(hand.pile[height])] = HALF_CARDS / (HALF_CARDS - 1 + depth)
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        out[at.points_tabled + place] = squash(hand.tabled[seat], public.half_points)
        share = public.match.totals[seat] / public.rules.target_score
        out[at.to_target + place] = min(max(share, 0.0), 1.0)


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    hand, digs, outlook = view.public.play, new_digs(), new_outlook()
    tabled.encode_features(view, at, out, outlook)
    if hand.phase == Phase.DRAW and hand.to_move == view.seat and not hand.result.reason:
        _weigh_digs(view, outlook.in_hand, outlook.whole.cost, digs)
        for number in range(digs.count - 1, -1, -1):
            dig = digs.all[number]
            index = index_of(dig.card)
            out[at.diggable + index] = 1.0
            out[at.dig_gain + index] = squash(max(dig.gain, 0), HALF_COST)
            out[at.dig_burden + index] = squash(max(dig.burden, 0), HALF_COST)
            out[at.dig_relief + index] = squash(max(-dig.burden, 0), HALF_COST)


@kernel
def insights(view: Record, at: Record, out: Array) -> None:
    """Add what the pile holds, since a discard may make all of it worth taking."""
    hand, rules = view.public.play, view.public.play.meld_rules
    shared_insights.encode(view, at, out)
    cards, pile = cards_in_question(view).once, bag_of(hand.in_pile)
    tally = new_tally()
    fill_tally(tally, hand.in_pile, 0)
    for card in each_bit(cards):
        own, others = out[offset_of(card) :], tally.ranks.of[rank_of(card)] - tally.cards.of[card]
        encode_near(own, at.pile_near, tally, others, neighbours_of(card, rules), FEW_CARDS)
    mark_cards(out, at.pile_melds, cards & completers(pile, rules))
    for card in each_bit(bag_of(hand.known[next_seat(view)]).once):
        pile = with_card(pile, card)
    mark_cards(out, at.pile_melds + KINDS, cards & completers(pile, rules))
    out[at.pile_value] = squash(value_of_counts(hand.in_pile, hand.values), view.public.half_points)


def max_cards(rules: Rummy500Rules) -> int:
    return _MAX_ROWS
