"""The `any_table` observation is like `cards`, but has one shape at every table size.

The seats are pooled into a few slots. The pooled values are written to scratch space, behind the
game's own blocks, and then each number of the observation is gathered from there.
"""

from enum import IntEnum

import numpy as np

from rummy_env.engine.encoding import Block, match_block
from rummy_env.jit import Array, Record, kernel

MIN_PLAYERS = 2


class Pooling(IntEnum):
    """Several seats' numbers are pooled in any of these ways."""

    MEAN = 0
    MAX = 1
    EXTREMES = 2  # the minimum, and then the maximum


POOL = np.dtype(
    [(name, "u4") for name in ("target", "first", "last", "stride", "seats", "pooling")]
)


def table_blocks(max_players: int) -> list[Block]:
    sizes = max_players - MIN_PLAYERS
    return [
        Block("table_size", "there are at least 3 players, at least 4, and so on", sizes),
        match_block("is_match", "the episode is a match"),
    ]


@kernel
def encode_table(view: Record, at: Record, scratch: Array) -> None:
    for size in range(view.public.rules.players - MIN_PLAYERS):
        scratch[at.table_size + size] = 1.0
    scratch[at.is_match] = view.public.is_match


@kernel
def pool_seats(pools: Array, scratch: Array) -> None:
    for pool in pools:
        source = pool.first
        low = high = total = scratch[source]
        while source != pool.last:
            source = np.uint32(source + pool.stride)
            number = scratch[source]
            low = number if number < low else low  # `min` and `max` would test for NaN.
            high = number if number > high else high
            total += number
        if pool.pooling == Pooling.EXTREMES:
            scratch[pool.target], scratch[np.uint32(pool.target + 1)] = low, high
        else:
            scratch[pool.target] = high if pool.pooling == Pooling.MAX else total / pool.seats
