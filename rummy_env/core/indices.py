"""These functions check a user's choice of rows."""

from typing import Any

import numpy as np

from rummy_env.errors import MAX_GAMES, InvalidInput, length, shown
from rummy_env.jit import Array


class NoSuchRow(InvalidInput, IndexError):
    pass


def _array_of(values: Any, wanted: str) -> Array:
    if isinstance(values, list | tuple | range) and length(values) > MAX_GAMES:
        raise InvalidInput(f"expected {wanted}, and at most {MAX_GAMES:,} of them")
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:  # Ragged, or a tensor on a GPU.
        raise InvalidInput(f"expected {wanted}: {error}") from None


def marked_rows(where: Any, count: int) -> Array:
    marks = _array_of(where, f"{count} booleans")
    if marks.shape != (count,) or marks.dtype != bool:
        raise InvalidInput(f"expected {count} booleans, not {marks.dtype} of shape {marks.shape}")
    return np.flatnonzero(marks)


def rows_named(index: Any, count: int, what: str) -> Array:
    """Select rows by a slice, by numbers, which may count from the end, or by a boolean for
    each."""
    wanted = f"a slice, a list of whole numbers, or a boolean for each {what}"
    if isinstance(index, slice):
        try:
            return np.arange(count)[index]
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"expected {wanted}: {error}") from None
    rows = _array_of(index, wanted)
    if rows.ndim == 1 and rows.dtype == bool:
        return marked_rows(rows, count)
    if rows.ndim != 1 or (rows.dtype.kind not in "iu" and rows.size) or rows.size > MAX_GAMES:
        raise InvalidInput(f"expected {wanted}, not {shown(index)}")
    for end in (int(rows.min()), int(rows.max())) if rows.size else ():
        if not -count <= end < count:
            raise NoSuchRow(f"there is no {what} {end} among {count}")
    return rows.astype(np.intp) % max(count, 1)
