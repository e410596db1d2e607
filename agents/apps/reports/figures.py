"""The page's drawings, as inline SVG. They take numbers only, so they need no escaping."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_LOSS, _EVEN, _WIN = (230, 140, 70), (246, 246, 243), (88, 152, 210)


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float]) -> "Scale":
        """Takes in zero, and leaves a margin."""
        low, high = min(0, *values), max(0, *values)
        margin = (high - low) * 0.06 or 1
        return cls(low - margin, high + margin)

    def x(self, value: float) -> float:
        """In percent of the width."""
        return 100 * (value - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[float]:
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [step * count for count in steps]


def heat(win_rate: float, par: float) -> str:
    """Orange to blue, which colour-blind readers can tell apart, and light enough for dark text."""
    end, room = (_WIN, 1 - par) if win_rate > par else (_LOSS, par)
    strength = min(abs(win_rate - par) / room, 1) ** 0.75
    mixed = (round(even + (far - even) * strength) for even, far in zip(_EVEN, end, strict=True))
    return "#" + bytes(mixed).hex()


def _line(kind: str, x: float, top: float, bottom: float) -> str:
    return f'<line class="{kind}" x1="{x:.2f}%" x2="{x:.2f}%" y1="{top}" y2="{bottom}"/>'


def _grid(scale: Scale, most: int, height: int) -> str:
    return "".join(
        _line("grid" if tick else "zero", scale.x(tick), 0, height) for tick in scale.ticks(most)
    )


def _labels(scale: Scale, most: int, y: int) -> str:
    return "".join(
        f'<text x="{scale.x(tick):.2f}%" y="{y}">{tick:z,g}</text>' for tick in scale.ticks(most)
    )


def axis(scale: Scale) -> str:
    return f'<svg height="16" aria-hidden="true">{_labels(scale, 7, 12)}</svg>'


def interval(scale: Scale, value: float, ends: Sequence[float] | None) -> str:
    marks = ""
    if ends:
        low, high = map(scale.x, ends)
        marks = f'<line class="span" x1="{low:.2f}%" x2="{high:.2f}%" y1="18" y2="18"/>'
        marks += _line("span", low, 11, 25) + _line("span", high, 11, 25)
    dot = f'<circle cx="{scale.x(value):.2f}%" cy="18" r="3.5"/>'
    return f'<svg height="36" aria-hidden="true">{_grid(scale, 7, 36)}{marks}{dot}</svg>'


class Bar(NamedTuple):
    low: float
    high: float
    share: float

    @property
    def density(self) -> float:
        return self.share / (self.high - self.low)


def bars_of(edges: Sequence[float], counts: Sequence[int]) -> list[Bar]:
    bins = zip(edges[:-1], edges[1:], counts, strict=True)
    return [Bar(low, high, count / sum(counts)) for low, high, count in bins if count]


def histogram(scale: Scale, bars: Sequence[Bar], mean: float) -> str:
    """A bar's area is its share, whatever its width."""
    floor, tallest = 84, max(bar.density for bar in bars)
    shapes = []
    for bar in bars:
        height = max((floor - 6) * bar.density / tallest, 1)  # A rare score still shows.
        left, right = scale.x(bar.low), scale.x(bar.high)
        kind = "win" if bar.low > 0 else "loss" if bar.high < 0 else "even"
        shapes.append(
            f'<rect class="{kind}" x="{left:.2f}%" '
            f'width="{max(right - left, 0.4):.2f}%" y="{floor - height:.1f}" height="{height:.1f}">'
            f"<title>{bar.low:z,g} to {bar.high:z,g}: {bar.share:.2%}</title></rect>"
        )
    return (
        f'<svg height="102" role="img" aria-label="Histogram of points">{_grid(scale, 6, floor)}'
        f"{''.join(shapes)}{_line('mean', scale.x(mean), 0, floor)}{_labels(scale, 6, 98)}</svg>"
    )


def meter(share: float) -> str:
    width = 100 * min(max(share, 0), 1)
    return (
        '<svg height="4" aria-hidden="true"><rect class="track" width="100%" height="4"/>'
        f'<rect class="win" width="{width:.1f}%" height="4"/></svg>'
    )
