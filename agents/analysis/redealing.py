"""These functions deal hidden cards again, exactly as likely as they are given the play so far.

The stock is simply shuffled. A network's hand is harder, since each of its moves says something
about its cards. A Markov chain starts at the real deal, and proposes to swap two cards of it. It
accepts if the other seats would have seen the same, and the network would have made the same moves.
The real deal is itself a sample of that distribution, so every state of the chain is one too,
however slowly the chain mixes.
"""

from typing import NamedTuple

import numpy as np

from agents.analysis.episodes import Replayed
from rummy_env import Agent, Views
from rummy_env.cards import BOARD_BITS, bit, holds
from rummy_env.jit import Array, Hook, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record
from rummy_env.lowlevel import (
    RNG,
    States,
    blank_records,
    copied_records,
    fill_locations,
    fill_view,
    hooks,
    new_episodes,
    new_locations,
    random_below,
    shuffle,
    spec_of,
)

_MAX_DEALT = 256
_ASKS, _REJECTED, _ACCEPTED = range(3)

_CHAIN = np.dtype(
    [
        ("rng", RNG),
        # These are rows of the replay.
        ("first", "i8"),
        ("last", "i8"),
        ("row", "i8"),
        ("digests", "i8"),  # where its own begin
        ("judges", "i8"),  # a bit for each seat that the network plays
        ("never_held", "i8"),
        ("proposed", "i8"),
        # A slot is a hidden card that was dealt to the network, or then a card of the stock.
        ("dealt", "i8"),
        ("drawn", "i8"),
        ("one", "i8"),
        ("other", "i8"),
        ("cards", "i1", (_MAX_DEALT,)),
        ("owners", "i1", (_MAX_DEALT,)),
        ("is_trying", "?"),
    ],
    align=True,
)


class _Work(NamedTuple):
    """The chains work in these arrays."""

    chains: Array
    deals: Array
    """Each chain has the hand's first state, with the swaps that it has accepted or is trying."""
    trials: Array
    """It replays the hand on this state."""
    accepted: Array
    """This is the state at the decision, after the last swap that it accepted."""
    samples: Array
    digests: Array
    """The first row has digests of the network's views in the trial, and the second those that the
    network is known to answer as it did."""
    views: Array
    """Row i has the view that the i-th waiting chain asks about, and so do the next two."""
    words: Array
    masks: Array
    answers: Array
    factors: Array


@kernel
def _replace_bit(state: Record, seat: int, old: int, new: int) -> None:
    state.hands[seat] ^= bit(old) ^ bit(new)


@kernel
def _replace_count(state: Record, seat: int, old: int, new: int) -> None:
    state.hands[seat].of[old] -= 1
    state.hands[seat].of[new] += 1


_REPLACE = Hook()
_replace_held = _REPLACE.call


@entry_point("luck")
def _shuffle_stocks(states: Array) -> None:
    locations = new_locations()
    for index in range(len(states)):
        state = states[index]
        fill_locations(state, locations)
        if not locations.is_stock_known:
            shuffle(state.play_rng, state.stock, state.public.play.stock_size)


def with_new_luck(states: States, rows: Array, rng: np.random.Generator) -> States:
    """Return copies of some states with the same hands, and all the cards to come drawn anew."""
    worlds = states.take(rows)
    for name in ("deal_rng", "play_rng"):
        worlds.records[name] = _generators(rng, len(rows))
    worlds.decks = None
    _shuffle_stocks(worlds.records)
    return worlds


def _generators(rng: np.random.Generator, count: int) -> Array:
    return rng.integers(2**64, size=count, dtype=np.uint64).view(RNG)


@kernel
def _note_dealt_cards(chain: Record, deal: Record) -> None:
    locations = new_locations()
    fill_locations(deal, locations)
    chain.never_held = locations.never_held
    for seat in range(deal.public.rules.players):
        for card in range(BOARD_BITS * holds(chain.judges, seat)):
            for _ in range(locations.hidden[seat, card]):
                chain.cards[chain.dealt], chain.owners[chain.dealt] = card, seat
                chain.dealt += 1


@kernel
def _exchange(chain: Record, deal: Record, slot: int, card: int) -> int:
    """Put a card in a slot, and return the one that was there."""
    if slot < chain.dealt:
        old, chain.cards[slot] = int(chain.cards[slot]), card
        _replace_held(deal, chain.owners[slot], old, card)
        return old
    height = deal.public.play.stock_size - 1 - (slot - chain.dealt)
    old, deal.stock[height] = int(deal.stock[height]), card
    return old


@kernel
def _card_in(chain: Record, deal: Record, slot: int) -> int:
    if slot < chain.dealt:
        return int(chain.cards[slot])
    return int(deal.stock[deal.public.play.stock_size - 1 - (slot - chain.dealt)])


@kernel
def _swap(chain: Record, deal: Record) -> None:
    displaced = _exchange(chain, deal, chain.one, _card_in(chain, deal, chain.other))
    _exchange(chain, deal, chain.other, displaced)


@kernel
def _propose(chain: Record, deal: Record) -> bool:
    """Swap a card that has left the stock with any other, unless no deal could give that."""
    chain.one = random_below(chain.rng, chain.dealt + chain.drawn)
    chain.other = random_below(chain.rng, chain.dealt + deal.public.play.stock_size)
    cards = bit(_card_in(chain, deal, chain.one)) | bit(_card_in(chain, deal, chain.other))
    if min(chain.one, chain.other) < chain.dealt and cards & chain.never_held:
        return False
    _swap(chain, deal)
    return True


@kernel
def _digest(words: Array, factors: Array) -> np.uint64:
    total = np.uint64(0)
    for index in range(len(factors)):
        total += np.uint64(words[index]) * factors[index]
    return total


@kernel
def _seen_by_others(work: _Work, state: Record, judges: int, place: int) -> np.uint64:
    total = np.uint64(0)
    for seat in range(state.public.rules.players):
        if not holds(judges, seat):
            fill_view(state, seat, work.views[place])
            total += _digest(work.words[place], work.factors) * np.uint64(2 * seat + 1)
    return total


@kernel
def _replay(work: _Work, index: int, place: int, real: Array, actions: Array) -> int:
    """Go on with a chain's trial, until it fails, reaches the decision, or needs the network."""
    chain, trial = work.chains[index], work.trials[index]
    while True:
        seen = _seen_by_others(work, real[chain.row], chain.judges, place)
        if _seen_by_others(work, trial, chain.judges, place) != seen:
            return _REJECTED
        if chain.row == chain.last:
            return _ACCEPTED
        if holds(chain.judges, trial.public.play.to_move):
            at = chain.digests + chain.row - chain.first
            fill_view(trial, trial.public.play.to_move, work.views[place])
            work.digests[0, at] = _digest(work.words[place], work.factors)
            if work.digests[0, at] != work.digests[1, at]:
                work.masks[place][:] = 0
                hooks.legal(work.views[place], work.masks[place])
                return _ASKS if work.masks[place, actions[chain.row]] else _REJECTED
        _move(chain, trial, actions)


@routine
def _move(chain: Record, trial: Record, actions: Array) -> None:
    hooks.apply(trial, actions[chain.row])
    chain.row += 1


@kernel
def _end_trial(work: _Work, index: int, is_accepted: bool) -> None:
    chain = work.chains[index]
    chain.is_trying = False
    if is_accepted:
        copy_record(work.accepted[index], work.trials[index])
        for at in range(chain.digests, chain.digests + chain.last - chain.first):
            work.digests[1, at] = work.digests[0, at]
    else:
        _swap(chain, work.deals[index])


@kernel
def _run(work: _Work, index: int, place: int, real: Array, actions: Array, spacing: int) -> bool:
    """Run a chain until it has a question for the network, or has all its samples."""
    chain, deal = work.chains[index], work.deals[index]
    while True:
        if chain.is_trying:
            outcome = _replay(work, index, place, real, actions)
            if outcome == _ASKS:
                return True
            _end_trial(work, index, outcome == _ACCEPTED)
        if chain.proposed and chain.proposed % spacing == 0:
            copy_record(work.samples[index, chain.proposed // spacing - 1], work.accepted[index])
        if chain.proposed == spacing * work.samples.shape[1]:
            return False
        chain.proposed += 1
        if _propose(chain, deal):
            copy_record(work.trials[index], deal)
            chain.is_trying, chain.row = True, chain.first


@entry_point("luck")
def _run_chains(work: _Work, waiting: Array, real: Array, actions: Array, spacing: int) -> int:
    """Give the waiting chains their answers. List those that ask again, and return their number."""
    count = 0
    for place in range(len(waiting)):
        index = waiting[place]
        chain = work.chains[index]
        if not chain.is_trying:
            _note_dealt_cards(chain, work.deals[index])
        elif work.answers[place] == actions[chain.row]:
            _move(chain, work.trials[index], actions)
        else:
            _end_trial(work, index, False)
        if _run(work, index, count, real, actions, spacing):
            waiting[count] = index
            count += 1
    return count


def with_other_hands(
    network: Agent,
    played: Replayed,
    rows: Array,
    judges: Array,
    count: int,
    spacing: int,
    rng: np.random.Generator,
) -> States:
    """Return `count` states for each of the rows in turn, in which the network holds other cards.

    Args:
        network: It must have made all the moves of its seats, from their views alone.
        judges: For each of the rows, this has a bit for each of those seats.
        spacing: A chain makes this many proposals before each sample.
    """
    setup, real = played.states.setup, played.states.records
    dtypes = spec_of(setup).dtypes
    is_counted = dtypes.state["hands"].base.names
    _REPLACE.register(dtypes.state, _replace_count if is_counted else _replace_bit)
    chains, views = _chains(played, rows, judges, rng), blank_records(dtypes.view, len(rows))
    words = views.view(np.uint32).reshape(len(rows), -1)
    work = _Work(
        chains,
        copied_records(real, chains["first"]),
        blank_records(dtypes.state, len(rows)),
        copied_records(real, rows),
        blank_records(dtypes.state, len(rows) * count).reshape(len(rows), count),
        np.zeros((2, (rows - chains["first"]).sum()), np.uint64),
        views,
        words,
        np.empty((len(rows), len(setup.actions)), np.int8),
        np.empty(len(rows), np.int64),
        rng.integers(2**64, size=words.shape[1], dtype=np.uint64),
    )
    waiting, episodes = np.arange(len(rows)), new_episodes(len(rows))
    while asking := _run_chains(work, waiting, real, played.actions, spacing):
        waiting, seats = waiting[:asking], views["seat"][:asking].astype(np.int64)
        asked = Views(setup, views[:asking], work.masks[:asking], seats, episodes[:asking])
        work.answers[:asking] = network.act(asked)
    return States(setup, work.samples.reshape(-1))


def _chains(played: Replayed, rows: Array, judges: Array, rng: np.random.Generator) -> Array:
    chains, firsts = blank_records(_CHAIN, len(rows)), played.hand_starts[rows]
    stocks = played.states.records["public"]["play"]["stock_size"]
    chains["first"], chains["last"], chains["judges"] = firsts, rows, judges
    chains["digests"] = np.cumsum(rows - firsts) - (rows - firsts)
    chains["drawn"] = [
        stocks[a] - stocks[a : b + 1].min() for a, b in zip(firsts, rows, strict=True)
    ]
    chains["rng"] = _generators(rng, len(rows))
    return chains
