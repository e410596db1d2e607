"""This disk cache for compiled entry points is never stale.

numba's own cache watches only the file that holds a function, so it misses edits to what the
function calls. It also keeps one index per function, which two processes that compile different
games at once can corrupt. This one stamps each entry with all its sources, in a file of its own.
"""

import contextlib
import hashlib
import pickle
import sys
import sysconfig
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    InTreeCacheLocator,
    NullCache,
    UserProvidedCacheLocator,
)
from numba.core.runtime import rtsys

from rummy_env.jit import sources

_LIBRARIES = f"{numba.__version__} {llvmlite.__version__} {np.__version__}"
_PYTHON = f"{sys.version} {sysconfig.get_config_var('EXT_SUFFIX')}"
"""Compiled code calls into the interpreter, so it needs the same version and ABI."""
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    """Return the cache for one entry point, or a dummy for a function that has no source file."""
    try:
        return _Cache(function)
    except RuntimeError:
        return NullCache()


def can_save(function: Callable[..., Any]) -> bool:
    cache = cache_for(function)
    return isinstance(cache, _Cache) and not isinstance(cache._impl.locator, _ReadOnlyLocator)


class _ReadOnlyLocator(InTreeCacheLocator):
    """numba accepts only a folder that it can write to, and without one would read nothing."""

    def ensure_cache_path(self) -> None:
        pass


class _Locators(CompileResultCacheImpl):
    _locator_classes = (*CompileResultCacheImpl._locator_classes, _ReadOnlyLocator)


def _read_only_folders(function: Callable[..., Any]) -> list[Path]:
    """Return the folders that this user cannot write to, but that `rummy compile` may have
    filled."""
    file, kinds = function.__code__.co_filename, [InTreeCacheLocator]
    if numba.config.CACHE_DIR:
        kinds.append(UserProvidedCacheLocator)
    return [
        Path(kind(function, file).get_cache_path())
        for kind in kinds
        if kind.from_function(function, file) is None
    ]


class _Cache(FunctionCache):
    _impl_class = _Locators

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources.remember(function.__module__)
        self._cache_file = _Files(Path(self.cache_path), function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, which takes longer than the load.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _Files:
    """numba's key for an entry begins with the types of the arguments."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, function
        self._name, self._module = function.__name__, function.__module__

    def _file_name(self, key: Any) -> str:
        terms = f"{key} {numba.config.BOUNDSCHECK} {_PYTHON}"
        identity = hashlib.sha256(terms.encode()).hexdigest()
        return f"{self._name}-{identity[:20]}.kernel"

    def _checksum(self, key: Any, code: bytes) -> bytes:
        """It fails for other sources, and for damaged code, which would crash the process."""
        stamp = sources.stamp(self._module, key[0])
        return hashlib.sha256(_LIBRARIES.encode() + stamp + code).digest()

    def load(self, key: Any) -> Any:
        for folder in [self._folder, *_read_only_folders(self._function)]:
            with contextlib.suppress(OSError):
                content = (folder / self._file_name(key)).read_bytes()
                checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if checksum == self._checksum(key, code):
                    return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            code = numba.core.serialize.dumps(compiled)
            draft.write_bytes(self._checksum(key, code) + code)
            draft.replace(self._folder / self._file_name(key))
        except OSError:  # A full disk costs the next process a compile, not this one its work.
            with contextlib.suppress(OSError):
                draft.unlink()
