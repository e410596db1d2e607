"""The geometry and colours of the page's drawings."""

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
