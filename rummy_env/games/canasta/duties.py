"""These kernels say which cards may join a meld, and whether the turn can then be finished."""

import numpy as np

from rummy_env.cards import MELD_SIZE, bit, holds
from rummy_env.families.packs.bags import kinds_in
from rummy_env.families.packs.melds import NO_LIMIT
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CANASTA_SIZE,
    DUTIES,
    JOKER_KIND,
    KIND_COUNT,
    KIND_OF,
    MAX_WILDS,
    MELD_RANKS,
    NATURAL_RANKS,
    RED_THREE,
    SIDE,
    TWO,
    VALUES,
    WildLimit,
    is_wild,
)
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit, local_record

STAYING = 2
"""A player who is not going out needs a card to discard and a card to keep."""

BY_KIND = np.dtype([("of", "i1", (KIND_COUNT,)), ("size", "i1")], align=True)

new_by_kind = local_record(BY_KIND)
new_turn = local_record(
    np.dtype([("side", SIDE), ("duties", DUTIES), ("held", BY_KIND), ("pile", BY_KIND)], align=True)
)


@routine
def count_kinds(counts: Record, by_kind: Record) -> None:
    """Count cards by kind. The size leaves out red threes, which never stay in a hand."""
    clear_record(by_kind)
    for card in each_bit(kinds_in(counts)):
        by_kind.of[KIND_OF[card]] += counts.of[card]
        by_kind.size += counts.of[card]
    by_kind.size -= by_kind.of[RED_THREE]


@kernel
def load_turn(public: Record, seat: int, hand: Record, turn: Record) -> None:
    copy_record(turn.side, public.play.sides[seat % public.sides])
    copy_record(turn.duties, public.play.duties)
    count_kinds(hand, turn.held)
    clear_record(turn.pile)
    if turn.duties.pile_waits:
        count_kinds(public.play.in_pile, turn.pile)


@kernel
def max_wilds(naturals: int, rules: Record) -> int:
    if rules.wild_limit == WildLimit.THREE_AND_MINORITY:
        return min(MAX_WILDS, naturals - 1)
    is_free = rules.wild_limit == WildLimit.FREE_AFTER_CANASTA
    return NO_LIMIT if is_free and naturals + MAX_WILDS >= CANASTA_SIZE else MAX_WILDS


@kernel
def ranks_melded(side: Record, min_size: int) -> int:
    """Return the ranks whose melds have at least `min_size` cards."""
    ranks = 0
    for rank in range(len(side.naturals)):
        ranks |= (side.naturals[rank] + side.wilds[rank] >= min_size) << rank
    return ranks


@kernel
def may_add(turn: Record, rank: int, kind: int, rules: Record) -> bool:
    """Return whether a card may join a meld. A begun meld is finished first, naturals first."""
    duties, naturals = turn.duties, turn.side.naturals[rank]
    if not turn.held.of[kind] or (duties.cards_due and rank != duties.building):
        return False
    if not is_wild(kind):
        return naturals > 0 or turn.held.of[kind] >= MELD_SIZE - 1
    has_room = naturals > 0 and turn.side.wilds[rank] < max_wilds(naturals, rules)
    return has_room and rank != BLACK_THREE and not duties.naturals_due


@kernel
def put_down(side: Record, duties: Record, rank: int, kind: int) -> None:
    duties.points_due = max(duties.points_due - VALUES[kind], 0)
    duties.cards_due = max(duties.cards_due - 1, 0)
    if is_wild(kind):
        side.wilds[rank] += 1
        return
    duties.naturals_due = max(duties.naturals_due - 1, 0)
    if not side.naturals[rank]:
        duties.building, duties.cards_due = rank, MELD_SIZE - 1
        duties.naturals_due = 1 + (rank == BLACK_THREE)
        duties.must_go_out |= rank == BLACK_THREE
    side.naturals[rank] += 1


@kernel
def pile_is_earned(duties: Record) -> bool:
    return duties.pile_waits and not duties.cards_due and not duties.points_due


@kernel
def _pick_up_pile(turn: Record) -> None:
    for kind in range(RED_THREE):
        turn.held.of[kind] += turn.pile.of[kind]
    turn.held.size += turn.pile.size
    turn.duties.pile_waits = False
    clear_record(turn.pile)


@kernel
def _wild_value(held: Record, count: int) -> int:
    """Return the value of the best `count` wild cards."""
    jokers = min(count, held.of[JOKER_KIND])
    return jokers * VALUES[JOKER_KIND] + (count - jokers) * VALUES[TWO]


@routine
def can_reach(turn: Record, rules: Record, ranks: int, points: int, spare: int, used: int) -> bool:
    """Return whether at most `spare` cards of `ranks` make the points, with `used` wilds gone."""
    if points <= 0 or spare < 0:
        return spare >= 0
    side, held = turn.side, turn.held
    wilds = held.of[TWO] + held.of[JOKER_KIND]
    max_points = _wild_value(held, wilds) - _wild_value(held, used)
    for rank in each_bit(ranks):
        if side.naturals[rank] or held.of[rank] >= MELD_SIZE - (wilds > used):
            max_points += held.of[rank] * VALUES[rank]
        else:
            ranks &= ~bit(rank)
    for rank in each_bit(ranks):
        if max_points < points:
            break
        ranks, max_points = ranks & ~bit(rank), max_points - held.of[rank] * VALUES[rank]
        for count in range(held.of[rank], max(held.of[rank] - STAYING, 0) - 1, -1):
            naturals = side.naturals[rank] + count
            room = min(max_wilds(naturals, rules) - side.wilds[rank], wilds - used)
            min_added = max(MELD_SIZE - naturals - side.wilds[rank], int(count == 0))
            for added in range(room if naturals >= MELD_SIZE - 1 else -1, min_added - 1, -1):
                gain = _wild_value(held, used + added) - _wild_value(held, used)
                left = points - gain - count * VALUES[rank]
                if can_reach(turn, rules, ranks, left, spare - count - added, used + added):
                    return True
    return False


@kernel
def _melds_everything(side: Record, held: Array, rules: Record) -> bool:
    """Return whether all these cards can be melded, with enough canastas to go out."""
    needed = room = 0
    nearest = second = NO_LIMIT  # The further wild cards that would make canastas.
    for rank in each_bit(NATURAL_RANKS):
        naturals = side.naturals[rank] + held[rank]
        if naturals == 1:
            return False
        if naturals:
            size, free = naturals + side.wilds[rank], max_wilds(naturals, rules) - side.wilds[rank]
            need, lack = max(MELD_SIZE - size, 0), max(CANASTA_SIZE - size, 0)
            needed, room = needed + need, room + free
            if lack <= free:
                nearest, second = min(nearest, lack - need), min(second, max(nearest, lack - need))
    needed += nearest + (second if rules.canastas_to_go_out > 1 else 0)
    threes = side.naturals[BLACK_THREE] + held[BLACK_THREE]
    return needed <= held[TWO] + held[JOKER_KIND] <= room and not 0 < threes < MELD_SIZE


@routine
def can_go_out(turn: Record, rules: Record) -> bool:
    held, points, singles = new_by_kind(), 0, 0
    copy_record(held, turn.held)
    for kind in range(RED_THREE):
        points += held.of[kind] * VALUES[kind]
        singles += holds(MELD_RANKS, kind) and held.of[kind] == 1 and not turn.side.naturals[kind]
    if singles > 1:
        return False
    due = 0 if turn.duties.waives_minimum else turn.duties.points_due
    for discard in range(0 if turn.duties.ends_hand else RED_THREE):
        if held.of[discard] and points - VALUES[discard] >= due:
            held.of[discard] -= 1
            if _melds_everything(turn.side, held.of, rules):
                return True
            held.of[discard] += 1
    is_allowed = points >= due and not rules.must_discard_last
    return is_allowed and _melds_everything(turn.side, held.of, rules)


@kernel
def _after_adding(turn: Record, rank: int, kind: int, after: Record) -> None:
    copy_record(after, turn)
    after.held.of[kind] -= 1
    after.held.size -= 1
    put_down(after.side, after.duties, rank, kind)


@routine
def can_finish(turn: Record, rules: Record, ranks: int) -> bool:
    """Search card by card for an end to the turn, adding only to `ranks`. It may change `turn`."""
    duties, after = turn.duties, new_turn()
    if pile_is_earned(duties):
        _pick_up_pile(turn)
    if not duties.cards_due:
        spare = turn.held.size + turn.pile.size - STAYING + duties.ends_hand
        if not duties.must_go_out and can_reach(
            turn, rules, NATURAL_RANKS, duties.points_due, spare, 0
        ):
            return True
        copy_record(after, turn)
        _pick_up_pile(after)
        if not can_go_out(after, rules):
            return False
        if not duties.pile_waits:
            return True
    # What is left is to finish a meld, or to make the minimum without spoiling a way out.
    for rank in each_bit(bit(duties.building) if duties.cards_due else ranks):
        for kind in (rank, JOKER_KIND, TWO):
            if may_add(turn, rank, kind, rules):
                _after_adding(turn, rank, kind, after)
                if can_finish(after, rules, ranks if duties.cards_due else ranks & -bit(rank)):
                    return True
    return False


@routine
def is_legal(turn: Record, rank: int, kind: int, rules: Record) -> bool:
    if not may_add(turn, rank, kind, rules):
        return False
    after = new_turn()
    _after_adding(turn, rank, kind, after)
    return can_finish(after, rules, MELD_RANKS)
