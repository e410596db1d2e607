"""In one hand of a sampled world, each hidden card must have come from the deal or some draw.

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
"""These replace the number of the event at which a card was drawn, or revealed."""

SLOT = np.dtype(
    [
        ("drawn_at", "i8"),
        ("revealed_at", "i8"),
        ("stock", "i8"),  # the row of `undrawn` that it was drawn from, or ABSENT for any card
        ("card", "i1"),
        ("seat", "i1"),  # ABSENT for a card of the stock
    ],
    align=True,
)
DISCARD = np.dtype([("at", "i8"), ("goes_out", "?"), ("would_go_out", "?")], align=True)
"""An opponent stayed in after this discard. `would_go_out` is for an exchange being tried."""

_STEPS_PER_SLOT, _STEPS_WITHOUT_REDEALING = 2000, 5
"""Where cards must stay in their hands there is often no answer, so the search gives up soon."""
_MAX_SLOTS_VISITED = 5 * 10**8
_ODDS_OF_A_STEP_BACK, _ODDS_OF_ANY_PARTNER = 8, 2
_new_counts = local_record(np.dtype([("of", "i1", (BOARD_BITS,))]))


class HiddenCards(NamedTuple):
    """These arrays describe one hand. They are allocated large, and then cut to size."""

    slots: Array
    discards: Array
    undrawn: Array
    """For each rebuilt stock (latest first) and card, this counts the copies not drawn."""


@kernel
def _is_misdrawn(hidden: HiddenCards, slot: Record) -> bool:
    return slot.stock != ABSENT and hidden.undrawn[slot.stock, slot.card] < 0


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
def _replace_card(hidden: HiddenCards, slot: Record, card: int) -> int:
    """Give a slot another card, and return the change in the number of conflicts."""
    change = 0
    if slot.stock != ABSENT:
        change -= _is_misdrawn(hidden, slot)
        hidden.undrawn[slot.stock, slot.card] += 1
        hidden.undrawn[slot.stock, card] -= 1
        change += hidden.undrawn[slot.stock, card] < 0
    slot.card = card
    return change


@routine
def _exchange(hidden: HiddenCards, one: Record, other: Record) -> int:
    """Swap two slots' cards, and return the change in the number of misdrawn cards."""
    card, revealed_at = one.card, one.revealed_at
    one.revealed_at, other.revealed_at = other.revealed_at, revealed_at
    return _replace_card(hidden, one, other.card) + _replace_card(hidden, other, card)


@kernel
def _may_exchange(one: Record, other: Record, may_redeal: bool) -> bool:
    """Return whether a seat could have drawn these in the other order, or neither was ever seen."""
    if one.seat != other.seat:
        return may_redeal and one.revealed_at == NEVER and other.revealed_at == NEVER
    is_in_time = one.drawn_at < other.revealed_at and other.drawn_at < one.revealed_at
    return is_in_time and one.seat != ABSENT and one.drawn_at != other.drawn_at


@routine
def _conflicted_slot(hidden: HiddenCards, seen: Array, rng: Record) -> int:
    """Pick a random slot that is misdrawn, or is part of a hand that goes out."""
    chosen = count = 0
    for index in range(len(hidden.slots)):
        if _is_misdrawn(hidden, hidden.slots[index]):
            count += 1
            chosen = chosen if random_below(rng, count) else index
    at = ABSENT
    for index in range(len(hidden.discards)):
        if hidden.discards[index].goes_out:
            count += 1
            at = at if random_below(rng, count) else hidden.discards[index].at
    count = 0
    for index in range(0 if at == ABSENT else len(hidden.slots)):
        if _is_held(hidden.slots[index], seen[at % len(seen)].seat, at):
            count += 1
            chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def _slot_wanted(hidden: HiddenCards, stock: int, rng: Record) -> int:
    """Pick a random slot with a card that this stock had and nobody drew from it, or ABSENT."""
    chosen, count = ABSENT, 0
    for index in range(len(hidden.slots)):
        slot = hidden.slots[index]
        if slot.stock != stock and hidden.undrawn[stock, slot.card] > 0:
            count += 1
            chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def _partner_for(hidden: HiddenCards, first: int, stock: int, may_redeal: bool, rng: Record) -> int:
    """Pick a slot to exchange with `first`, from `stock` unless that is ABSENT; or else `first`. It
    is usually one of those that leave the fewest cards misdrawn."""
    one, chosen, count, min_change = hidden.slots[first], first, 0, NEVER
    is_greedy = random_below(rng, _ODDS_OF_ANY_PARTNER) > 0
    for index in range(len(hidden.slots)):
        other = hidden.slots[index]
        if _may_exchange(one, other, may_redeal) and (stock == ABSENT or other.stock == stock):
            change = _exchange(hidden, one, other) * is_greedy
            _exchange(hidden, one, other)
            if change <= min_change:
                count, min_change = count * (change == min_change) + 1, change
                chosen = chosen if random_below(rng, count) else index
    return chosen


@routine
def repair(world: Record, seen: Array, hidden: HiddenCards, may_redeal: bool, rng: Record) -> bool:
    """Return whether all conflicts were removed. Unless `may_redeal`, each hand keeps its cards."""
    slots, discards, conflicts = hidden.slots, hidden.discards, 0
    for index in range(len(hidden.undrawn)):
        for card in range(BOARD_BITS):
            conflicts -= min(hidden.undrawn[index, card], 0)
    for index in range(len(discards)):
        discards[index].goes_out = _goes_out(world, seen, slots, discards[index].at)
        conflicts += discards[index].goes_out
    steps = len(slots) * (_STEPS_PER_SLOT if may_redeal else _STEPS_WITHOUT_REDEALING)
    for _ in range(min(steps, _MAX_SLOTS_VISITED // (len(slots) + 1))):
        if not conflicts:
            break
        first, stock = _conflicted_slot(hidden, seen, rng), ABSENT
        if _is_misdrawn(hidden, slots[first]) and random_below(rng, 2):
            wanted = _slot_wanted(hidden, int(slots[first].stock), rng)
            if wanted != ABSENT:
                first, stock = wanted, slots[first].stock
        one, other = slots[first], slots[_partner_for(hidden, first, stock, may_redeal, rng)]
        change = _exchange(hidden, one, other)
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
            conflicts += change
            for index in range(len(discards)):
                discards[index].goes_out = discards[index].would_go_out
        else:
            _exchange(hidden, one, other)
    return conflicts == 0
