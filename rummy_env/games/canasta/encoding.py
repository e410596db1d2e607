"""Canasta's planes and features. Suits do not matter, so a plane has a number for each kind."""

import numpy as np

from rummy_env.cards import RANK_COUNT, SUIT_COUNT, alone, holds
from rummy_env.engine.encoding import Block, plane, seat_at, squash, squash_score
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs.bags import kinds_in, new_counts, value_counted
from rummy_env.families.packs.piles import count_unseen
from rummy_env.families.packs.view import CARD_AT
from rummy_env.games.canasta import duties
from rummy_env.games.canasta.duties import count_kinds, most_wilds, new_by_kind, ranks_melded
from rummy_env.games.canasta.play import FREEZERS, is_frozen_for, points_needed
from rummy_env.games.canasta.rules import (
    CANASTA_SIZE,
    DECKS,
    JOKER_KIND,
    KIND_COUNT,
    KIND_OF,
    MOST_WILDS,
    NATURAL_RANKS,
    RED_THREE,
    SIDES,
    TWO,
    VALUES,
    CanastaRules,
    Phase,
    is_wild,
)
from rummy_env.games.canasta.scoring import ALL_RED_THREES, count_red_threes, points_on_table
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit

HALF_COUNT = 2
HALF_POINTS = 100

_SQUASHED = np.array(
    [count / (count + HALF_COUNT) for count in range(DECKS * SUIT_COUNT + 1)], "f4"
)


def plane_blocks(players: int) -> list[Block]:
    return [
        plane("hand", "my cards, squashed at 2"),
        plane("upcard", "the top of the pile, until the mover has drawn"),
        plane("pile", "the whole pile, squashed at 2"),
        plane("unseen", "cards whose place I do not know, squashed at 2"),
        plane("known", "per seat: cards that everyone knows it to hold, squashed at 2", players),
        plane("discarded", "per seat: kinds it has discarded in this hand", players),
        plane("passed", "per seat: up-cards it did not take", players),
        plane("meld_size", "for my side and the other: its meld's cards / 7, at most 1", SIDES),
        plane("meld_wilds", "for my side and the other: its meld's wilds / 3, at most 1", SIDES),
        plane("building", "the rank whose meld the mover must add to"),
        *shared.number_blocks(players, len(Phase)),
        Block("is_frozen", "the pile holds a wild card or a red three"),
        Block("red_threes", "for my side and the other: red threes / 4", SIDES),
        Block("table_points", "for my side and the other: points down, squashed as a score", SIDES),
        Block("minimum", "for my side and the other: points to open, squashed at 100", SIDES),
        Block("has_melded", "per seat: it has melded in this hand", players),
        Block("points_due", "after the draw: what the initial meld still needs, squashed at 100"),
        Block("duties", "cards due / 2; naturals due / 2; the pile waits; it must go out", 4),
        Block(
            "to_target", "per seat: score / target_score, from 0 to 1", players, about_match=True
        ),
    ]


FEATURE_BLOCKS = [
    plane("in_question", "I hold it, or my side has melded it"),
    plane("value", "its value / 50"),
    plane("wild", "it is wild"),
    plane("natural", "it is a four or higher"),
    plane("held", "I hold exactly one, exactly two, and three or more", 3),
    plane(
        "on_table", "for my side and the other: it has this meld, and it is a canasta", 2 * SIDES
    ),
    plane("one_short", "my side's meld has six cards"),
    plane("in_reach", "my cards could make it a natural canasta, and any canasta", 2),
    plane("feeds_surely", "the next seat could take it onto a meld, or with a known pair"),
    Block("canastas", "for my side and the other: canastas, squashed at 1", SIDES),
    Block("frozen_for", "for my side and the other: the pile is frozen for it", SIDES),
    Block("wilds_held", "my wild cards, squashed at 2"),
    Block("hand_value", "the value of my cards, squashed at 100"),
    Block("pile_value", "the value of the pile, squashed at 100"),
    Block(
        "can_go_out",
        "I could meld all, or all but a discard, and go out; before my draw, minimum aside",
    ),
]


@kernel
def _mark_counted(out: Array, first: int, counts: Record) -> None:
    by_kind = new_by_kind()
    count_kinds(counts, by_kind)
    for kind in range(KIND_COUNT):
        out[first + kind] = _SQUASHED[by_kind.of[kind]]


@kernel
def _mark_kinds(out: Array, first: int, cards: int) -> None:
    for card in each_bit(cards):
        out[first + KIND_OF[card]] = 1.0


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, hand, due, unseen = view.public, view.public.play, view.public.play.duties, new_counts()
    for column in range(at.end_of_planes):
        out[column] = 0.0
    count_unseen(view, unseen)
    shared.encode_numbers(view, at, out)
    _mark_counted(out, at.hand, view.hand)
    _mark_counted(out, at.pile, hand.in_pile)
    _mark_counted(out, at.unseen, unseen)
    _mark_kinds(out, at.upcard, alone(hand.upcard))
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        _mark_counted(out, at.known + place * KIND_COUNT, hand.known[seat])
        _mark_kinds(out, at.discarded + place * KIND_COUNT, hand.discarded[seat])
        _mark_kinds(out, at.passed + place * KIND_COUNT, hand.passed[seat])
        out[at.has_melded + place] = hand.has_melded[seat]
        if public.rules.target_score > 0:
            share = public.match.totals[seat] / public.rules.target_score
            out[at.to_target + place] = min(max(share, 0.0), 1.0)
    for place in range(SIDES):
        number = seat_at(view, place) % SIDES
        side, first = hand.sides[number], place * KIND_COUNT
        for rank in each_bit(ranks_melded(side, 1)):
            size = side.naturals[rank] + side.wilds[rank]
            out[at.meld_size + first + rank] = min(size / CANASTA_SIZE, 1.0)
            out[at.meld_wilds + first + rank] = min(side.wilds[rank] / MOST_WILDS, 1.0)
        out[at.red_threes + place] = count_red_threes(public, number) / ALL_RED_THREES
        out[at.table_points + place] = squash_score(public, points_on_table(public, number))
        out[at.minimum + place] = squash(points_needed(public, number), HALF_POINTS)
    out[at.building + due.building] = due.cards_due > 0
    out[at.is_frozen] = kinds_in(hand.in_pile) & FREEZERS != 0
    out[at.points_due] = squash(due.points_due, HALF_POINTS)
    out[at.duties], out[at.duties + 1] = due.cards_due / 2, due.naturals_due / 2
    out[at.duties + 2], out[at.duties + 3] = due.pile_waits, due.must_go_out


@routine
def surely_feeds(view: Record) -> int:
    """The ranks that the next seat could take with no wild card, its minimum aside."""
    hand, rival, known = view.public.play, seat_at(view, 1), new_by_kind()
    count_kinds(hand.known[rival], known)
    side = hand.sides[rival % SIDES]
    ranks = 0 if is_frozen_for(view.public, rival) else ranks_melded(side, 1)
    if not view.public.rules.take_onto_canasta:
        ranks &= ~ranks_melded(side, CANASTA_SIZE)
    for rank in range(RANK_COUNT):
        ranks |= (known.of[rank] >= 2) << rank
    return ranks & NATURAL_RANKS


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    public, hand, turn = view.public, view.public.play, duties.new_turn()
    duties.load_turn(public, view.seat, view.hand, turn)
    held = turn.held.of
    wilds = turn.held.of[TWO] + turn.held.of[JOKER_KIND]
    feeds = surely_feeds(view)
    for kind in range(RED_THREE):
        out[at.value + kind] = VALUES[kind] / VALUES[JOKER_KIND]
        out[at.wild + kind], out[at.natural + kind] = is_wild(kind), holds(NATURAL_RANKS, kind)
        out[at.feeds_surely + kind] = holds(feeds, kind)
        if held[kind]:
            out[at.in_question + kind] = out[
                at.held + min(held[kind] - 1, 2) * KIND_COUNT + kind
            ] = 1
    for rank in each_bit(NATURAL_RANKS):
        naturals, tabled = turn.side.naturals[rank] + held[rank], turn.side.wilds[rank]
        most = naturals + min(tabled + wilds, most_wilds(naturals, public.rules))
        out[at.in_reach + rank] = naturals >= CANASTA_SIZE and not tabled
        out[at.in_reach + KIND_COUNT + rank] = most >= CANASTA_SIZE
        out[at.one_short + rank] = turn.side.naturals[rank] + tabled == CANASTA_SIZE - 1
    for place in range(SIDES):
        seat = seat_at(view, place)
        side, first = hand.sides[seat % SIDES], at.on_table + 2 * place * KIND_COUNT
        canastas = ranks_melded(side, CANASTA_SIZE)
        for rank in each_bit(ranks_melded(side, 1)):
            out[first + rank], out[first + KIND_COUNT + rank] = 1.0, holds(canastas, rank)
            if place == 0:
                out[at.in_question + rank] = 1.0
        out[at.canastas + place] = squash(count_bits(canastas), 1)
        out[at.frozen_for + place] = is_frozen_for(public, seat)
    out[at.wilds_held] = squash(wilds, HALF_COUNT)
    out[at.hand_value] = squash(value_counted(view.hand, hand.values), HALF_POINTS)
    out[at.pile_value] = squash(value_counted(hand.in_pile, hand.values), HALF_POINTS)
    if view.seat != hand.to_move or hand.phase == Phase.DRAW:
        turn.duties.points_due, turn.duties.waives_minimum = 0, False
    out[at.can_go_out] = duties.can_go_out(turn, public.rules)


def most_cards(rules: CanastaRules) -> int:
    return RED_THREE


def hidden_planes(state: Record, players: int) -> Array:
    """By kind: a plane of counts / 8 for each hand, then 1 / (1 + cards above the first)."""
    planes = np.zeros((players + 1, KIND_COUNT), np.float32)
    size = state["public"]["play"]["stock_size"]
    for seat in range(players):
        held = state["hands"]["of"][seat, CARD_AT] / (DECKS * SUIT_COUNT)
        np.add.at(planes[seat], KIND_OF[list(CARD_AT)], held)
    for height, card in enumerate(state["stock"][:size].tolist()):
        planes[players, KIND_OF[card]] = 1 / (size - height)
    return planes.ravel()
