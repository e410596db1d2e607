"""These functions put sampled hands into the states of a game."""

import numpy as np

from agents.players.belief.sampling import Deal, Odds, sample_hands
from agents.players.belief.unseen import Unseen
from rummy_env.cards import BOARD_BITS
from rummy_env.jit import Array, entry_point
from rummy_env.lowlevel import as_bytes, drivers, fill_locations, hooks, new_locations

_MAX_TRIES = 50


def deal_worlds(unseen: Unseen, odds: Odds, view_records: Array, states: Array) -> None:
    """Complete states that come in with only their generators set, equally many for each view.
    `view_records` has each state's view."""
    views = np.arange(len(states)) // (len(states) // len(unseen.seats))
    deal_rngs, rngs = states["deal_rng"].copy(), states["play_rng"].copy()
    as_bytes(states).reshape(len(unseen.seats), -1)[:] = as_bytes(unseen.world.records)[:, None]
    rows = np.arange(len(states))
    for _ in range(_MAX_TRIES):
        rngs[rows] = _deal(unseen, odds, states, rows, views[rows], rngs[rows])
        rows = rows[unseen.must_go_out[views[rows]]]
        if len(rows):
            rows = rows[: _keep_those_out(states, rows)]
        if not len(rows):
            break
    states["deal_rng"], states["play_rng"] = deal_rngs, rngs
    for row in rows:  # The belief is sure of hands that the rules forbid.
        drivers.determinize(view_records[row : row + 1], states[row : row + 1])


def _deal(
    unseen: Unseen, odds: Odds, states: Array, rows: Array, views: Array, rngs: Array
) -> Array:
    """Deal the hands and the stocks of some states, and return their generators."""
    hands = np.zeros((len(rows), unseen.seats.shape[1], BOARD_BITS), np.int8)
    stocks, held = np.zeros((len(rows), states["stock"].shape[1]), np.int8), states["hands"]
    facts = (unseen.known, unseen.pools, unseen.shares, unseen.stock_only)
    sample_hands(Deal(*facts, views, rngs, hands, stocks), odds)
    if held.dtype.names:
        held["of"][rows[:, None], unseen.seats[views]] = hands
    else:
        boards = np.packbits(hands, axis=2, bitorder="little").view("<i8")[..., 0]
        held[rows[:, None], unseen.seats[views]] = boards
    is_shuffled = ~unseen.is_stock_known[views]
    states["stock"][rows[is_shuffled]] = stocks[is_shuffled]
    return rngs


@entry_point("sampled worlds")
def _keep_those_out(states: Array, rows: Array) -> int:
    """Gather at the front, and count, the rows where a rival would have gone out by itself."""
    locations, count = new_locations(), 0
    for row in rows:
        state, is_out = states[row], False
        fill_locations(state, locations)
        for seat in range(state.public.rules.players):
            if seat != state.public.play.to_move and state.public.play.discarded[seat]:
                is_out |= hooks.goes_out(state, int(locations.round), locations.held[seat])
        rows[count] = row
        count += is_out
    return count
