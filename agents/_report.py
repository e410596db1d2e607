"""Evaluation results as a table and as JSON."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from agents._arena import Result, Tournament
from agents._files import versions
from rummy_env import Setup

FORMAT = 1

_STYLE_FORMATS = {"turns a hand": ".1f", "calls a hand": ".2f", "ms a move": ".2g"}
"""All else is a share."""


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


def _ratings(done: Tournament) -> str:
    rows = [["agent", "rating", "95% interval", *done.standings[0].style]]
    for standing in sorted(done.standings, key=lambda standing: -standing.rating):
        size = f" (group of {len(standing.members)})" if standing.members else ""
        interval = "{:+z.0f} to {:+z.0f}".format(*standing.rating_ci)
        style = [
            "-" if value is None else format(value, _STYLE_FORMATS.get(label, ".1%"))
            for label, value in standing.style.items()
        ]
        rows.append([standing.name + size, f"{standing.rating:+z.0f}", interval, *style])
    return columns(rows, text_columns=1)


def forfeit_notes(done: Tournament) -> list[str]:
    notes = []
    for standing in done.standings:
        if standing.forfeits:
            first = standing.first_forfeits[0]
            who = f" by {first['member']}" if "member" in first else ""
            notes.append(
                f"{standing.name} forfeited {standing.forfeits:,} time(s), first{who} against "
                f"{first['opponent']} with seed {first['seed']}, deal {first['deal']}, "
                f"side {first['side']}: {first['error']}"
            )
    return notes


def _precision_notes(done: Tournament) -> list[str]:
    if done.precision is None:
        return []
    measure, target, reached = (done.precision[key] for key in ("measure", "target", "reached"))
    verdict = "reached" if reached <= target else "NOT reached within the limit on play"
    note = f"precision {target:g} of {measure} {verdict}: the widest half-width is {reached:.3g}"
    has_groups = any(standing.members for standing in done.standings)
    return [note + ", before the spread within groups" * has_groups]


def text(done: Tournament) -> str:
    suite = f"suite {done.suite}: " if done.suite else ""
    title = f"{suite}{heading(done.setup)}, seed {done.seed}"
    notes = "\n".join(_precision_notes(done) + forfeit_notes(done))
    parts = [f"{title}\n{table(done.setup, done.results)}", _ratings(done), notes]
    return "\n\n".join(filter(None, parts))


def document(done: Tournament) -> dict[str, Any]:
    setup, results = done.setup, [dataclasses.asdict(result) for result in done.results]
    for result, played in zip(results, done._worst_actions, strict=True):
        for episode, actions in zip(result["worst"], played, strict=True):
            episode["actions"] = " ".join(map(str, actions))  # A list would take a line for each.
    return {
        "format": FORMAT,
        "game": setup.game,
        "encoding": setup.version,
        "preset": setup.preset,
        "episode": setup.episode,
        "rules": dataclasses.asdict(setup.rules),
        "seed": done.seed,
        "suite": done.suite,
        "precision": done.precision,
        "versions": versions(),
        "results": results,
        "agents": [dataclasses.asdict(standing) for standing in done.standings],
    }
