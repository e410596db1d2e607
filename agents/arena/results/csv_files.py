"""This module writes results, and the outcome of each deal, as CSV."""

import csv
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.arena.results.model import SPLITS, Document, Result, Standing, changed_rules
from agents.files import output_file
from rummy_env import Setup
from rummy_env.jit import Array

OUTCOMES_FORMAT = 1
_ROWS_AT_ONCE = 50_000
_FORMULA_STARTS = ("=", "+", "-", "@")
_NESTED = {"end_reasons", "histogram", "worst", "first_forfeits", "style"}
_NESTED |= {"members", "member_versions", "partners", *SPLITS}


def write_results_csv(path: Path, document: Document) -> None:
    """Write a row for each ordered pair, or for each agent and partnership of a mixed table."""
    shared = _shared_cells(document.setup, document.seed, document.format)
    shared |= {"par": 1 / document.setup.sides, "counting": document.counting}
    judge = document.judge
    shared |= {"judge": judge and judge["name"], "judge_version": judge and judge["version"]}
    own_rows = _table_rows(document) if document.kind == "table" else _pair_rows(document)
    rows = [row | shared for row in own_rows]
    _write(path, rows[0], ([row.get(name) for name in rows[0]] for row in rows))


def write_outcomes_csv(path: Path, outcomes: Mapping[str, Array], setup: Setup, seed: int) -> None:
    shared = _shared_cells(setup, seed, OUTCOMES_FORMAT)

    def rows() -> Iterator[list[Any]]:
        for start in range(0, len(outcomes["deal"]), _ROWS_AT_ONCE):
            part = (column[start : start + _ROWS_AT_ONCE].tolist() for column in outcomes.values())
            yield from ([*row, *shared.values()] for row in zip(*part, strict=True))

    _write(path, [*outcomes, *shared], rows())


def _shared_cells(setup: Setup, seed: int, format: int) -> dict[str, Any]:
    """Return the cells that every row repeats, so that files can be concatenated."""
    game = {"game": setup.game, "preset": setup.preset, "episode": setup.episode}
    return game | {"seed": seed, "rules": " ".join(changed_rules(setup)), "format": format}


def _pair_rows(document: Document) -> Iterator[dict[str, Any]]:
    reasons = {reason: 0.0 for result in document.results for reason in result.end_reasons}
    for (index, _), result in document.pairs.items():
        standing = document.agents[index]
        yield {
            **_figures(result),
            **_prefixed("end", reasons | result.end_reasons),
            **{key: value for key, value in _figures(standing).items() if "rating" in key},
            **_prefixed("style", standing.style),
            "suite": document.suite,
            "search_version": standing.search_version,
        }


def _table_rows(document: Document) -> Iterator[dict[str, Any]]:
    for kind, standings in [("agent", document.agents), ("partnership", document.partnerships)]:
        for standing in standings:
            row = {key: value for key, value in _figures(standing).items() if "rating" not in key}
            yield {"agent": row.pop("name"), "kind": kind} | row


def _figures(row: Result | Standing) -> dict[str, Any]:
    """Return a cell for each plain field, and two cells for each interval."""
    names = (field.name for field in dataclasses.fields(row))
    values = {name: getattr(row, name) for name in names if name not in _NESTED}
    for key in SPLITS:
        for index, split in enumerate(getattr(row, key)):
            values |= _prefixed(f"{key}_{index}", split)
    cells = {}
    for name, value in values.items():
        if name.endswith("_ci"):
            figure = name.removesuffix("_ci")
            cells[f"{figure}_low"], cells[f"{figure}_high"] = value or (None, None)
        else:
            cells[name] = value
    return cells


def _prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {"_".join([prefix, *label.split()]): value for label, value in values.items()}


def _write(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with (
        output_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    """Write 3.0 as 3, and quote a name that a spreadsheet would run as a formula."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
