"""These decorators mark the code to compile, and choose among the three ways to run it."""

import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from rummy_env.jit import plain, sources, stock

Record: TypeAlias = Any
"""A record is one element of a structured array; inside a kernel its fields are attributes."""

Array: TypeAlias = np.ndarray[Any, Any]

Function = TypeVar("Function", bound=Callable[..., Any])


def _choose_compiler() -> ModuleType:
    if plain.IS_CHOSEN:
        return plain
    try:
        from rummy_env.jit import tuned

        tuned.check()
    except Exception as error:  # A numba that has changed inside may raise anything.
        warnings.warn(
            f"rummy-env cannot tune numba {numba.__version__} ({type(error).__name__}), so it "
            "plays more slowly and compiles in every process; upgrade rummy-env, or install "
            "an earlier numba",
            stacklevel=1,
        )
        return stock
    return tuned


COMPILER = _choose_compiler()

_JOBS: dict[Callable[..., Any], str] = {}


def kernel(function: Function) -> Function:
    """Compile a function that only other compiled functions call. Its integers are int64."""
    return cast(Function, COMPILER.kernel(function, is_inlined=True))


def routine(function: Function) -> Function:
    """Compile a kernel that is large or calls itself, and so is not copied into each of its
    callers."""
    return cast(Function, COMPILER.kernel(function, is_inlined=False))


def entry_point(job: str) -> Callable[[Function], Function]:
    """Compile a function that Python calls, when it is first called. It checks nothing.

    `job` is for the notice that the user then gets, as "rules" in "compiling gin's rules".
    """

    def decorate(function: Function) -> Function:
        _JOBS[function] = job
        return cast(Function, COMPILER.entry_point(function))

    return decorate


def keeps_compiled_code() -> bool:
    """Return whether what one process compiles is there for the next."""
    return COMPILER not in (plain, stock) and COMPILER.has_cache()


class _CompileNotice(event.Listener):
    """numba calls it only for what is not in the cache."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def on_start(self, started: Any) -> None:
        if job := _JOBS.get(started.data["dispatcher"].py_func):
            game = sources.game_named_in(started.data["args"])
            what = f"{game}'s {job}" if game else f"the {job}"
            if what not in self._announced:
                self._announced.add(what)
                print(f"rummy-env: compiling {what} (first use only)...", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
