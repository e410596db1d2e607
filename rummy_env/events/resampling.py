"""A sampled world needs a history: opponents' hidden draws that fit all that one seat saw.

The seat's log is read backwards, a hand at a time. An opponent's hidden cards grow by each card
that it revealed and shrink by one for each draw, until those left are the ones it was dealt.
`hidden_cards.repair` then corrects what that guess got wrong.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD
from rummy_env.engine.records import unset_records
from rummy_env.engine.rng import RNG, random_below, random_word
from rummy_env.events.hidden_cards import DEALT, DISCARD, NEVER, SLOT, HiddenCards, repair
from rummy_env.events.recording import count_total, fill_locations, new_locations, new_row
from rummy_env.events.rows import ABSENT, Kind, Logs
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record, local_record

_LARGEST_PACK = 256
_OWN_STREAM = np.uint64(0x5851F42D4C957F2D)
"""With a stream of its own, a world's history says nothing of its future shuffles."""
_new_rng = local_record(RNG)


class _HandLog(NamedTuple):
    """This spans one hand of the viewer's log, or as much of that hand as is kept."""

    rows: Array
    viewer: int
    first: int
    stop: int


def empty_workspace(events: int) -> HiddenCards:
    """Allocate the workspace for a hand with this many events."""
    slots, discards = unset_records(SLOT, events + _LARGEST_PACK), unset_records(DISCARD, events)
    return HiddenCards(slots, discards, np.empty((events + 1, BOARD_BITS), np.int16))


@routine
def _pop_random(rng: Record, counts: Array) -> int:
    skip = random_below(rng, count_total(counts))
    for card in range(BOARD_BITS):
        skip -= counts[card]
        if skip < 0:
            counts[card] -= 1
            return card
    return NO_CARD


@kernel
def _score_of(log: _HandLog, players: int, seat: int) -> int:
    """Return the index of a seat's SCORE row. Those are the last rows of a hand that has ended."""
    return (log.stop - players + seat % players) % len(log.rows)


@routine
def _sample_ending(log: _HandLog, players: int, rng: Record, ending: Record, stock: Array) -> None:
    """Deal the cards that stayed hidden in an earlier hand. Those left over are its `stock`."""
    end = log.rows[(log.stop - players - 1) % len(log.rows)]
    ending.rebuilds = end.rebuilds
    for card in range(BOARD_BITS):
        ending.recycled[card] = end.cards[card]
        stock[card] = log.rows[_score_of(log, players, log.viewer + 1)].cards[card]
    for seat in range(players):
        score = log.rows[_score_of(log, players, seat)]
        for card in range(BOARD_BITS):
            ending.hidden[seat, card] = score.cards[card] * (seat == log.viewer)
        for _ in range(0 if seat == log.viewer else score.still_hidden):
            ending.hidden[seat, _pop_random(rng, stock)] += 1


@routine
def _add_slots(slots: Array, count: int, seat: int, cards: Array, revealed_at: int) -> int:
    """Add a slot for each of the cards, and return the new count."""
    for card in range(BOARD_BITS):
        for _ in range(cards[card]):
            slot = slots[count]
            slot.seat, slot.card, slot.stock = seat, card, ABSENT
            slot.drawn_at, slot.revealed_at = DEALT, revealed_at
            count += 1
    return count


@routine
def _count_undrawn(log: _HandLog, ending: Record, undrawn: Array) -> int:
    """Count what each rebuilt stock had, less the viewer's own draws. Return how many stocks."""
    stocks = min(ending.rebuilds, len(undrawn))
    for stock in range(stocks):
        for card in range(BOARD_BITS):
            undrawn[stock, card] = ending.recycled[card] * (stock == 0)
    for number in range(log.first, log.stop if stocks else 0):
        row = log.rows[number % len(log.rows)]
        for card in range(BOARD_BITS if row.is_private and row.rebuilds else 0):
            stock = ending.rebuilds - row.rebuilds
            undrawn[stock, card] = max(undrawn[stock, card], row.cards[card])
    for number in range(log.first, log.stop if stocks else 0):
        row = log.rows[number % len(log.rows)]
        if row.is_private and row.rebuilds and row.seat == log.viewer:
            undrawn[ending.rebuilds - row.rebuilds, row.card] -= 1
    return stocks


@routine
def _guess_draw(slots: Array, undrawn: Array, seat: int, stock: int, at: int, rng: Record) -> None:
    """Choose which of a seat's cards it drew: if possible, one that the stock had left."""
    chosen, count, best = ABSENT, 0, False
    for index in range(len(slots)):
        slot = slots[index]
        if slot.seat == seat and slot.drawn_at == DEALT:
            fits = stock == ABSENT or undrawn[stock, slot.card] > 0
            if fits >= best:
                count, best = count * (fits == best) + 1, fits
                chosen = chosen if random_below(rng, count) else index
    if chosen != ABSENT:
        slots[chosen].drawn_at, slots[chosen].stock = at, stock
        if stock != ABSENT:
            undrawn[stock, slots[chosen].card] -= 1


@routine
def _guess_draws(
    log: _HandLog, players: int, ending: Record, stock: Array, rng: Record, out: HiddenCards
) -> HiddenCards:
    """Make a first guess at each draw. The stock's cards get the first slots."""
    slots, undrawn, discards = out.slots, out.undrawn, 0
    stocks, count = _count_undrawn(log, ending, undrawn), _add_slots(slots, 0, ABSENT, stock, NEVER)
    for index in range(count if stocks else 0):
        slots[index].stock = 0
        undrawn[0, slots[index].card] -= 1
    for seat in range(players):
        if seat != log.viewer:
            count = _add_slots(slots, count, seat, ending.hidden[seat], NEVER)
    for number in range(log.stop - 1, log.first - 1, -1):
        row, revealed = log.rows[number % len(log.rows)], new_row().cards
        if row.seat == log.viewer:
            continue
        if row.is_private:
            source = ending.rebuilds - row.rebuilds if row.rebuilds else ABSENT
            _guess_draw(slots[:count], undrawn, int(row.seat), source, number, rng)
        elif row.kind == Kind.MOVE or row.kind == Kind.SHOW:
            for card in range(BOARD_BITS):
                is_discard = row.was_hidden and card == row.card
                revealed[card] = is_discard if row.round else row.cards[card]
            count = _add_slots(slots, count, int(row.seat), revealed, number)
            out.discards[discards].at = number
            discards += row.round > 0
    return HiddenCards(slots[:count], out.discards[:discards], undrawn[:stocks])


@routine
def _write_logs(log: _HandLog, slots: Array, logs: Array) -> None:
    """Write every seat's events of the hand."""
    players, unplaced, left = len(logs), new_row(), new_locations().hidden
    dealt, has_ended = ABSENT, False
    for number in range(log.first, log.stop):
        place = number % len(log.rows)
        row = log.rows[place]
        has_ended |= row.kind == Kind.END
        for seat in range(players):
            own = logs[seat, place]
            copy_record(own, row)
            if seat != log.viewer and row.is_private:
                own.card = NO_CARD
            elif seat != log.viewer and row.kind == Kind.DEALT:
                own.seat, dealt = seat, place
                for card in range(BOARD_BITS):
                    own.cards[card] = 0
    for seat in range(players):
        for card in range(BOARD_BITS):
            left[seat, card] = 0
    for index in range(len(slots)):
        slot = slots[index]
        if slot.seat != ABSENT:
            left[slot.seat, slot.card] += slot.revealed_at == NEVER
            if slot.drawn_at != DEALT:
                logs[slot.seat, slot.drawn_at % len(log.rows)].card = slot.card
            elif dealt != ABSENT:
                logs[slot.seat, dealt].cards[slot.card] += 1
    if not has_ended:
        return
    copy_record(unplaced, log.rows[_score_of(log, players, log.viewer + 1)])
    for card in range(BOARD_BITS):
        left[log.viewer, card] = log.rows[_score_of(log, players, log.viewer)].cards[card]
        unplaced.cards[card] += left[log.viewer, card]
    for seat in range(players):
        for scorer in range(players):
            cards = logs[seat, _score_of(log, players, scorer)].cards
            for card in range(BOARD_BITS):
                held = left[seat, card]
                cards[card] = held if seat == scorer else unplaced.cards[card] - held


@routine
def _move_cards(world: Record, slots: Array, before: Array, gains: Array, rng: Record) -> None:
    """Make the world agree with the slots. The stock keeps its order as far as it can."""
    stock, size = new_row().cards, world.public.play.stock_size
    for card in range(BOARD_BITS):
        stock[card] = 0
    for index in range(len(slots)):
        slot = slots[index]
        if slot.seat == ABSENT:
            stock[slot.card] += 1
        elif slot.revealed_at == NEVER:
            gains[slot.seat, slot.card] += 1
    for seat in range(len(gains)):
        for card in range(BOARD_BITS):
            gains[seat, card] -= before[seat, card]
    for height in range(size):
        if stock[world.stock[height]]:
            stock[world.stock[height]] -= 1
        else:
            world.stock[height] = NO_CARD
    for height in range(size):
        if world.stock[height] == NO_CARD:
            world.stock[height] = _pop_random(rng, stock)


@routine
def _resample_latest(
    world: Record,
    log: _HandLog,
    may_redeal: bool,
    rng: Record,
    workspace: HiddenCards,
    logs: Array,
    gains: Array,
) -> None:
    ending, stock = new_locations(), new_row().cards
    fill_locations(world, ending)
    for card in range(BOARD_BITS):
        stock[card] = ending.hidden[log.viewer, card] = 0
    for height in range(world.public.play.stock_size):
        stock[world.stock[height]] += 1
    hidden = _guess_draws(log, len(logs), ending, stock, rng, workspace)
    if not repair(world, log.rows, hidden, may_redeal, rng) and may_redeal:
        # A past with conflicts is better than one that changes the world's cards in vain.
        hidden = _guess_draws(log, len(logs), ending, stock, rng, workspace)
    _move_cards(world, hidden.slots, ending.hidden, gains, rng)
    _write_logs(log, hidden.slots, logs)


@routine
def _resample_earlier(
    world: Record, log: _HandLog, rng: Record, workspace: HiddenCards, logs: Array
) -> None:
    players, ending, stock = len(logs), new_locations(), new_row().cards
    if log.stop - log.first <= players:  # Only some of its scores are kept.
        _write_logs(log, workspace.slots[:0], logs)
        return
    _sample_ending(log, players, rng, ending, stock)
    hidden = _guess_draws(log, players, ending, stock, rng, workspace)
    repair(world, log.rows, hidden, True, rng)
    _write_logs(log, hidden.slots, logs)


@kernel
def _last_hand(rows: Array, viewer: int, oldest: int, stop: int) -> _HandLog:
    first = stop - 1
    while first > oldest and rows[first % len(rows)].kind != Kind.DEAL:
        first -= 1
    return _HandLog(rows, viewer, first, stop)


@entry_point("events")
def resample_logs(
    worlds: Array,
    numbers: Array,
    seen: Logs,
    seats: Array,
    may_redeal: bool,
    attempt: int,
    workspace: HiddenCards,
    logs: Logs,
    gains: Array,
) -> None:
    """Write the logs of the worlds with these numbers. `seen` has each view's log, and the views
    have equal numbers of worlds.

    With `may_redeal`, it exchanges hidden cards of a world that no history leads to. It changes the
    stock itself, and writes the change to each hand into `gains`, which must come in cleared.
    """
    rng = _new_rng()
    for number in numbers:
        world, view = worlds[number], number // (len(worlds) // len(seats))
        rng.counter = (world.play_rng.counter ^ _OWN_STREAM) + np.uint64(attempt)
        rng.counter = random_word(rng)
        rows, out = seen.rows[view], logs.rows[number]
        count = logs.counts[number] = seen.counts[view]
        oldest = max(count - len(rows), 0)
        log = _last_hand(rows, seats[view], oldest, count)
        _resample_latest(world, log, may_redeal, rng, workspace, out, gains[number])
        while log.first > oldest:
            log = _last_hand(rows, seats[view], oldest, log.first)
            _resample_earlier(world, log, rng, workspace, out)
