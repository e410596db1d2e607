"""Evaluation results as a table and as JSON."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from agents._arena import Result
from agents._files import versions
from rummy_env import Setup

FORMAT = 1


def columns(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Align cells: the first `text_columns` to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def heading(setup: Setup) -> str:
    """The game, the preset and any rules that differ from it."""
    usual = Setup(setup.game, preset=setup.preset).options
    changes = [
        f"{rule}={str(value).lower()}"
        for rule, value in dataclasses.asdict(setup.rules).items()
        if value != usual[rule]
    ]
    return f"{setup.game} ({', '.join([setup.preset, *changes])})"


def table(setup: Setup, results: Sequence[Result]) -> str:
    is_match = setup.episode == "match"
    episodes, points = ("matches", "points/match") if is_match else ("hands", "points/hand")
    rows = [
        ["agent", "opponent", episodes, "won", "95% interval", points, "95% interval", "stalled"]
    ]
    rows += [
        [
            result.agent,
            result.opponent,
            f"{result.n:,}",
            f"{result.win_rate:.1%}",
            "{:.1%} to {:.1%}".format(*result.win_rate_ci),
            f"{result.mean_points:+z.2f}",
            "{:+z.2f} to {:+z.2f}".format(*result.mean_points_ci),
            f"{result.stall_rate:.1%}",
        ]
        for result in results
    ]
    notes = [
        f"{result.agent} against {result.opponent}: {result.truncated_rate:.1%} of matches "
        "were cut off at max_hands, and count as draws"
        for result in results
        if result.truncated_rate
    ]
    return "\n".join([columns(rows, text_columns=2), *notes])


def document(setup: Setup, seed: int, results: Sequence[Result]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "game": setup.game,
        "encoding": setup.version,
        "preset": setup.preset,
        "episode": setup.episode,
        "rules": dataclasses.asdict(setup.rules),
        "seed": seed,
        "versions": versions(),
        "results": [dataclasses.asdict(result) for result in results],
    }
