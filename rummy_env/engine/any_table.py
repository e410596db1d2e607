"""The `any_table` observation: as `cards`, but of one shape at every table size.

The seats are folded into places. That takes a few summaries over seats, which are written into the
draft behind the game's own blocks; then each number of the observation is fetched from its source.
"""

from enum import IntEnum

import numpy as np

from rummy_env.engine.encoding import Block, match_block
from rummy_env.jit import Array, Record, kernel

MIN_PLAYERS = 2


class Pooling(IntEnum):
    """How several seats' numbers become one."""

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
