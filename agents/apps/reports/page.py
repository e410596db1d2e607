"""This module shows a results document as one web page, with no script and nothing to fetch.

It works out what to show, and `static/report.html` lays that out.
"""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from agents.apps.pages import asset, render
from agents.apps.reports.losses import Loss
from agents.arena.results import tables
from agents.arena.results.model import Document, Result, Standing, columns_of
from rummy_env.lowlevel import spec_of

FORMAT = 1
_LOSS, _EVEN, _WIN = (230, 140, 70), (246, 246, 243), (88, 152, 210)


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float]) -> "Axis":
        """Return an axis that covers the values and zero, with a margin."""
        low, high = min([0, *values]), max([0, *values])
        margin = (high - low) * 0.06 or 1
        return cls(low - margin, high + margin)

    def x(self, value: float) -> float:
        """Return the value's position, as a percentage of the width."""
        return 100 * (value - self.low) / (self.high - self.low)

    def ticks(self, max_count: int) -> list[float]:
        min_step = (self.high - self.low) / max_count
        power = 10.0 ** math.floor(math.log10(min_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [step * count for count in steps]


class _Bar(NamedTuple):
    low: float
    high: float
    share: float

    @property
    def density(self) -> float:
        return self.share / (self.high - self.low)


def report_page(path: Path, document: Document, losses: Sequence[Loss] = ()) -> str:
    """Render the page for the file `path`. It links to the `replay_files` of the `losses`."""
    setup, pairs, key = document.setup, document.pairs, document.ranked_by
    ranked = document.ranked(document.agents)
    styles = [standing.style for standing in ranked.values()]
    matrix = [(ranked[one], [pairs.get((one, other)) for other in ranked]) for one in ranked]
    # A forfeit's score lies so far out that a shared axis would flatten every other chart.
    shared_range = _range_of(
        result for pair, result in pairs.items() if not any(ranked[i].forfeits for i in pair)
    )

    def standings_axis(standings: Sequence[Standing]) -> Axis:
        ends = (end for each in standings for end in getattr(each, f"{key}_ci") or ())
        return Axis.around([*(getattr(each, key) for each in standings), *ends])

    def link(loss: Loss, suffix: str) -> str:
        return quote(os.fsencode(loss.file(path, suffix).relative_to(path.parent).as_posix()))

    return render(
        "report.html",
        __package__,
        format=FORMAT,
        style=asset("report.css", __package__),
        document=document,
        tables=tables,
        matrix=matrix,
        pairs=[result for _, row in matrix for result in row if result],
        pair_columns=columns_of(Result, document.results, setup),
        standings_axis=standings_axis,
        chart_axis=lambda pair: Axis.around([*shared_range, *_range_of([pair]), pair.mean_points]),
        bars=_bars,
        max_by_label={label: max(each[label] or 0 for each in styles) for label in styles[0]},
        captions=spec_of(setup).habits.captions,
        losses=[loss for index in ranked for loss in losses if loss.agent_index == index],
        link=link,
        heat=_heat,
        parts_of=re.compile(r"(?<=[/:_,])(?=\w)").split,
    )


def _heat(win_rate: float, par: float) -> str:
    """Pick a pale colour from orange to blue, which colour-blind readers can tell apart."""
    end, room = (_WIN, 1 - par) if win_rate > par else (_LOSS, par)
    strength = min(abs(win_rate - par) / room, 1) ** 0.75
    mixed = (round(even + (far - even) * strength) for even, far in zip(_EVEN, end, strict=True))
    return "#" + bytes(mixed).hex()


def _bars(result: Result) -> list[_Bar]:
    edges, counts = result.histogram["edges"], result.histogram["counts"]
    bins = zip(edges[:-1], edges[1:], counts, strict=True)
    return [_Bar(low, high, count / sum(counts)) for low, high, count in bins if count]


def _range_of(results: Iterable[Result]) -> tuple[float, float]:
    ends = [end for result in results for bar in _bars(result) for end in (bar.low, bar.high)]
    return min(ends, default=0), max(ends, default=0)
