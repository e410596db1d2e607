"""The `any_table` observation: as `cards`, but of one shape at every table size.

The seats are folded into places. That takes a few summaries over seats, which are written into the
draft behind the game's own blocks; then each number of the observation is fetched from its source.
"""

from enum import IntEnum

import numpy as np

from rummy_env.engine.encoding import Block, match_block
from rummy_env.jit import Array, Record, kernel

MIN_PLAYERS = 2


class Over(IntEnum):
    """How several seats' numbers become one."""

    MEAN = 0
    LEAST = 1
    MOST = 2


SUMMARY = np.dtype([(name, "u4") for name in ("target", "first", "stride", "seats", "over")])


def table_blocks(max_players: int) -> list[Block]:
    sizes = max_players - MIN_PLAYERS
    return [
        Block("table_size", "there are at least 3 players, at least 4, and so on", sizes),
        match_block("is_match", "the episode is a match"),
    ]


@kernel
def encode_table(view: Record, at: Record, draft: Array) -> None:
    for size in range(view.public.rules.players - MIN_PLAYERS):
        draft[at.table_size + size] = 1.0
    draft[at.is_match] = view.public.is_match


@kernel
def summarise(summaries: Array, draft: Array) -> None:
    for summary in summaries:
        least = most = total = draft[summary.first]
        for seat in range(1, summary.seats):
            number = draft[summary.first + seat * summary.stride]
            least, most, total = min(least, number), max(most, number), total + number
        if summary.over == Over.MEAN:
            draft[summary.target] = total / summary.seats
        else:
            draft[summary.target] = least if summary.over == Over.LEAST else most


@kernel
def fetch(draft: Array, sources: Array, out: Array) -> None:
    for place in range(np.uint64(len(sources))):
        out[place] = draft[sources[place]]
