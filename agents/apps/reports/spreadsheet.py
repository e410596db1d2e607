"""A results document as CSV: a row for each ordered pair, or for each agent at a table."""

import csv
import io
from pathlib import Path
from typing import Any

from agents.arena.results.document import Row, changed_rules, counting_note, seating, setup_of
from agents.arena.results.model import Document
from agents.arena.results.sheets import as_cell, encoding_for
from agents.files import write_atomically
from rummy_env import Setup


def write_csv(path: Path, document: Document) -> None:
    entrants, results = seating(document)
    reasons = {reason: 0.0 for result in results.values() for reason in result["end_reasons"]}
    terms = {key: document.get(key) for key in ("game", "preset", "episode", "seed", "suite")}
    setup = setup_of(document)
    terms |= {"rules": " ".join(changed_rules(setup)), "format": document["format"]}
    counting = {"par": 1 / setup.sides, "counting": counting_note(document)}
    rows = [
        _row(entrants[first], result, reasons, terms) | counting
        for (first, _), result in results.items()
    ]
    _write_rows(path, rows)


def write_table_csv(path: Path, setup: Setup, document: Row) -> None:
    """The agents of one table, and then its partnerships."""
    terms = {key: document[key] for key in ("game", "preset", "episode", "seed")}
    terms |= {"rules": " ".join(changed_rules(setup)), "format": document["format"]}
    rows = [
        {"agent": score["name"], "kind": kind, "n": score["n"]}
        | _estimate(score, "win_rate")
        | _estimate(score, "mean_points")
        | {key: score.get(key) for key in ("seats", "version", "forfeits")}
        | terms
        | {"par": 1 / setup.sides}
        for kind in ("agent", "partnership")
        for score in document[f"{kind}s"]
    ]
    _write_rows(path, rows)


def _write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(names)
    writer.writerows([as_cell(row.get(name)) for name in names] for row in rows)
    text = buffer.getvalue()
    write_atomically(Path(path), text.encode(encoding_for(text), "backslashreplace"))


def _row(entrant: Row, result: Row, reasons: dict[str, float], terms: Row) -> dict[str, Any]:
    return {
        **{key: result[key] for key in ("agent", "opponent", "n")},
        **_estimate(result, "win_rate"),
        **_estimate(result, "mean_points"),
        **{key: result.get(key) for key in ("hands", "stall_rate", "truncated_rate", "forfeits")},
        **_prefixed("end", reasons | result["end_reasons"]),
        **_estimate(entrant, "rating"),
        **_prefixed("style", entrant.get("style") or {}),
        **terms,
        **{
            key: result.get(key)
            for key in ("no_winner_rate", "version", "opponent_version", "met_in_training")
        },
    }


def _estimate(holder: Row, key: str) -> dict[str, Any]:
    low, high = holder.get(f"{key}_ci") or (None, None)
    return {key: holder.get(key), f"{key}_low": low, f"{key}_high": high}


def _prefixed(prefix: str, values: Row) -> dict[str, Any]:
    return {"_".join([prefix, *label.split()]): value for label, value in values.items()}
