"""A disk cache for compiled entry points that is never stale.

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
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from rummy_env.jit import sources

_LIBRARIES = f"{numba.__version__} {llvmlite.__version__} {np.__version__}"
_PYTHON = f"{sys.version} {sysconfig.get_config_var('EXT_SUFFIX')}"
"""Compiled code calls into the interpreter, so it needs the same version and ABI."""
_SEAL_SIZE = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    """The cache for one entry point; a dummy where no folder at all is writable."""
    try:
        return _Cache(function)
    except RuntimeError:
        return NullCache()


class _Cache(FunctionCache):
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
        self._folder, self._name, self._module = folder, function.__name__, function.__module__

    def _path(self, key: Any) -> Path:
        terms = f"{key} {numba.config.BOUNDSCHECK} {_PYTHON}"
        identity = hashlib.sha256(terms.encode()).hexdigest()
        return self._folder / f"{self._name}-{identity[:20]}.kernel"

    def _seal(self, key: Any, code: bytes) -> bytes:
        """It fails for other sources, and for damaged code, which would crash the process."""
        stamp = sources.stamp(self._module, key[0])
        return hashlib.sha256(_LIBRARIES.encode() + stamp + code).digest()

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            content = self._path(key).read_bytes()
            seal, code = content[:_SEAL_SIZE], content[_SEAL_SIZE:]
            if seal == self._seal(key, code):
                return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            code = numba.core.serialize.dumps(compiled)
            draft.write_bytes(self._seal(key, code) + code)
            draft.replace(self._path(key))
        except OSError:  # A full disk costs the next process a compile, not this one its work.
            draft.unlink(missing_ok=True)
