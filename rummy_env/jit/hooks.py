"""A hook is a kernel that each game supplies."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from rummy_env.jit import sources
from rummy_env.jit.decorators import COMPILER


def owned_by(owner: str) -> tuple[Any, ...]:
    """Return a field of no size that names a record's owner, a module or a class in one.

    numba tells records apart by their fields, so without it two games with the same layout would
    share their kernels.
    """
    return (sources.OWNER_PREFIX + owner, "i1", (0,))


class Hook(sources.Switch):
    """This kernel is picked at compile time by its first argument's dtype. Call it by `call`.

    Passing the game's kernel as an argument instead would defeat the disk cache.
    """

    def __init__(self, default: Callable[..., Any] | None = None) -> None:
        self.kernels = {}

        def chosen(record: Any) -> Any:
            return self.kernels.get(record, default) or self.kernels[record]

        self.call: Callable[..., Any] = COMPILER.switch(chosen)

    def is_registered(self, dtype: np.dtype[Any]) -> bool:
        return numba.from_dtype(dtype) in self.kernels

    def register(self, dtype: np.dtype[Any], function: Callable[..., Any]) -> None:
        first = self.kernels.setdefault(numba.from_dtype(dtype), function)
        if first is not function:
            raise TypeError(
                f"{function.__module__}.{function.__name__} cannot take the place of "
                f"{first.__module__}.{first.__name__} for the same record; "
                "give each game a Rules class of its own"
            )
        sources.remember(function.__module__)
