"""A results document as CSV: a row for each ordered pair."""

import csv
import io
from pathlib import Path
from typing import Any

from agents.arena.document import Row, changed_rules, counting_note, seating, setup_of
from agents.arena.model import Document
from agents.files import write_atomically

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, document: Document) -> None:
    entrants, results = seating(document)
    reasons = {reason: 0.0 for result in results.values() for reason in result["end_reasons"]}
    terms = {key: document.get(key) for key in ("game", "preset", "episode", "seed", "suite")}
    setup = setup_of(document)
    terms |= {"rules": " ".join(changed_rules(setup)), "format": document["format"]}
    counting = {"par": 1 / setup.sides, "counting": counting_note(document)}
    rows = [
        _row(entrants[first], result, reasons) | terms | _later_columns(result) | counting
        for (first, _), result in results.items()
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(names)
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    text = buffer.getvalue()
    # Excel needs the mark to read accents, and plain readers trip over it.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    write_atomically(Path(path), text.encode(encoding, "backslashreplace"))


def _row(entrant: Row, result: Row, reasons: dict[str, float]) -> dict[str, Any]:
    return {
        **{key: result[key] for key in ("agent", "opponent", "n")},
        **_estimate(result, "win_rate"),
        **_estimate(result, "mean_points"),
        **{key: result.get(key) for key in ("hands", "stall_rate", "truncated_rate", "forfeits")},
        **_prefixed("end", reasons | result["end_reasons"]),
        **_estimate(entrant, "rating"),
        **_prefixed("style", entrant.get("style") or {}),
    }


def _later_columns(result: Row) -> dict[str, Any]:
    """They come last, so that the columns of format 1 keep their places."""
    return {key: result.get(key) for key in ("no_winner_rate", "version", "opponent_version")}


def _estimate(holder: Row, key: str) -> dict[str, Any]:
    low, high = holder.get(f"{key}_ci") or (None, None)
    return {key: holder.get(key), f"{key}_low": low, f"{key}_high": high}


def _prefixed(prefix: str, values: Row) -> dict[str, Any]:
    return {"_".join([prefix, *label.split()]): value for label, value in values.items()}


def _cell(cell: Any) -> Any:
    """Whole numbers have one spelling, and a spreadsheet must not run a name as a formula."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
