"""This module aligns a table of text for a terminal."""

from collections.abc import Sequence

from rummy_env.errors import printable


def columns(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Align cells: the first `text_columns` to the left, and the rest to the right."""
    rows = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
