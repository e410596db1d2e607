"""Where each zone of the table lies."""

import math
from typing import NamedTuple

from rummy_env.display.picture.svg import Box

WIDE = Box(0, 0, 960, 640)
"""The same for every game and moment, as the frames of a video must be."""

_NARROW_WIDTH = 400
_SHORT_HAND, _ONE_ROW_OF_CARDS, _CROWDED_TABLE = 7, 12, 36
_MARGIN, _FACTS_HEIGHT = 8, 28


class Layout(NamedTuple):
    whole: Box
    rivals: list[Box]
    facts: Box
    piles: Box
    melds: Box
    own: Box


class Needs(NamedTuple):
    rivals: int
    max_cards_shown: int
    """Of any rival whose hand lies face up."""
    has_facts: bool
    has_table: bool
    cards_on_table: int
    cards_held: int
    is_pile_spread: bool


def _grid(box: Box, count: int, columns: int) -> list[Box]:
    """A short last row is centred."""
    width, height = box.width / columns, box.height / math.ceil(count / columns)
    cells = []
    for index in range(count):
        row, column = divmod(index, columns)
        missing = max(columns * (row + 1) - count, 0)
        cell = Box(box.x + (column + missing / 2) * width, box.y + row * height, width, height)
        cells.append(cell.inset(3))
    return cells


def _stack(width: float, *heights: float) -> list[Box]:
    boxes: list[Box] = []
    for height in heights:
        top = boxes[-1].bottom if boxes else _MARGIN
        boxes.append(Box(_MARGIN, top, width - 2 * _MARGIN, height))
    return boxes


def wide(needs: Needs) -> Layout:
    has_two_rows = needs.rivals > (3 if needs.max_cards_shown > _SHORT_HAND else 7)
    columns = math.ceil(needs.rivals / 2) if has_two_rows else needs.rivals
    if needs.has_table:
        top, bottom = (230, 160) if has_two_rows else (126, 182)
    else:
        top, bottom = 236 if has_two_rows else 176, 206
    middle = WIDE.height - 2 * _MARGIN - top - _FACTS_HEIGHT - bottom
    rivals, facts, centre, own = _stack(WIDE.width, top, _FACTS_HEIGHT, middle, bottom)
    piles = melds = centre
    if needs.is_pile_spread:
        piles = centre._replace(height=0.38 * middle)
        melds = centre.below(piles.height)
    elif needs.has_table:
        piles = centre._replace(width=230)
        melds = centre._replace(x=piles.right, width=centre.width - piles.width)
    return Layout(WIDE, _grid(rivals, needs.rivals, columns), facts, piles, melds, own)


def narrow(needs: Needs) -> Layout:
    """For a phone. Its height follows from what it must hold."""
    shown = needs.max_cards_shown
    columns = min(needs.rivals, 1 if shown > _SHORT_HAND else 2 if shown else 3)
    top = math.ceil(needs.rivals / columns) * (108 if shown else 84)
    heights = [
        top,
        _FACTS_HEIGHT * needs.has_facts,
        108 if needs.is_pile_spread or not needs.has_table else 88,
        needs.has_table * (200 if needs.cards_on_table > _CROWDED_TABLE else 140),
        230 if needs.cards_held > _ONE_ROW_OF_CARDS else 165,
    ]
    rivals, facts, piles, melds, own = _stack(_NARROW_WIDTH, *heights)
    whole = Box(0, 0, _NARROW_WIDTH, own.bottom + _MARGIN)
    return Layout(whole, _grid(rivals, needs.rivals, columns), facts, piles, melds, own)


SHAPES = {"wide": wide, "narrow": narrow}
