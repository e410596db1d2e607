"""Where the cards of some groups lie when each group is fanned and all must fit a box."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rummy_env.display.picture.cards import HEIGHT, INDEX_WIDTH, WIDTH
from rummy_env.display.picture.svg import Box, remembered

_GAP = 12
_SHRINK = 0.95


class Fan(NamedTuple):
    """One group, or as much of it as fits a row."""

    group: int
    first: int
    """Its first card's place in the group."""
    size: int
    box: Box
    scale: float

    def left_of(self, place: int) -> float:
        """For a place in the group."""
        spread = self.box.width - WIDTH * self.scale
        return self.box.x + spread * (place - self.first) / max(self.size - 1, 1)

    @property
    def places(self) -> range:
        return range(self.first, self.first + self.size)


def _rows(
    sizes: Sequence[int], width: float, breaks: Collection[int], scale: float, step: float
) -> list[list[Fan]]:
    most = max(int((width / scale - WIDTH) // step) + 1, 1)
    rows: list[list[Fan]] = []
    for group, size in enumerate(sizes):
        for first in range(0, size, most):
            count = min(most, size - first)
            span = (WIDTH + (count - 1) * step) * scale
            left = rows[-1][-1].box.right + _GAP * scale if rows else width
            if left + span > width or group in breaks:
                rows.append([])
                left = 0
            rows[-1].append(Fan(group, first, count, Box(left, 0, span, HEIGHT * scale), scale))
    return rows


@remembered
def fan_out(
    sizes: tuple[int, ...],
    box: Box,
    scale: float,
    *,
    steps: tuple[float, float] = (INDEX_WIDTH, 28),
    under: float = 4,
    breaks: Collection[int] = (),
) -> list[Fan]:
    """Centred in the box, at the largest scale up to `scale` that fits.

    Args:
        sizes: How many cards each group has.
        steps: The least and the most of a covered card to show, at full size.
        under: Room to leave under each row.
        breaks: The groups that start a new row.
    """
    least, most = steps
    rows = _rows(sizes, box.width, breaks, scale, least)
    while len(rows) * (HEIGHT * scale + under) > box.height and scale > 0.1:
        scale *= _SHRINK
        rows = _rows(sizes, box.width, breaks, scale, least)
    for step in range(int(most), int(least), -2):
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
