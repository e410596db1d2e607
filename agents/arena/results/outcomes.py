"""Each deal's outcome as columns, and the file that holds them."""

import contextlib
import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.arena.results.sheets import as_cell, encoding_for
from rummy_env.files import replacing, writing
from rummy_env.jit import Array

FORMAT = 1
_ROWS_AT_ONCE = 50_000

Columns = dict[str, Array]


def as_names(names: Iterable[object]) -> Array:
    """Objects, so that a long name is not copied into every row."""
    return np.array(list(map(str, names)), object)


def write_outcomes(path: Path, columns: Columns, terms: Mapping[str, Any]) -> None:
    """Every row ends with the `terms`, so that files can be stacked."""
    terms = {**terms, "format": FORMAT}
    names = {name for column in columns.values() if column.dtype == object for name in column}
    encoding, ending = encoding_for("".join(names)), list(map(as_cell, terms.values()))
    is_device = path.exists() and not path.is_file()  # Such as /dev/stdout.
    with (
        writing(path),
        contextlib.nullcontext(path) if is_device else replacing(path) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow([*columns, *terms])
        for start in range(0, len(columns["deal"]), _ROWS_AT_ONCE):
            part = (column[start : start + _ROWS_AT_ONCE].tolist() for column in columns.values())
            writer.writerows([*map(as_cell, row), *ending] for row in zip(*part, strict=True))
