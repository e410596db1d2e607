"""What all our CSV files share."""

from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_cell(value: Any) -> Any:
    """Whole numbers have one spelling, and a spreadsheet must not run a name as a formula."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def encoding_for(text: str) -> str:
    """Excel needs the mark to read accents, and plain readers trip over it."""
    return "ascii" if text.isascii() else "utf-8-sig"
