"""A results document as CSV: a row for each ordered pair."""

import csv
import io
from pathlib import Path
from typing import Any

from agents._files import write_atomically
from agents._reports.results import Document, changed_rules, seating, setup_of

FORMAT = 1
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, document: Document) -> None:
    entrants, results = seating(document)
    rows = [_row(document, entrants[first], result) for (first, _), result in results.items()]
    names = list(dict.fromkeys(name for row in rows for name in row))
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(names)
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    text = buffer.getvalue()
    # Excel needs the mark to read accents, and plain readers trip over it.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    write_atomically(Path(path), text.encode(encoding, "backslashreplace"))


def _row(document: Document, entrant: Document, result: Document) -> dict[str, Any]:
    reasons = [reason for other in document["results"] for reason in other["end_reasons"]]
    return {
        **{key: result[key] for key in ("agent", "opponent", "n")},
        **_estimate(result, "win_rate"),
        **_estimate(result, "mean_points"),
        **{key: result.get(key) for key in ("hands", "stall_rate", "truncated_rate", "forfeits")},
        **_prefixed("end", dict.fromkeys(reasons, 0.0) | result["end_reasons"]),
        **_estimate(entrant, "rating"),
        **_prefixed("style", entrant.get("style") or {}),
        **{key: document.get(key) for key in ("game", "preset", "episode", "seed", "suite")},
        "rules": " ".join(changed_rules(setup_of(document))),
        "format": FORMAT,
    }


def _estimate(holder: Document, key: str) -> dict[str, Any]:
    low, high = holder.get(f"{key}_ci") or (None, None)
    return {key: holder.get(key), f"{key}_low": low, f"{key}_high": high}


def _prefixed(prefix: str, values: Document) -> dict[str, Any]:
    return {"_".join([prefix, *label.split()]): value for label, value in values.items()}


def _cell(cell: Any) -> Any:
    """Whole numbers have one spelling, and a spreadsheet must not run a name as a formula."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
