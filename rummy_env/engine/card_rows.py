"""The `cards` observation has a row for each card that matters, and then the hand's numbers.

A game writes its planes and features as usual, but always into the same few kilobytes. Those never
leave the processor's nearest cache, and only the rows go out to memory.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.engine.any_rules import Survey, survey_columns, write_surroundings, write_survey
from rummy_env.jit import Array, kernel
from rummy_env.jit.intrinsics import clear_floats, copy_strided, each_bit, floats_above_zero, gather

NAMING_COLUMNS = 1
"""A row begins with its card's number + 1, divided by the number of cards."""

_NAMES = np.fromfunction(lambda cards, card: (card + 1) / cards.clip(1), (64, 64), dtype="f4")
"""This tabulates that by the number of cards, since a look-up is faster than a division."""

MIN_COPIED = 8
"""`copy_strided` and `gather` copy at least this many floats."""


class RowPlan(NamedTuple):
    scratch: Array
    """The game writes all its planes here, and then its numbers."""
    marking_planes: Array
    """The planes that begin at these offsets mark the cards that get rows, in the rows' order."""
    rows: int
    scattered_planes: Array
    """A row's first columns come from the planes at these offsets, since pooling moves them."""
    adjacent_planes: int
    """The other columns come from this many planes, which end at `end_of_planes`."""
    end_of_planes: int
    pooled_numbers: Array
    """For `any_table`, each number comes from this offset. For `cards`, it is empty."""
    pools: Array
    survey: Survey


@kernel
def _write_row(plan: RowPlan, card: int, cards: int, out: Array, start: int) -> None:
    out[np.uint32(start)] = _NAMES[cards, np.uint8(card)]
    count, column = plan.adjacent_planes, start + NAMING_COLUMNS
    if len(plan.scattered_planes):
        gather(plan.scratch, card, plan.scattered_planes, out, column)
    if count:
        first = plan.end_of_planes - count * cards + card
        copy_strided(plan.scratch, first, cards, out, column + len(plan.scattered_planes), count)


@kernel
def write_rows(plan: RowPlan, cards: int, out: Array) -> None:
    gathered = NAMING_COLUMNS + len(plan.scattered_planes) + plan.adjacent_planes
    width = gathered + survey_columns(plan.survey)
    scratch, start, end, unwritten = plan.scratch, 0, plan.rows * width, (1 << cards) - 1
    for plane in plan.marking_planes:
        marked = floats_above_zero(scratch, plane) & unwritten
        unwritten &= ~marked
        for card in each_bit(marked):
            if start < end:
                _write_row(plan, card, cards, out, start)
                if width > gathered:
                    write_surroundings(plan.survey, card, out[start + gathered :])
                start += width
    clear_floats(out[start:end])
    if len(plan.pooled_numbers):
        gather(scratch, 0, plan.pooled_numbers, out, end)
        write_survey(plan.survey, out)
    else:
        copy_strided(scratch, plan.end_of_planes, 1, out, end, len(out) - end)
