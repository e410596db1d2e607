"""numba finds an entry point's machine code by its arguments' types, anew at every call. For a
single game, that takes twice as long as the code itself."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from rummy_env.jit import plain

_numba_type = functools.cache(numba.from_dtype)  # A state's takes milliseconds.


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return numba.types.Array(_numba_type(value.dtype), value.ndim, "C")
    return numba.typeof(value)


class FixedTypes:
    """`call` runs an entry point, and finds its machine code only the first time. So every call
    must pass the same types as the first, and contiguous arrays. Nothing checks that it does."""

    call: Callable[..., Any]

    def __init__(self, entry_point: Any) -> None:
        def first_call(*args: Any) -> Any:
            self.call = entry_point.compile(tuple(map(_type_of, args)))
            return self.call(*args)

        self.call = entry_point if plain.IS_CHOSEN else first_call
