"""The hidden cards of one hand of a sampled world, and the draws that brought them.

Each hidden card has a slot, which says when it was drawn and when it was revealed. A first guess
can break two rules: a draw from a rebuilt stock must be of a card that this stock had, and a seat
that played on must not have held a hand that goes out. `repair` exchanges cards until neither is
broken, by the min-conflicts heuristic.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS
from rummy_env.engine import hooks
from rummy_env.engine.rng import random_below
from rummy_env.events.rows import ABSENT
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import local_record

DEALT, NEVER = -1, 2**62
"""In place of the number of the event at which a card was drawn, or revealed."""

SLOT = np.dtype(
    [
        ("drawn_at", "i8"),
        ("revealed_at", "i8"),
        ("stock", "i8"),  # the row of `room` that it was drawn from, or ABSENT for any card
        ("card", "i1"),
        ("seat", "i1"),  # ABSENT for a card of the stock
    ],
    align=True,
)
DISCARD = np.dtype([("at", "i8"), ("goes_out", "?"), ("would_go_out", "?")], align=True)
"""One after which a rival stayed in. `would_go_out` is for an exchange that is being tried."""

_STEPS_A_SLOT, _STEPS_WITHOUT_REDEALING = 2000, 5
"""Where cards must stay in their hands there is often no answer, so it gives up soon."""
_MAX_SLOTS_VISITED = 5 * 10**8
_ODDS_OF_A_STEP_BACK, _ODDS_OF_ANY_PARTNER = 8, 2
_new_counts = local_record(np.dtype([("of", "i1", (BOARD_BITS,))]))


class Hand(NamedTuple):
    """It is also the room that they are worked out in, before it is cut to their number."""

    slots: Array
    discards: Array
    room: Array
    """By rebuilt stock, the latest first, and by card: its copies less those drawn from it."""


@kernel
def _is_misdrawn(hand: Hand, slot: Record) -> bool:
    return slot.stock != ABSENT and hand.room[slot.stock, slot.card] < 0


@kernel
def _is_held(slot: Record, seat: int, at: int) -> bool:
    return slot.seat == seat and slot.drawn_at < at < slot.revealed_at


@routine
def _goes_out(world: Record, seen: Array, slots: Array, at: int) -> bool:
    row, counts = seen[at % len(seen)], _new_counts().of
    for card in range(BOARD_BITS):
        counts[card] = row.cards[card]
    for index in range(len(slots)):
        counts[slots[index].card] += _is_held(slots[index], row.seat, at)
    return hooks.goes_out(world, int(row.round), counts)


@kernel
def _redraw(hand: Hand, slot: Record, card: int) -> int:
    """Give a slot another card. Returns the change in the number of faults."""
    change = 0
    if slot.stock != ABSENT:
        change -= _is_misdrawn(hand, slot)
        hand.room[slot.stock, slot.card] += 1
        hand.room[slot.stock, card] -= 1
        change += hand.room[slot.stock, card] < 0
    slot.card = card
    return change


@routine
def _exchange(hand: Hand, one: Record, other: Record) -> int:
    """Returns the change in the number of cards that are misdrawn."""
    card, revealed_at = one.card, one.revealed_at
    one.revealed_at, other.revealed_at = other.revealed_at, revealed_at
    return _redraw(hand, one, other.card) + _redraw(hand, other, card)


@kernel
def _may_exchange(one: Record, other: Record, may_redeal: bool) -> bool:
    """A seat may have drawn its cards in another order, and cards never seen may lie elsewhere."""
    if one.seat != other.seat:
        return may_redeal and one.revealed_at == NEVER and other.revealed_at == NEVER
    is_in_time = one.drawn_at < other.revealed_at and other.drawn_at < one.revealed_at
    return is_in_time and one.seat != ABSENT and one.drawn_at != other.drawn_at


@routine
def _slot_at_fault(hand: Hand, seen: Array, rng: Record) -> int:
    """One that is misdrawn, or part of a hand that goes out, at random."""
    chosen = count = 0
    for index in range(len(hand.slots)):
        if _is_misdrawn(hand, hand.slots[index]):
            count += 1
            chosen = chosen if random_below(rng, count) else index
    at = ABSENT
    for index in range(len(hand.discards)):
        if hand.discards[index].goes_out:
            count += 1
            at = at if random_below(rng, count) else hand.discards[index].at
    count = 0
    for index in range(0 if at == ABSENT else len(hand.slots)):
        if _is_held(hand.slots[index], seen[at % len(seen)].seat, at):
            count += 1
            chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def _slot_wanted(hand: Hand, stock: int, rng: Record) -> int:
    """One with a card that this stock had and nobody drew from it, at random; or ABSENT."""
    chosen, count = ABSENT, 0
    for index in range(len(hand.slots)):
        slot = hand.slots[index]
        if slot.stock != stock and hand.room[stock, slot.card] > 0:
            count += 1
            chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def _partner_for(hand: Hand, first: int, stock: int, may_redeal: bool, rng: Record) -> int:
    """A slot that it may exchange with, of that stock unless it is ABSENT; or else itself. It is
    mostly one of those that leave the fewest cards misdrawn."""
    one, chosen, count, least = hand.slots[first], first, 0, NEVER
    is_choosy = random_below(rng, _ODDS_OF_ANY_PARTNER) > 0
    for index in range(len(hand.slots)):
        other = hand.slots[index]
        if _may_exchange(one, other, may_redeal) and (stock == ABSENT or other.stock == stock):
            change = _exchange(hand, one, other) * is_choosy
            _exchange(hand, one, other)
            if change <= least:
                count, least = count * (change == least) + 1, change
                chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def repair(world: Record, seen: Array, hand: Hand, may_redeal: bool, rng: Record) -> bool:
    """Returns whether no fault is left. Unless it `may_redeal`, each hand ends with its cards."""
    slots, discards, faults = hand.slots, hand.discards, 0
    for index in range(len(hand.room)):
        for card in range(BOARD_BITS):
            faults -= min(hand.room[index, card], 0)
    for index in range(len(discards)):
        discards[index].goes_out = _goes_out(world, seen, slots, discards[index].at)
        faults += discards[index].goes_out
    steps = len(slots) * (_STEPS_A_SLOT if may_redeal else _STEPS_WITHOUT_REDEALING)
    for _ in range(min(steps, _MAX_SLOTS_VISITED // (len(slots) + 1))):
        if not faults:
            break
        first, stock = _slot_at_fault(hand, seen, rng), ABSENT
        if _is_misdrawn(hand, slots[first]) and random_below(rng, 2):
            wanted = _slot_wanted(hand, int(slots[first].stock), rng)
            if wanted != ABSENT:
                first, stock = wanted, slots[first].stock
        one, other = slots[first], slots[_partner_for(hand, first, stock, may_redeal, rng)]
        change = _exchange(hand, one, other)
        for index in range(len(discards)):
            discard = discards[index]
            seat, at = seen[discard.at % len(seen)].seat, discard.at
            has_one = one.seat == seat and one.drawn_at < at
            has_other = other.seat == seat and other.drawn_at < at
            discard.would_go_out = discard.goes_out
            if has_one != has_other:
                discard.would_go_out = _goes_out(world, seen, slots, at)
                change += int(discard.would_go_out) - int(discard.goes_out)
        if change <= (random_below(rng, _ODDS_OF_A_STEP_BACK) == 0):
            faults += change
            for index in range(len(discards)):
                discards[index].goes_out = discards[index].would_go_out
        else:
            _exchange(hand, one, other)
    return faults == 0
