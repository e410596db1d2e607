"""Playing on until the intervals are narrow enough.

The rule reads the intervals' widths, never who is ahead. So, unlike stopping once a result looks
significant, it leaves their coverage as it was (Chow and Robbins's fixed-width intervals).
"""

import math
from collections.abc import Callable, Iterable
from numbers import Real

from agents.arena.run.schedule import SMALL_BLOCK
from agents.arena.stats.intervals import mean_interval, rate_interval
from rummy_env import InvalidInput
from rummy_env.errors import one_of, shown
from rummy_env.jit import Array

MEASURES = {"win_rate": rate_interval, "points": mean_interval}
_MAX_GROWTH = 4
_WIDEST = 1e300


class Precision:
    def __init__(self, target: float, measure: str) -> None:
        self.measure = one_of("measure of precision", measure, MEASURES)
        if isinstance(target, bool) or not (isinstance(target, Real) and 0 < target < _WIDEST):
            raise InvalidInput(f"precision must be a number more than 0, not {shown(target)}")
        if self.measure == "win_rate" and target >= 0.5:
            raise InvalidInput(
                f"a win rate's precision is a share below 0.5, such as 0.01, not {target}; "
                "for points, add --precision-of points"
            )
        self.target: float = float(target)

    def play(
        self, samples_from: Callable[[int], Iterable[Array]], max_deals: int
    ) -> tuple[int, float]:
        """Ask for samples of more and more deals. Returns how many, and the half-width reached."""
        deals = min(SMALL_BLOCK, max_deals)  # Fewer could all look alike by chance.
        while True:
            intervals = map(MEASURES[self.measure], samples_from(deals))
            reached = max(high - low for low, high in intervals) / 2
            if reached <= self.target or deals == max_deals:
                return deals, reached
            growth = min(reached / self.target, math.sqrt(_MAX_GROWTH)) ** 2
            deals = min(max_deals, SMALL_BLOCK * (int(deals * growth) // SMALL_BLOCK + 1))
