"""This module draws learning curves, with confidence bands across seeds."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from agents.apps.reports.runs import Group, Run
from agents.files import write_atomically
from agents.intervals import mean_interval
from rummy_env import InvalidInput
from rummy_env.files import writing
from rummy_env.jit import Array

_MAX_COLUMNS = 4
_PANEL_INCHES = 3.6, 3.0
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ("-", "--", ":", "-.")
_CREATOR = "rummy-env plot"


class Measure(NamedTuple):
    """A plot shows mean_points, win_rate or exploitability as `y`, against steps or minutes."""

    x: str
    y: str


class Curve(NamedTuple):
    x: Array
    mean: Array
    low: Array
    high: Array


class Panel(NamedTuple):
    game: str
    episode: str
    opponent: str


def _curve_of_run(run: Run, opponent: str, measure: Measure) -> Curve:
    rows = []
    for evaluation in run.evaluations:
        if result := evaluation["against"].get(opponent):
            x = evaluation["steps"] if measure.x == "steps" else evaluation["seconds"] / 60
            figures: Mapping[str, Any] = result
            rows.append((x, figures[measure.y], *figures[f"{measure.y}_ci"]))
    if not rows:
        raise InvalidInput(f"{run.folder} has no evaluation against {opponent}")
    return Curve(*np.array(rows, float).T)


def curve_of(group: Group, opponent: str, measure: Measure) -> Curve:
    """Return the mean of the seeds and its interval, over the range that they all cover.

    One run has no spread across seeds, so it keeps the interval of its own evaluations.
    """
    curves = [_curve_of_run(run, opponent, measure) for run in group.runs]
    if len(curves) == 1:
        return curves[0]
    x = np.unique(np.concatenate([curve.x for curve in curves]))
    x = x[(x >= max(curve.x[0] for curve in curves)) & (x <= min(curve.x[-1] for curve in curves))]
    if not len(x):
        folders = ", ".join(str(run.folder) for run in group.runs)
        raise InvalidInput(f"the evaluations of {folders} have no common range of {measure.x}")
    samples = np.array([np.interp(x, curve.x, curve.mean) for curve in curves]).T
    ends = np.array([mean_interval(seeds) for seeds in samples])
    return Curve(x, samples.mean(axis=1), *(ends.clip(0, 1) if measure.y == "win_rate" else ends).T)


def panels_of(groups: Sequence[Group], against: Sequence[str]) -> dict[Panel, list[Group]]:
    """Make a panel for each game, kind of episode and opponent. `against` selects opponents."""
    panels: dict[Panel, list[Group]] = {}
    for group in groups:
        first = group.runs[0]
        for opponent in first.evaluations[0]["against"]:
            panel = Panel(first.config.game, first.config.episode, opponent)
            panels.setdefault(panel, []).append(group)
    played = {panel.opponent.lower(): panel.opponent for panel in panels}
    wanted = [name.strip().lower() for name in against] or list(played)
    for name in wanted:
        if name not in played:
            raise InvalidInput(f"no run played {name!r}; choose from {', '.join(played.values())}")
    return {panel: found for panel, found in panels.items() if panel.opponent.lower() in wanted}


def _line_style(groups: Sequence[Group], group: Group) -> dict[str, Any]:
    cycle, index = divmod(groups.index(group), len(_COLOURS))
    return {"color": _COLOURS[index], "linestyle": _DASHES[cycle % len(_DASHES)]}


def _draw_group(
    axes: Axes, group: Group, opponent: str, measure: Measure, line: dict[str, Any]
) -> None:
    curve = curve_of(group, opponent, measure)
    if len(curve.x) == 1:
        axes.vlines(curve.x, curve.low, curve.high, color=line["color"], alpha=0.4, linewidth=4)
    axes.fill_between(curve.x, curve.low, curve.high, color=line["color"], alpha=0.16, linewidth=0)
    for run in group.runs if len(group.runs) > 1 else ():
        seed = _curve_of_run(run, opponent, measure)
        axes.plot(seed.x, seed.mean, linewidth=0.6, alpha=0.45, **line)
    axes.plot(curve.x, curve.mean, linewidth=2, marker="o" if len(curve.x) == 1 else "", **line)


def _label_axes(axes: Axes, panel: Panel, measure: Measure) -> None:
    axes.set_title(textwrap.fill(f"{panel.game}, against {panel.opponent}", 38), fontsize=10)
    axes.set_xlabel("decisions trained on" if measure.x == "steps" else "minutes of training")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if measure.x == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if measure.y == "win_rate":
        axes.set_ylabel("matches won" if panel.episode == "match" else "hands won")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif measure.y == "exploitability":
        axes.set(ylabel="exploitability, points per hand", ylim=(0, None))
    else:
        axes.set_ylabel(f"points per {panel.episode}")
        axes.axhline(0, color="0.55", linewidth=0.8, zorder=1)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _caption(groups: Sequence[Group]) -> str:
    notes = []
    if any(len(group.runs) > 1 for group in groups):
        notes.append("Bands: 95% interval of the mean across seeds; thin lines: each seed.")
    if any(len(group.runs) == 1 for group in groups):
        notes.append("A single run's band: 95% interval of its evaluations.")
    return "\n".join(notes)


def _figure(panels: dict[Panel, list[Group]], measure: Measure) -> Figure:
    groups = list({id(group): group for found in panels.values() for group in found}.values())
    rows = math.ceil(len(panels) / _MAX_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    width = max(columns * _PANEL_INCHES[0], 5.6)
    labels = [textwrap.fill(group.label, int(13 * width)) for group in groups]
    per_row = max(1, min(len(groups), int(13 * width) // (max(map(len, labels)) + 8)))
    lines = sum(label.count("\n") + 1 for label in labels) / per_row
    height = rows * _PANEL_INCHES[1] + 0.6 + 0.22 * math.ceil(lines)
    figure = Figure(figsize=(width, height), dpi=150, layout="constrained")
    for index, (panel, found) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, index)
        for group in found:
            _draw_group(axes, group, panel.opponent, measure, _line_style(groups, group))
        _label_axes(axes, panel, measure)
    handles = [Line2D([], [], linewidth=2, **_line_style(groups, group)) for group in groups]
    figure.legend(handles, labels, loc="outside upper center", ncols=per_row, frameon=False)
    figure.supxlabel(_caption(groups), fontsize=8, color="0.35")
    return figure


def write_curves(path: Path, panels: dict[Panel, list[Group]], measure: Measure) -> None:
    """Write the plot. It replaces only a picture whose metadata says that this function drew it."""
    with writing(path):
        earlier = path.read_bytes() if path.is_file() else b""
    if earlier and _CREATOR.encode() not in earlier:
        raise InvalidInput(f"{path} exists and is not a plot of rummy plot; name another file")
    picture, suffix = io.BytesIO(), path.suffix[1:].lower()
    # A name must not be typeset as a formula, and publishers ask for TrueType in a PDF.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}):
        _figure(panels, measure).savefig(picture, format=suffix, metadata={"Creator": _CREATOR})
    write_atomically(path, picture.getvalue())
