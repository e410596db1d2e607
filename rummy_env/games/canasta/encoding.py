"""Suits do not matter in canasta, so its planes have a number for each kind of card."""

import numpy as np

from rummy_env.cards import (
    CARD_AT,
    JOKER,
    RANK_COUNT,
    SUIT_COUNT,
    bit,
    bit_or_empty,
    cards_in,
    holds,
    ranks_in,
)
from rummy_env.engine.encoding import (
    Block,
    Surveyed,
    look_up,
    match_block,
    plane,
    seat_at,
    squash,
    squash_score,
)
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs.bags import kinds_in, new_counts, value_of_counts
from rummy_env.families.packs.piles import count_unseen
from rummy_env.games.canasta import duties
from rummy_env.games.canasta.duties import max_wilds, ranks_melded
from rummy_env.games.canasta.play import FREEZERS, is_frozen_for, points_needed
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CANASTA_SIZE,
    CARD_COUNT,
    DECKS,
    JOKER_KIND,
    KIND_COUNT,
    KIND_OF,
    MAX_WILDS,
    NATURAL_RANKS,
    RED_THREE,
    RED_THREES,
    SIDES,
    TWO,
    VALUES,
    CanastaRules,
    Phase,
)
from rummy_env.games.canasta.scoring import ALL_RED_THREES, count_red_threes, points_on_table
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import (
    add_quarters,
    bit_spreader,
    byte_squasher,
    bytes_above,
    clear_record,
    count_bits,
)

HALF_COUNT = 2
HALF_POINTS = 100

_HELD = 2**RED_THREE - 1
"""These kinds can stay in a hand."""
_RED_THREE_CARDS = tuple(cards_in(RED_THREES))

_TOWARDS_CANASTA, _TOWARDS_MAX_WILDS = (
    np.minimum(np.arange(CARD_COUNT) / maximum, 1).astype(np.float32)
    for maximum in (CANASTA_SIZE, MAX_WILDS)
)

_mark = bit_spreader(KIND_COUNT)
_squash_counts = byte_squasher(KIND_COUNT, HALF_COUNT)


def plane_blocks(players: int) -> list[Block]:
    return [
        plane("hand", "my cards, squashed at 2"),
        plane("upcard", "the top of the pile, until the mover has drawn"),
        plane("pile", "the whole pile, squashed at 2"),
        plane("unseen", "cards whose location I do not know, squashed at 2"),
        plane("known", "per seat: cards that everyone knows it to hold, squashed at 2", players),
        plane("discarded", "per seat: kinds it has discarded in this hand", players),
        plane("passed", "per seat: up-cards it did not take", players),
        plane("meld_size", "for my side and the other: its meld's cards / 7, at most 1", SIDES),
        plane("meld_wilds", "for my side and the other: its meld's wilds / 3, at most 1", SIDES),
        plane("building", "the rank whose meld the mover must add to"),
        *shared.number_blocks(players, len(Phase)),
        Block("is_frozen", "the pile holds a wild card or a red three"),
        Block("red_threes", "for my side and the other: red threes / 4", SIDES),
        Block("table_points", "for my side and the other: points laid, squashed as a score", SIDES),
        Block("minimum", "for my side and the other: points to open, squashed at 100", SIDES),
        Block("has_melded", "per seat: it has melded in this hand", players),
        Block("points_due", "after the draw: what the initial meld still needs, squashed at 100"),
        Block("duties", "cards due / 2; naturals due / 2; the pile waits; it must go out", 4),
        match_block("to_target", "per seat: score / target_score, from 0 to 1", players),
    ]


SURVEYED = [
    Surveyed("unseen"),
    Surveyed("pile"),
    Surveyed("known", 1),
    Surveyed("meld_size", 1),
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
def count_by_kind(counts: Record, by_kind: Record) -> None:
    add_quarters(by_kind, counts)
    red_threes = counts.of[_RED_THREE_CARDS[0]] + counts.of[_RED_THREE_CARDS[1]]
    by_kind.of[BLACK_THREE] -= red_threes
    by_kind.of[RED_THREE] = red_threes


@kernel
def _mark_counts(out: Array, first: int, counts: Record) -> None:
    by_kind = new_counts()
    count_by_kind(counts, by_kind)
    _squash_counts(out, first, by_kind)


@kernel
def _mark_kinds(out: Array, first: int, cards: int) -> None:
    others = holds(cards, JOKER) << JOKER_KIND | (cards & RED_THREES != 0) << RED_THREE
    _mark(out, first, ranks_in(cards & ~RED_THREES) | others)


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, hand, due, unseen = view.public, view.public.play, view.public.play.duties, new_counts()
    count_unseen(view, unseen)
    shared.encode_numbers(view, at, out)
    _mark_counts(out, at.hand, view.hand)
    _mark_counts(out, at.pile, hand.in_pile)
    _mark_counts(out, at.unseen, unseen)
    _mark_kinds(out, at.upcard, bit_or_empty(hand.upcard))
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        _mark_counts(out, at.known + place * KIND_COUNT, hand.known[seat])
        _mark_kinds(out, at.discarded + place * KIND_COUNT, hand.discarded[seat])
        _mark_kinds(out, at.passed + place * KIND_COUNT, hand.passed[seat])
        out[at.has_melded + place] = hand.has_melded[seat]
        if public.rules.target_score > 0:
            share = public.match.totals[seat] / public.rules.target_score
            out[at.to_target + place] = min(max(share, 0.0), 1.0)
    for place in range(SIDES):
        number = seat_at(view, place) % SIDES
        side, first = hand.sides[number], place * KIND_COUNT
        threes, points = count_red_threes(public, number), points_on_table(public, number)
        sizes, wilds = out[at.meld_size + first :], out[at.meld_wilds + first :]
        for rank in range(RANK_COUNT):
            sizes[rank] = look_up(_TOWARDS_CANASTA, side.naturals[rank] + side.wilds[rank])
            wilds[rank] = look_up(_TOWARDS_MAX_WILDS, side.wilds[rank])
        for kind in range(RANK_COUNT, KIND_COUNT):
            sizes[kind] = wilds[kind] = 0.0
        out[at.red_threes + place] = threes / ALL_RED_THREES
        out[at.table_points + place] = squash_score(public, points)
        out[at.minimum + place] = squash(points_needed(public, number), HALF_POINTS)
    _mark(out, at.building, (due.cards_due > 0) << due.building)
    out[at.is_frozen] = kinds_in(hand.in_pile) & FREEZERS != 0
    out[at.points_due] = squash(due.points_due, HALF_POINTS)
    out[at.duties], out[at.duties + 1] = due.cards_due / 2, due.naturals_due / 2
    out[at.duties + 2], out[at.duties + 3] = due.pile_waits, due.must_go_out


@routine
def surely_feeds(view: Record) -> int:
    """Return the ranks that the next seat could take with no wild card, its minimum aside."""
    hand, opponent, known = view.public.play, seat_at(view, 1), new_counts()
    add_quarters(known, hand.known[opponent])
    side = hand.sides[opponent % SIDES]
    ranks = 0 if is_frozen_for(view.public, opponent) else ranks_melded(side, 1)
    if not view.public.rules.take_onto_canasta:
        ranks &= ~ranks_melded(side, CANASTA_SIZE)
    return (ranks | bytes_above(known, 1)) & NATURAL_RANKS


@kernel
def _in_reach(side: Record, held: Record, wilds: int, rules: Record) -> tuple[int, int]:
    """Return the ranks in which the seat could make a natural canasta, and any canasta."""
    natural = any_kind = 0
    for rank in range(RANK_COUNT):
        naturals, tabled = side.naturals[rank] + held.of[rank], side.wilds[rank]
        max_size = naturals + min(tabled + wilds, max_wilds(naturals, rules))
        natural |= ((naturals >= CANASTA_SIZE) & (tabled == 0)) << rank
        any_kind |= (max_size >= CANASTA_SIZE) << rank
    return natural & NATURAL_RANKS, any_kind & NATURAL_RANKS


@kernel
def _can_go_out(view: Record) -> bool:
    public, turn = view.public, duties.new_turn()
    duties.load_turn(public, view.seat, view.hand, turn)
    if view.seat != public.play.to_move or public.play.phase == Phase.DRAW:
        turn.duties.points_due, turn.duties.waives_minimum = 0, False
    return duties.can_go_out(turn, public.rules)


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    public, hand, held = view.public, view.public.play, new_counts()
    count_by_kind(view.hand, held)
    own, wilds = hand.sides[view.seat % SIDES], held.of[TWO] + held.of[JOKER_KIND]
    one, two = bytes_above(held, 0) & _HELD, bytes_above(held, 1) & _HELD
    three = bytes_above(held, 2) & _HELD
    natural, any_kind = _in_reach(own, held, wilds, public.rules)
    values = out[at.value :]
    for kind in range(KIND_COUNT):
        values[kind] = VALUES[kind] / VALUES[JOKER_KIND]
    _mark(out, at.wild, bit(TWO) | bit(JOKER_KIND))
    _mark(out, at.natural, NATURAL_RANKS)
    _mark(out, at.feeds_surely, surely_feeds(view))
    _mark(out, at.held, one & ~two)
    _mark(out, at.held + KIND_COUNT, two & ~three)
    _mark(out, at.held + 2 * KIND_COUNT, three)
    _mark(out, at.in_reach, natural)
    _mark(out, at.in_reach + KIND_COUNT, any_kind)
    for place in range(SIDES):
        seat, sizes = seat_at(view, place), new_counts()
        side, first = hand.sides[seat % SIDES], at.on_table + 2 * place * KIND_COUNT
        clear_record(sizes)
        for rank in range(RANK_COUNT):
            sizes.of[rank] = side.naturals[rank] + side.wilds[rank]
        out[at.frozen_for + place] = is_frozen_for(public, seat)
        melded, canastas = bytes_above(sizes, 0), bytes_above(sizes, CANASTA_SIZE - 1)
        _mark(out, first, melded)
        _mark(out, first + KIND_COUNT, canastas)
        out[at.canastas + place] = squash(count_bits(canastas), 1)
        if place == 0:
            _mark(out, at.in_question, one | melded)
            one_short = bytes_above(sizes, CANASTA_SIZE - 2) & ~canastas
            _mark(out, at.one_short, one_short & NATURAL_RANKS)
    out[at.wilds_held] = squash(wilds, HALF_COUNT)
    out[at.hand_value] = squash(value_of_counts(view.hand, hand.values), HALF_POINTS)
    out[at.pile_value] = squash(value_of_counts(hand.in_pile, hand.values), HALF_POINTS)
    has_canastas = count_bits(any_kind) >= public.rules.canastas_to_go_out
    out[at.can_go_out] = has_canastas and _can_go_out(view)


def max_cards(rules: CanastaRules) -> int:
    return RED_THREE


def hidden_planes(state: Record, players: int) -> Array:
    """Return, by kind, counts / 8 for each hand, then 1 / (1 + cards above) for the stock."""
    planes = np.zeros((players + 1, KIND_COUNT), np.float32)
    size = state["public"]["play"]["stock_size"]
    for seat in range(players):
        held = state["hands"]["of"][seat, CARD_AT] / (DECKS * SUIT_COUNT)
        np.add.at(planes[seat], KIND_OF[list(CARD_AT)], held)
    for height, card in enumerate(state["stock"][:size].tolist()):
        planes[players, KIND_OF[card]] = 1 / (size - height)
    return planes.ravel()
