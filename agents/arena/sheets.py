"""What all our CSV files share."""

import re
from pathlib import Path
from typing import Any

from agents.outputs import Kind, check_writable, head_of
from rummy_env.files import writing

OUTCOMES = Kind("a file of outcomes", (".csv",), r"deal.(side|seating).")
TABLE_SHEET = Kind("a table's CSV file", (".csv",), r"agent.kind.")

_FORMULA_STARTS = ("=", "+", "-", "@")


def check_sheet(path: Path, kind: Kind) -> None:
    """One of its own kind may be replaced, whatever its suffix."""
    with writing(path):
        is_own = re.match(kind.start, head_of(path))
    check_writable(path, None if is_own else kind)


def as_cell(value: Any) -> Any:
    """Whole numbers have one spelling, and a spreadsheet must not run a name as a formula."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def encoding_for(text: str) -> str:
    """Excel needs the mark to read accents, and plain readers trip over it."""
    return "ascii" if text.isascii() else "utf-8-sig"
