"""Our wrappers around numba: `kernel`, `routine`, `entry_point` and `Hook`."""

import contextlib
import sys
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler, event, types
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from rummy_env.jit.cache import cache_for

Record: TypeAlias = Any
"""One element of a structured array; inside a kernel its fields are attributes."""

Array: TypeAlias = np.ndarray[Any, Any]

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels fill buffers that their callers own, so they need no reference counts.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Pipeline(compiler.Compiler):
    def _compile_bytecode(self) -> Any:
        # numba numbers symbols per process, so code for two games that two processes cached
        # could share a name, and the one loaded second would run the first's instructions.
        self.state.func_id.unique_id = uuid.uuid4().int >> 64
        return super()._compile_bytecode()


class _KernelPipeline(_Pipeline):
    """Stops at LLVM's intermediate code. numba would optimise and assemble every kernel, and then
    again inside each of its callers, although only entry points ever run."""

    def _compile_bytecode(self) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = library = state.targetctx.codegen().create_library(state.func_id.func_name)
        library._optimize_functions = lambda _: None
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        result = super()._compile_bytecode()._replace(entry_point=object())
        if not state.flags.forceinline:
            library.get_function(result.fndesc.llvm_func_name).add_function_attribute("noinline")
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [library])
        return result


def _widened(argument: Any) -> Any:
    if isinstance(argument, types.Integer | types.IntEnumMember):
        return types.int64
    return types.unliteral(argument)


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # One compile for int8 fields, constants and enums alike.
        return super().get_call_template(tuple(map(_widened, args)), kws)

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        return super().fold_argument_types(tuple(map(_widened, args)), kws)  # For recursion.

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is a kernel: call it from an entry point")


def kernel(function: Function) -> Function:
    """Compile a function that only other compiled functions call. Its integers are int64."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=_KernelPipeline))


def routine(function: Function) -> Function:
    """A kernel that is large or calls itself, and so is not copied into each of its callers."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": False}
    return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=_KernelPipeline))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and checks nothing."""
    options = _OPTIONS | {"nogil": True}
    compiled = CPUDispatcher(function, targetoptions=options, pipeline_class=_Pipeline)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def owned_by(owner: str) -> tuple[Any, ...]:
    """A field of no size that names a record's owner. numba tells records apart by their fields,
    so without it two games with the same layout would share their kernels."""
    return (f"of {owner}", "i1", (0,))


class Hook:
    """A kernel that each game supplies, picked at compile time by its first argument's dtype.

    Passing the game's kernel as an argument instead would defeat the disk cache.
    """

    def __init__(self, default: Callable[..., Any] | None = None) -> None:
        self._kernels: dict[Any, Callable[..., Any]] = {}

        def chosen(first: Any) -> Any:
            return types.Dispatcher(self._kernels.get(first, default) or self._kernels[first])

        def call(*args: Any) -> Any:
            raise TypeError("a hook can be called from compiled code only")

        class Typing(AbstractTemplate):
            key = call

            def generic(self, args: Any, kws: Any) -> Any:
                return self.context.resolve_function_type(chosen(args[0]), args, kws)

        infer_global(call, types.Function(Typing))

        @lower_builtin(call, types.VarArg(types.Any))
        def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return context.get_function(chosen(signature.args[0]), signature)(builder, args)

        self.call = call

    def register(self, dtype: np.dtype[Any], function: Callable[..., Any]) -> None:
        first = self._kernels.setdefault(numba.from_dtype(dtype), function)
        if first is not function:
            raise TypeError(
                f"{function.__module__}.{function.__name__} cannot take the place of "
                f"{first.__module__}.{first.__name__} for the same record; "
                "give each game a Rules class of its own"
            )


class _Announcer(event.Listener):
    def __init__(self, what: str) -> None:
        self._message = f"rummy-env: compiling {what} (first use only)...\n"

    def on_start(self, _: Any) -> None:
        sys.stderr.write(self._message)
        sys.stderr.flush()
        self._message = ""

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def announcing(what: str) -> Iterator[None]:
    """Tell the user if, and only if, something has to be compiled inside this block."""
    with event.install_listener("numba:compile", _Announcer(what)):
        yield
