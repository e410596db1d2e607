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
    """Several seats' numbers become one in any of these ways."""

    MEAN = 0
    MIN = 1
    MAX = 2


POOL = np.dtype([(name, "u4") for name in ("target", "first", "stride", "seats", "pooling")])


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
        low = high = total = scratch[pool.first]
        for seat in range(1, pool.seats):
            number = scratch[pool.first + seat * pool.stride]
            low, high, total = min(low, number), max(high, number), total + number
        if pool.pooling == Pooling.MEAN:
            scratch[pool.target] = total / pool.seats
        else:
            scratch[pool.target] = low if pool.pooling == Pooling.MIN else high


@kernel
def gather(scratch: Array, sources: Array, out: Array) -> None:
    for index in range(np.uint64(len(sources))):
        out[index] = scratch[sources[index]]
