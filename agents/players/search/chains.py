"""Markov chains weigh hidden cards by how likely they make the moves that were seen.

Each hidden card lies in a slot: a place in the deal, a draw from the stock, or a place in the stock
now. Before any move is taken into account, all orders of the cards are equally likely. A chain
proposes to swap two slots' cards, and accepts by the Metropolis rule. So a chain that starts at the
real cards stays exactly in the posterior however slowly it mixes, and any other approaches it.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rummy_env import Views
from rummy_env.cards import BOARD_BITS, bit, holds
from rummy_env.jit import Array, Hook, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record
from rummy_env.lowlevel import (
    RNG,
    Pasts,
    States,
    blank_records,
    copied_records,
    fill_locations,
    look_alike,
    masks_of,
    new_locations,
    random_below,
    random_word,
    shuffle,
)

Likelihood = Callable[[Views, Array], Array]
"""It returns the probability that each view's seat makes a given legal move."""

_IMPOSSIBLE = -1e4
"""No chain enters a state with this log probability, but one that starts there can leave."""
_STOCK = _NO_SLOT = -1
_SHUFFLES, _RECALLS = 4, 3
_MAX_MEMO_BITS = 20

_SLOT = np.dtype(
    [
        ("since", "i8"),  # the first row in which the seat holds it
        ("rebuilds", "i2"),  # Cards of different stocks never change places.
        ("seat", "i1"),
        ("card", "i1"),  # in the past's own states
    ],
    align=True,
)
_SHOWN = np.dtype([("row", "i8"), ("seat", "i1"), ("card", "i1")], align=True)
"""A seat's move in this row showed a card that was hidden."""
_PAST = np.dtype(
    [
        ("first", "i8"),
        ("last", "i8"),
        ("seats", "i8"),  # a bit for each seat whose cards may change
        ("never_held", "i8"),
        ("slots_at", "i8"),
        ("held", "i8"),  # The seats' slots come first, in the order of time.
        ("slots", "i8"),
        ("shown_at", "i8"),
        ("shown", "i8"),
    ],
    align=True,
)
_CHAIN = np.dtype(
    [
        ("rng", RNG),
        ("past", "i8"),
        ("proposed", "i8"),  # It is negative during the burn-in.
        # The rest is about the swap that is being tried.
        ("one", "i8"),
        ("other", "i8"),
        ("row", "i8"),
        ("key", "u8"),
        ("slack", "f8"),  # The swap is rejected once this falls below zero.
        ("is_trying", "?"),
    ],
    align=True,
)


class _Deals(NamedTuple):
    pasts: Array
    slots: Array
    shown: Array
    chains: Array
    cards: Array
    """Each chain has a card for each slot."""


class _Work(NamedTuple):
    states: Array
    scores: Array
    """Each chain has the log probability of each move: as accepted, and with the swap."""
    card_keys: Array
    memo_keys: Array
    """A key stands for a row and its mover's hand."""
    memo_scores: Array
    trials: Array
    """Row i has the state that the i-th waiting chain asks about, and the move's probability."""
    answers: Array
    samples: Array


@kernel
def _replace_bit(state: Record, seat: int, old: int, new: int) -> None:
    state.hands[seat] ^= bit(old) ^ bit(new)


@kernel
def _replace_count(state: Record, seat: int, old: int, new: int) -> None:
    state.hands[seat].of[old] -= 1
    state.hands[seat].of[new] += 1


_REPLACE = Hook()
_change_card = _REPLACE.call


@kernel
def _add_slot(past: Record, slots: Array, seat: int, card: int, since: int, rebuilds: int) -> None:
    if len(slots):
        slot = slots[past.slots_at + past.slots]
        slot.seat, slot.card, slot.since, slot.rebuilds = seat, card, since, rebuilds
    past.slots += 1


@kernel
def _add_shown(past: Record, shown: Array, seat: int, card: int, row: int) -> None:
    if len(shown):
        entry = shown[past.shown_at + past.shown]
        entry.seat, entry.card, entry.row = seat, card, row
    past.shown += 1


@entry_point("hidden cards")
def _list_slots(states: Array, pasts: Array, slots: Array, shown: Array) -> None:
    """List each past's slots and shown cards. If given no room for them, it only counts them."""
    before, after = new_locations(), new_locations()
    for index in range(len(pasts)):
        past = pasts[index]
        past.slots = past.shown = 0
        for row in range(past.first, past.last + 1):
            copy_record(before, after)
            fill_locations(states[row], after)
            is_first, public = row == past.first, states[row].public
            had_stock = not is_first and states[row - 1].public.play.stock_size > 0
            for seat in range(public.rules.players):
                # A seat that draws out of turn does so first, and may take the old stock's last.
                is_early = seat != public.play.to_move and had_stock
                rebuilds = 0 if is_first else before.rebuilds if is_early else after.rebuilds
                for card in range(BOARD_BITS * holds(past.seats, seat)):
                    change = after.hidden[seat, card] - before.hidden[seat, card] * (not is_first)
                    for _ in range(change):
                        _add_slot(past, slots, seat, card, row, rebuilds)
                    for _ in range(-change):
                        _add_shown(past, shown, seat, card, row - 1)
        past.held, past.never_held, present = past.slots, after.never_held, states[past.last]
        for height in range(0 if after.is_stock_known else present.public.play.stock_size):
            _add_slot(past, slots, _STOCK, present.stock[height], past.last, after.rebuilds)


@routine
def _can_show(past: Record, slots: Array, shown: Array, cards: Array, seat: int, card: int) -> bool:
    """Return whether a seat has each copy of a card by the time that it shows it."""
    needed = 0
    for index in range(past.shown_at, past.shown_at + past.shown):
        if shown[index].card == card and shown[index].seat == seat:
            needed, copies = needed + 1, 0
            for number in range(past.held):
                slot = slots[past.slots_at + number]
                if cards[number] == card and slot.seat == seat:
                    copies += slot.since <= shown[index].row
            if copies < needed:
                return False
    return True


@kernel
def _swap(cards: Array, one: int, other: int) -> None:
    cards[one], cards[other] = cards[other], cards[one]


@routine
def _try_swap(past: Record, slots: Array, shown: Array, cards: Array, one: int, other: int) -> bool:
    """Swap two slots' cards, unless they are alike or no deal could give that."""
    first, second = slots[past.slots_at + one], slots[past.slots_at + other]
    if cards[one] == cards[other] or first.rebuilds != second.rebuilds:
        return False
    if (bit(cards[one]) | bit(cards[other])) & past.never_held:
        return False
    _swap(cards, one, other)
    is_possible = _can_show(past, slots, shown, cards, int(first.seat), int(cards[other]))
    if is_possible and _can_show(past, slots, shown, cards, int(second.seat), int(cards[one])):
        return True
    _swap(cards, one, other)
    return False


@entry_point("hidden cards")
def _scatter(deals: _Deals, earlier: Array, sizes: Array) -> None:
    """Shuffle each chain's cards, and then put back as many as fit of those that it had earlier."""
    slots, shown = deals.slots, deals.shown
    for index in range(len(deals.chains)):
        chain, cards = deals.chains[index], deals.cards[index]
        past, size = deals.pasts[chain.past], sizes[chain.past]
        for step in range(_SHUFFLES * past.held):
            other = random_below(chain.rng, past.slots)
            _try_swap(past, slots, shown, cards, step % past.held, other)
        # A card that was shown since is often one that was drawn since, which a shuffle seldom
        # gives. So in every other chain, such a card makes way by moving to a newer draw.
        newest = past.held if index % 2 else size
        for step in range(_RECALLS * size):
            one, wanted = step % size, earlier[index, step % size]
            for other in range(past.slots):
                is_spare = other >= size or cards[other] != earlier[index, other]
                if is_spare and cards[other] == wanted != cards[one]:
                    draw = size
                    while not _try_swap(past, slots, shown, cards, one, other) and draw < newest:
                        _try_swap(past, slots, shown, cards, one, draw)
                        draw += 1
                        if cards[one] == wanted:
                            break


@kernel
def _holds_slot(deals: _Deals, past: Record, number: int, seat: int, row: int) -> bool:
    slot = deals.slots[past.slots_at + number]
    return slot.seat == seat and slot.since <= row


@kernel
def _is_affected(deals: _Deals, work: _Work, chain: Record, row: int) -> bool:
    """Return whether the swap changes the hand of a row's mover. At the start, all are new."""
    past, seat = deals.pasts[chain.past], work.states[row].public.play.to_move
    if chain.one == _NO_SLOT:
        return holds(past.seats, seat) != 0
    has_one = _holds_slot(deals, past, chain.one, seat, row)
    return has_one != _holds_slot(deals, past, chain.other, seat, row)


@kernel
def _fill_state(deals: _Deals, work: _Work, index: int, row: int, state: Record) -> None:
    """Copy a row's state, with a chain's cards in the hands."""
    past = deals.pasts[deals.chains[index].past]
    copy_record(state, work.states[row])
    for number in range(past.held):
        slot = deals.slots[past.slots_at + number]
        if slot.since <= row:
            _change_card(state, slot.seat, slot.card, deals.cards[index, number])


@kernel
def _key_of(deals: _Deals, work: _Work, index: int) -> np.uint64:
    chain = deals.chains[index]
    past, seat = deals.pasts[chain.past], work.states[chain.row].public.play.to_move
    key = work.card_keys[BOARD_BITS] * np.uint64(chain.row + 1)
    for number in range(past.held):
        if _holds_slot(deals, past, number, seat, chain.row):
            key += work.card_keys[deals.cards[index, number]]
    return key


@kernel
def _memo_place(work: _Work, key: np.uint64) -> int:
    return int(np.int64(key >> np.uint64(32))) & len(work.memo_keys) - 1


@kernel
def _add_score(deals: _Deals, work: _Work, index: int, score: float) -> None:
    chain = deals.chains[index]
    work.scores[index, 1, chain.row - deals.pasts[chain.past].first] = score
    chain.slack += score
    chain.row -= 1


@kernel
def _needs_answer(deals: _Deals, work: _Work, index: int) -> bool:
    """Score the moves that the swap affects, newest first, until one is not in the memo.

    No score is above zero, so the first that uses up the slack settles the matter.
    """
    chain = deals.chains[index]
    past = deals.pasts[chain.past]
    while chain.row >= past.first and chain.slack >= 0:
        if not _is_affected(deals, work, chain, chain.row):
            chain.row -= 1
            continue
        chain.key = _key_of(deals, work, index)
        if work.memo_keys[_memo_place(work, chain.key)] != chain.key:
            return True
        _add_score(deals, work, index, work.memo_scores[_memo_place(work, chain.key)])
    if chain.slack < 0:
        _swap(deals.cards[index], chain.one, chain.other)
    for row in range(past.first, past.last if chain.slack >= 0 else 0):
        if _is_affected(deals, work, chain, row):
            work.scores[index, 0, row - past.first] = work.scores[index, 1, row - past.first]
    return False


@kernel
def _propose(deals: _Deals, work: _Work, index: int) -> bool:
    chain = deals.chains[index]
    past, cards = deals.pasts[chain.past], deals.cards[index]
    chain.one, chain.other = random_below(chain.rng, past.held), random_below(chain.rng, past.slots)
    if not (past.held and _try_swap(past, deals.slots, deals.shown, cards, chain.one, chain.other)):
        return False
    chain.row = past.last - 1
    chain.slack = -math.log((np.int64(random_word(chain.rng) >> np.uint64(11)) + 1) / 2.0**53)
    for row in range(past.first, past.last):
        if _is_affected(deals, work, chain, row):
            chain.slack -= work.scores[index, 0, row - past.first]
    return True


@kernel
def _sample(deals: _Deals, work: _Work, index: int, number: int) -> None:
    chain = deals.chains[index]
    past, world = deals.pasts[chain.past], work.samples[chain.past, number]
    state = world[index % len(world)]
    _fill_state(deals, work, index, past.last, state)
    for height in range(past.slots - past.held):
        state.stock[height] = deals.cards[index, past.held + height]
    shuffle(chain.rng, state.stock, past.slots - past.held)
    state.play_rng.counter = random_word(chain.rng)


@entry_point("hidden cards")
def _run(deals: _Deals, work: _Work, waiting: Array, spacing: int) -> int:
    """Give the waiting chains their answers, and run each until it has another question or all its
    samples. List those that ask, and return their number."""
    count = 0
    for place in range(len(waiting)):
        index = waiting[place]
        chain = deals.chains[index]
        if chain.key:
            score = min(math.log(work.answers[place]), 0.0) if work.answers[place] else _IMPOSSIBLE
            work.memo_keys[_memo_place(work, chain.key)] = chain.key
            work.memo_scores[_memo_place(work, chain.key)] = score
            _add_score(deals, work, index, score)
        while True:
            if chain.is_trying and _needs_answer(deals, work, index):
                _fill_state(deals, work, index, chain.row, work.trials[count])
                waiting[count] = index
                count += 1
                break
            if chain.proposed > 0 and chain.proposed % spacing == 0:
                _sample(deals, work, index, chain.proposed // spacing - 1)
            if chain.proposed == spacing * work.samples.shape[1]:
                break
            chain.proposed += 1
            chain.is_trying = _propose(deals, work, index)
    return count


class Chains:
    """Each past gets `count` chains, which start at its own cards.

    Args:
        seats: For each past, this has a bit for each seat whose hidden cards may change.
    """

    def __init__(self, pasts: Pasts, seats: Array, count: int, rng: np.random.Generator) -> None:
        self._pasts, self._count, self._rng = pasts, count, rng
        states, spans = pasts.states.records, blank_records(_PAST, len(seats))
        is_counted = states.dtype["hands"].base.names
        _REPLACE.register(states.dtype, _replace_count if is_counted else _replace_bit)
        spans["first"], spans["last"], spans["seats"] = pasts.firsts, pasts.lasts, seats
        _list_slots(states, spans, blank_records(_SLOT, 0), blank_records(_SHOWN, 0))
        for name in ("slots", "shown"):
            spans[f"{name}_at"] = np.cumsum(spans[name]) - spans[name]
        slots = blank_records(_SLOT, spans["slots"].sum() + 1)
        shown = blank_records(_SHOWN, spans["shown"].sum())
        _list_slots(states, spans, slots, shown)
        chains = blank_records(_CHAIN, len(seats) * count)
        chains["past"] = np.arange(len(seats)).repeat(count)
        chains["rng"]["counter"] = rng.integers(2**64, size=len(chains), dtype=np.uint64)
        numbers = spans["slots_at"][:, None] + np.arange(spans["slots"].max())
        cards = slots["card"].take(numbers, mode="clip").repeat(count, axis=0)
        self._deals = _Deals(spans, slots, shown, chains, cards)
        self.least_probabilities = np.ones(len(chains))
        """Each chain's cards give its least probable move this, as of the last `worlds`."""

    def cards(self, past: int) -> Array:
        """Return the cards that were dealt and drawn in each of a past's chains."""
        chains = slice(past * self._count, (past + 1) * self._count)
        return self._deals.cards[chains, : self._deals.pasts["held"][past]].copy()

    def scatter(self, earlier: Sequence[Array | None]) -> None:
        """Start each chain at random cards, or close to the `cards` of earlier in the same hand."""
        cards, sizes = np.zeros_like(self._deals.cards), np.zeros(len(earlier), np.int64)
        for past, own in enumerate(earlier):
            if own is not None and own.shape[1] <= self._deals.pasts["held"][past]:
                sizes[past] = own.shape[1]
                cards[past * self._count : (past + 1) * self._count, : sizes[past]] = own
        _scatter(self._deals, cards, sizes)

    def worlds(
        self, likelihood: Likelihood, samples: int, spacing: int, burn_in: Array | int = 0
    ) -> States:
        """Return present states, with their stocks shuffled, by past, by sample and by chain.

        A chain makes its past's `burn_in` proposals, and then `spacing` before each sample.
        """
        pasts, deals = self._pasts, self._deals
        states, chains = pasts.states.records, deals.chains
        chains["proposed"] = -np.broadcast_to(burn_in, len(deals.pasts))[chains["past"]]
        chains["one"], chains["slack"], chains["key"] = _NO_SLOT, np.inf, 0
        chains["row"], chains["is_trying"] = pasts.lasts[chains["past"]] - 1, True
        memo_size = 1 << min(_MAX_MEMO_BITS, (len(chains) * samples * spacing).bit_length() + 2)
        worlds = blank_records(states.dtype, len(chains) * samples)
        work = _Work(
            states,
            np.zeros((len(chains), 2, (pasts.lasts - pasts.firsts).max())),
            self._rng.integers(2**64, size=BOARD_BITS + 1, dtype=np.uint64),
            np.zeros(memo_size, np.uint64),
            np.zeros(memo_size),
            blank_records(states.dtype, len(chains)),
            np.zeros(len(chains)),
            worlds.reshape(-1, samples, self._count),
        )
        waiting, setup = np.arange(len(chains)), pasts.states.setup
        trials, rows = States(setup, work.trials), chains["row"]
        while asking := _run(deals, work, waiting, spacing):
            waiting = waiting[:asking]
            work.answers[:asking] = self._probabilities(likelihood, trials, rows[waiting])
        self.least_probabilities = np.exp(work.scores[:, 0].min(axis=1, initial=0))
        return States(setup, worlds)

    def _probabilities(self, likelihood: Likelihood, trials: States, rows: Array) -> Array:
        """Return the probability of each row's move, and of what everyone then saw, in the first
        of the trials. The rules may forbid the move, or make something else of it."""
        places, actions = np.arange(len(rows)), self._pasts.actions[rows]
        views = trials.look(places)
        is_possible = masks_of(views)[places, actions] > 0
        trials.advance(places[is_possible], actions[is_possible])
        following = copied_records(self._pasts.states.records, rows + 1)
        is_possible &= look_alike(trials.records[: len(rows)], following)
        has_choice = is_possible & (masks_of(views).sum(axis=1, dtype=np.int16) > 1)
        if has_choice.all():
            return likelihood(views, actions)
        probabilities = is_possible.astype(np.float64)
        if has_choice.any():
            probabilities[has_choice] = likelihood(views[has_choice], actions[has_choice])
        return probabilities
