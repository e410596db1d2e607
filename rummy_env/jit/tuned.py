"""This is the usual compiler. Only this file and `cache.py` use numba's internals.

Against `stock.py`, it widens integers so that a kernel compiles once, counts no references, and
optimises entry points alone. That makes compiling quicker, and the compiled code faster.
"""

import gc
import uuid
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite.binding import Linkage
from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from rummy_env.jit.cache import cache_for, can_save

TESTED_NUMBA = ("0.66", "0.67", "0.68")

# Kernels fill buffers that their callers own, so they need no reference counts.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _KernelLibrary(JITCodeLibrary):
    """This stops at LLVM's intermediate code. numba would link, optimise and assemble every kernel,
    and then again inside each of its callers, although only entry points ever run."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def finalize(self) -> None:
        self._finalized = True


class _EntryLibrary(JITCodeLibrary):
    _linking_libraries: list[Any]

    def _optimize_functions(self, module: Any) -> None:
        pass

    def finalize(self) -> None:
        called = dict.fromkeys(self._linking_libraries)
        waiting = list(called)
        while waiting:
            if isinstance(library := waiting.pop(), _KernelLibrary):
                waiting += [other for other in library._linking_libraries if other not in called]
                called |= dict.fromkeys(library._linking_libraries)
        own = {
            function.name
            for function in self._final_module.functions
            if not function.is_declaration
        }
        for library in called:
            if isinstance(library, _KernelLibrary):
                self._final_module.link_in(library._final_module, preserve=True)
        for function in self.get_defined_functions():
            if function.name not in own and function.linkage == Linkage.external:
                function.linkage = "linkonce_odr"  # It is dropped once its callers have copies.
        self._linking_libraries = [each for each in called if not isinstance(each, _KernelLibrary)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """numba would first make another pass, to prune reference counts."""
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        """Set aside the copy that callers link, before making machine code rewrites the module.
        That merges stack slots without their alignments, so a later copy could crash."""
        self._finalized = True
        self._get_module_for_linking()
        super()._finalize_final_module()


class _Pipeline(compiler.Compiler):
    def _compile_into(self, library_class: type) -> Any:
        state = self.state
        # numba numbers symbols per process, so code for two games that two processes cached
        # could share a name, and the one loaded second would run the first's instructions.
        state.func_id.unique_id = uuid.uuid4().int >> 64
        state.library = library_class(state.targetctx.codegen(), state.func_id.func_name)
        state.library.enable_object_caching()
        return super()._compile_bytecode()


class _KernelPipeline(_Pipeline):
    def _compile_bytecode(self) -> Any:
        state = self.state
        state.flags.no_compile = True
        result = self._compile_into(_KernelLibrary)._replace(entry_point=object())
        if not state.flags.forceinline:
            function = state.library.get_function(result.fndesc.llvm_func_name)
            function.add_function_attribute("noinline")
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [state.library])
        return result


class _EntryPipeline(_Pipeline):
    def _compile_bytecode(self) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # Nearly all that numba makes is kept, so the collector would only walk it.
        try:
            return self._compile_into(_EntryLibrary)
        finally:
            if was_collecting:
                gc.enable()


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


def kernel(function: Callable[..., Any], is_inlined: bool) -> Any:
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": is_inlined}
    return _Kernel(function, targetoptions=options, pipeline_class=_KernelPipeline)


def entry_point(function: Callable[..., Any]) -> Any:
    options = _OPTIONS | {"nogil": True}
    compiled = CPUDispatcher(function, targetoptions=options, pipeline_class=_EntryPipeline)
    compiled._cache = cache_for(function)
    return compiled


def switch(chosen: Callable[[Any], Any]) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        raise TypeError("a hook can be called from compiled code only")

    class Typing(AbstractTemplate):
        key = call

        def generic(self, args: Any, kws: Any) -> Any:
            return self.context.resolve_function_type(types.Dispatcher(chosen(args[0])), args, kws)

    infer_global(call, types.Function(Typing))

    @lower_builtin(call, types.VarArg(types.Any))
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        picked = types.Dispatcher(chosen(signature.args[0]))
        return context.get_function(picked, signature)(builder, args)

    return call


def _sum_up_to(last: int) -> int:
    return last + _recursive_sum(last - 1) if last else 0


def _trial(numbers: Any) -> int:
    return _switched_sum(numbers[0])


_recursive_sum = kernel(_sum_up_to, is_inlined=False)
_switched_sum = switch(lambda _: _recursive_sum)


def check() -> None:
    """Raise if this numba is one that we have not tested, and it fails a trial of all the above.
    The trial is cached, and so is compiled only once."""
    if numba.__version__.rpartition(".")[0] not in TESTED_NUMBA:
        for _ in range(2):  # The second time from the cache.
            if entry_point(_trial)(np.array([100], np.int8)) != sum(range(101)):
                raise ArithmeticError("the trial gave a wrong sum")


def has_cache() -> bool:
    return can_save(_trial)
