"""These functions compute where the zones of the table lie, and the cards within a zone."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rummy_env.display.picture.cards import HEIGHT, INDEX_WIDTH, WIDTH
from rummy_env.display.picture.svg import Box, cached

WIDE = Box(0, 0, 960, 640)
"""The size is the same for every game and move, as the frames of a video must be."""

_NARROW_WIDTH = 400
_SHORT_HAND, _ONE_ROW_OF_CARDS, _CROWDED_TABLE = 7, 12, 36
_MARGIN, _FACTS_HEIGHT, _GAP = 8, 28, 12
_SHRINK = 0.95


class Zones(NamedTuple):
    whole: Box
    opponents: list[Box]
    facts: Box
    piles: Box
    melds: Box
    own: Box


class Contents(NamedTuple):
    opponents: int
    max_cards_shown: int
    """This is the size of the largest opponent's hand that lies face up."""
    has_facts: bool
    has_table: bool
    cards_on_table: int
    cards_held: int
    is_pile_spread: bool


def _grid(box: Box, count: int, columns: int) -> list[Box]:
    """Split a box into cells, and centre a short last row."""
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


def wide(contents: Contents) -> Zones:
    has_two_rows = contents.opponents > (3 if contents.max_cards_shown > _SHORT_HAND else 7)
    columns = math.ceil(contents.opponents / 2) if has_two_rows else contents.opponents
    if contents.has_table:
        top, bottom = (230, 160) if has_two_rows else (126, 182)
    else:
        top, bottom = 236 if has_two_rows else 176, 206
    middle = WIDE.height - 2 * _MARGIN - top - _FACTS_HEIGHT - bottom
    opponents, facts, centre, own = _stack(WIDE.width, top, _FACTS_HEIGHT, middle, bottom)
    piles = melds = centre
    if contents.is_pile_spread:
        piles = centre._replace(height=0.38 * middle)
        melds = centre.below(piles.height)
    elif contents.has_table:
        piles = centre._replace(width=230)
        melds = centre._replace(x=piles.right, width=centre.width - piles.width)
    return Zones(WIDE, _grid(opponents, contents.opponents, columns), facts, piles, melds, own)


def narrow(contents: Contents) -> Zones:
    """Return the zones for a phone. The height depends on the contents."""
    shown = contents.max_cards_shown
    columns = min(contents.opponents, 1 if shown > _SHORT_HAND else 2 if shown else 3)
    top = math.ceil(contents.opponents / columns) * (108 if shown else 84)
    heights = [
        top,
        _FACTS_HEIGHT if contents.has_facts else 0,
        108 if contents.is_pile_spread or not contents.has_table else 88,
        (200 if contents.cards_on_table > _CROWDED_TABLE else 140) if contents.has_table else 0,
        230 if contents.cards_held > _ONE_ROW_OF_CARDS else 165,
    ]
    opponents, facts, piles, melds, own = _stack(_NARROW_WIDTH, *heights)
    whole = Box(0, 0, _NARROW_WIDTH, own.bottom + _MARGIN)
    return Zones(whole, _grid(opponents, contents.opponents, columns), facts, piles, melds, own)


SHAPES = {"wide": wide, "narrow": narrow}


class Fan(NamedTuple):
    """A fan is one group of overlapping cards, or as much of the group as fits a row."""

    group: int
    first: int
    """This is the index of its first card in the group."""
    size: int
    box: Box
    scale: float

    def left_of(self, index: int) -> float:
        """Return the left edge of the card that has this index in the group."""
        spread = self.box.width - WIDTH * self.scale
        return self.box.x + spread * (index - self.first) / max(self.size - 1, 1)

    @property
    def indices(self) -> range:
        return range(self.first, self.first + self.size)


def _rows(
    sizes: Sequence[int], width: float, breaks: Collection[int], scale: float, step: float
) -> list[list[Fan]]:
    per_row = max(int((width / scale - WIDTH) // step) + 1, 1)
    rows: list[list[Fan]] = []
    for group, size in enumerate(sizes):
        for first in range(0, size, per_row):
            count = min(per_row, size - first)
            span = (WIDTH + (count - 1) * step) * scale
            left = rows[-1][-1].box.right + _GAP * scale if rows else width
            if left + span > width or group in breaks:
                rows.append([])
                left = 0
            rows[-1].append(Fan(group, first, count, Box(left, 0, span, HEIGHT * scale), scale))
    return rows


@cached
def fan_out(
    sizes: tuple[int, ...],
    box: Box,
    scale: float,
    *,
    steps: tuple[float, float] = (INDEX_WIDTH, 28),
    under: float = 4,
    breaks: Collection[int] = (),
) -> list[Fan]:
    """Return fans that are centred in the box, at the largest scale up to `scale` that fits.

    Args:
        sizes: Each group has this many cards.
        steps: These are the minimum and maximum visible width of a covered card, at full size.
        under: Leave this much space under each row.
        breaks: These groups start a new row.
    """
    min_step, max_step = steps
    rows = _rows(sizes, box.width, breaks, scale, min_step)
    while len(rows) * (HEIGHT * scale + under) > box.height and scale > 0.1:
        scale *= _SHRINK
        rows = _rows(sizes, box.width, breaks, scale, min_step)
    for step in range(int(max_step), int(min_step), -2):
        wider = _rows(sizes, box.width, breaks, scale, step)
        if list(map(len, wider)) == list(map(len, rows)):
            rows = wider
            break
    pitch = HEIGHT * scale + under
    top = box.y + (box.height - len(rows) * pitch) / 2
    fans = []
    for number, row in enumerate(rows):
        shift = box.x + (box.width - row[-1].box.right) / 2
        for fan in row:
            moved = fan.box._replace(x=fan.box.x + shift, y=top + number * pitch)
            fans.append(fan._replace(box=moved))
    return fans
