"""This compiles through numba's public interface, for a numba on which `tuned.py` fails.

Nothing is cached, because numba's own cache misses edits to what a function calls.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload


def kernel(function: Callable[..., Any], is_inlined: bool) -> Any:
    whole_numbers = [name for name, kind in function.__annotations__.items() if kind is int]
    return numba.njit(
        function, error_model="numpy", locals=dict.fromkeys(whole_numbers, numba.int64)
    )


def entry_point(function: Callable[..., Any]) -> Any:
    return numba.njit(function, error_model="numpy", nogil=True)


def switch(chosen: Callable[[Any], Any]) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        raise TypeError("a hook can be called from compiled code only")

    @overload(call, strict=False)
    def _(*args: Any) -> Any:
        picked = chosen(args[0])
        return lambda *args: picked(*args)

    return call
