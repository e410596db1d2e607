"""A results document as one web page, with no script and nothing to fetch.

This works out what to show, and `static/report.html` lays it out.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from agents.apps.pages import asset, render
from agents.apps.reports.figures import Bar, Scale, bars_of, heat
from agents.apps.reports.losses import Loss
from agents.arena.results.document import (
    Row,
    counting_note,
    ranking_key,
    seating,
    setup_of,
    standings,
)
from agents.arena.results.model import Document, Pair
from agents.arena.results.tables import AMOUNTS, heading, share_cell, training_notes
from rummy_env.lowlevel import spec_of

FORMAT = 1


class _Line(NamedTuple):
    """An entrant, with its result against each entrant, best first, or None."""

    place: int
    entrant: Row
    cells: list[Pair | None]

    @property
    def results(self) -> list[Pair]:
        return list(filter(None, self.cells))


def report_page(path: Path, document: Document, losses: Sequence[Loss] = ()) -> str:
    """For the file `path`. It links to the files that `replay_files` makes of the `losses`."""
    setup, (_, results), ranked = setup_of(document), seating(document), dict(standings(document))
    lines = [
        _Line(place, entrant, [results.get((place, other)) for other in ranked])
        for place, entrant in ranked.items()
    ]
    key = ranking_key(document)
    rated = [entrant for entrant in ranked.values() if entrant.get(key) is not None]
    scores = [x for entrant in rated for x in (entrant[key], *(entrant.get(f"{key}_ci") or ()))]
    # A forfeit's score lies so far out that a shared axis would flatten every other chart.
    usual = _extent(
        result
        for pair, result in results.items()
        if not any(ranked[place].get("forfeits") for place in pair)
    )

    def link(loss: Loss, suffix: str) -> str:
        return quote(os.fsencode(loss.file(path, suffix).relative_to(path.parent).as_posix()))

    return render(
        "report.html",
        __package__,
        format=FORMAT,
        style=asset("report.css", __package__),
        document=document,
        title=heading(setup),
        setup=setup,
        counting=" ".join([counting_note(document), *training_notes(document["results"])]),
        entrants=[ranked[place] for place in sorted(ranked)],
        lines=lines,
        pairs=[result for line in lines for result in line.results],
        key=key,
        rated=rated,
        rating_scale=Scale.around([0, *scores]),
        chart_scale=lambda pair: Scale.around([*usual, *_extent([pair]), pair["mean_points"]]),
        bars=_bars,
        largest_by_label=_largest_by_label(list(ranked.values())),
        amounts=AMOUNTS,
        captions=spec_of(setup).habits.captions,
        losses=[loss for place in ranked for loss in losses if loss.place == place],
        link=link,
        heat=heat,
        share_cell=share_cell,
        parts_of=re.compile(r"(?<=[/:_,])(?=\w)").split,
    )


def _bars(result: Pair) -> list[Bar]:
    histogram = result.get("histogram")
    return bars_of(histogram["edges"], histogram["counts"]) if histogram else []


def _extent(results: Iterable[Pair]) -> tuple[float, float]:
    ends = [end for result in results for bar in _bars(result) for end in (bar.low, bar.high)]
    return min(ends, default=0), max(ends, default=0)


def _largest_by_label(entrants: Sequence[Row]) -> dict[str, float]:
    styles = [entrant.get("style") or {} for entrant in entrants]
    labels = dict.fromkeys(label for style in styles for label in style)
    return {label: max(style.get(label) or 0 for style in styles) for label in labels}
