"""A disk cache for compiled entry points that is never stale.

numba's own cache watches only the file that holds a function, so it misses edits to what the
function calls. It also keeps one index per function, which two processes that compile different
games at once can corrupt. This one stamps each entry with all the sources, in a file of its own.
"""

import contextlib
import functools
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

_PACKAGE = Path(__file__).resolve().parents[1]
_PYTHON = f"{sys.version} {sysconfig.get_config_var('EXT_SUFFIX')}"
"""Compiled code calls into the interpreter, so it needs the same version and ABI."""
_SEAL_SIZE = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    """The cache for one entry point; a dummy where no folder at all is writable."""
    try:
        return _Cache(function)
    except RuntimeError:
        return NullCache()


@functools.cache
def _digest(folder: Path) -> bytes:
    digest = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode())
    for source in sorted(folder.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # A kernel may call the engine and its neighbours, and nothing else.
        stamp = _digest(_PACKAGE) + _digest(Path(function.__code__.co_filename).resolve().parent)
        self._cache_file = _Files(Path(self.cache_path), function.__name__, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, which takes longer than the load.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _Files:
    def __init__(self, folder: Path, name: str, stamp: bytes) -> None:
        self._folder, self._name, self._stamp = folder, name, stamp

    def _path(self, key: Any) -> Path:
        terms = f"{key} {numba.config.BOUNDSCHECK} {_PYTHON}"
        identity = hashlib.sha256(terms.encode()).hexdigest()
        return self._folder / f"{self._name}-{identity[:20]}.kernel"

    def _seal(self, code: bytes) -> bytes:
        """It fails for other sources, and for damaged code, which would crash the process."""
        return hashlib.sha256(self._stamp + code).digest()

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            content = self._path(key).read_bytes()
            seal, code = content[:_SEAL_SIZE], content[_SEAL_SIZE:]
            if seal == self._seal(code):
                return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            code = numba.core.serialize.dumps(compiled)
            draft.write_bytes(self._seal(code) + code)
            draft.replace(self._path(key))
        except OSError:  # A full disk costs the next process a compile, not this one its work.
            draft.unlink(missing_ok=True)
