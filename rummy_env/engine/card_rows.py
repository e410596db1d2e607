"""The `cards` observation has a row for each card that matters, and then the hand's numbers.

A game writes its planes and features as usual, but always into the same few kilobytes. Those never
leave the processor's nearest cache, and only the rows go out to memory.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.engine.any_table import gather
from rummy_env.jit import Array, kernel
from rummy_env.jit.intrinsics import clear_floats, copy_strided, each_bit, floats_above_zero

NAMING_COLUMNS = 1
"""A row begins with its card's number + 1, divided by the number of cards."""


class RowPlan(NamedTuple):
    scratch: Array
    """The game writes all its planes here, and then its numbers."""
    marking_planes: Array
    """The planes that begin at these offsets mark the cards that get rows, in the rows' order."""
    planes: int
    rows: int
    numbers: int
    sources: Array
    """For `any_table`, these are the offsets in `scratch` of each column's plane, then each
    number."""
    pools: Array


@kernel
def write_rows(plan: RowPlan, cards: int, out: Array) -> None:
    scratch, width = plan.scratch, NAMING_COLUMNS + plan.planes
    start, end, unwritten = 0, plan.rows * width, (1 << cards) - 1
    is_pooled = len(plan.sources) > 0
    for plane in plan.marking_planes:
        marked = floats_above_zero(scratch, plane) & unwritten
        unwritten &= ~marked
        for card in each_bit(marked):
            if start < end:
                out[start] = np.float32(card + 1) / np.float32(cards)
                if is_pooled:
                    columns = out[start + NAMING_COLUMNS :]
                    gather(scratch[card:], plan.sources[: plan.planes], columns)
                else:
                    copy_strided(scratch, card, cards, out, start + NAMING_COLUMNS, plan.planes)
                start += width
    clear_floats(out[start:end])
    if is_pooled:
        gather(scratch, plan.sources[plan.planes :], out[end:])
    else:
        copy_strided(scratch, plan.planes * cards, 1, out, end, plan.numbers)
