"""The rules alone say this much about the cards that a seat has not seen."""

from typing import NamedTuple

import numpy as np

from rummy_env import Views
from rummy_env.cards import BOARD_BITS, CARD_AT
from rummy_env.jit import Array
from rummy_env.lowlevel import States

HELD, FREE = POOLS = (0, 1)
"""An unseen card lies in one of two pools. After the stock was rebuilt, a card that did not go into
it must be HELD by some rival. A FREE card may be in a hand or in the stock."""

CARDS = np.array(CARD_AT)
"""These are the engine's numbers for the 53 cards."""

_FITTING_ROUNDS, _TOLERANCE = 200, 1e-6
_MIN_PROBABILITY = 1e-9


class Unseen(NamedTuple):
    """Each array has a row for each view. The rivals are the other seats, from the viewer's left,
    and a last axis of 53 counts the copies of each card."""

    world: States
    """This is any one world of each view."""
    seats: Array
    """Each rival sits in this seat."""
    known: Array
    """The viewer knows each rival to hold these cards."""
    pools: Array
    shares: Array
    """Each rival holds this many cards of each pool. Where the rules leave that open, it is a
    fraction in proportion to the rival's hidden cards."""
    stock_only: Array
    """No hand can hold these unseen cards."""
    has_moved: Array
    """A rival that has not moved in this hand still holds what it was dealt at random."""
    is_stock_known: Array
    must_go_out: Array


def cards_of(boards: Array) -> Array:
    """Turn bitboards, or a game's records of counts, into counts with a last axis of 53."""
    if boards.dtype.names:
        return boards["of"][..., CARDS]
    return (boards[..., None] >> CARDS & 1).astype(np.int8)


def unseen_by(views: Views) -> Unseen:
    world, players = States.determinized(views, seed=0), views.setup.players
    locations, rows = world.all_locations(), np.arange(len(views))[:, None]
    seats = (views.seat[:, None] + np.arange(1, players)) % players
    hidden = locations["hidden"][rows, seats][..., CARDS]
    known = locations["held"][rows, seats][..., CARDS] - hidden
    unseen = hidden.sum(axis=1) + _stock_counts(world)
    stock_only = unseen * cards_of(locations["never_held"])
    unseen -= stock_only
    recycled = np.minimum(unseen, locations["recycled"][:, CARDS])
    free = np.where(locations["rebuilds"][:, None] > 0, recycled, unseen)
    sizes, held = hidden.sum(axis=2), (unseen - free).sum(axis=1, keepdims=True)
    held_shares = sizes * held / sizes.sum(axis=1, keepdims=True).clip(1)
    drawn = locations["recycled_held"][rows, seats]
    is_counted = (drawn >= 0) & (locations["rebuilds"][:, None] > 0)
    held_shares = np.where(is_counted, sizes - drawn, held_shares)
    play = world.records["public"]["play"]
    return Unseen(
        world,
        seats,
        np.ascontiguousarray(known),
        np.stack([unseen - free, free], axis=1).astype(np.int8, order="C"),
        np.stack([held_shares, sizes - held_shares], axis=2),
        stock_only.astype(np.int8, order="C"),
        ((play["discarded"] | play["passed"])[rows, seats] != 0) | known.any(axis=2),
        locations["is_stock_known"],
        locations["must_go_out"],
    )


def _stock_counts(world: States) -> Array:
    stocks, sizes = world.records["stock"], world.records["public"]["play"]["stock_size"]
    games, heights = np.nonzero(np.arange(stocks.shape[1]) < sizes[:, None])
    places = games * BOARD_BITS + stocks[games, heights]
    counts = np.bincount(places, minlength=len(stocks) * BOARD_BITS)
    return counts.reshape(-1, BOARD_BITS)[:, CARDS]


def fitted(unseen: Unseen, pool: int, probabilities: Array) -> Array:
    """Rescale the probability that each rival holds a given copy of each card in a pool, so that
    each copy lies in one place and each hand has its size. This is iterative proportional fitting.
    """
    copies, shares = unseen.pools[:, pool, :, None].astype(float), unseen.shares[..., pool]
    in_stock = (copies.sum(axis=1) - shares.sum(axis=1, keepdims=True)).round()
    totals = np.concatenate([shares, in_stock], axis=1)[..., None]
    table = np.concatenate([probabilities, 1 - probabilities.sum(axis=1, keepdims=True)], axis=1)
    table, rows = table.clip(_MIN_PROBABILITY), np.flatnonzero(copies.any(axis=(1, 2)))
    for _ in range(_FITTING_ROUNDS):
        if not len(rows):
            break
        part = table[rows]
        part *= totals[rows] / (part @ copies[rows]).clip(np.finfo(float).tiny)
        table[rows] = part = part / part.sum(axis=1, keepdims=True)
        rows = rows[abs(part @ copies[rows] - totals[rows]).max(axis=(1, 2)) > _TOLERANCE]
    return table[:, :-1] * (unseen.pools[:, None, pool] > 0)
