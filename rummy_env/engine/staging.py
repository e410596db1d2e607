"""Observations that outgrow the processor's cache are written faster around it than through it.

Timed in turns with MAX_CACHED_BYTES as it is and as infinity, on 32 MB of cache, a `Batch` with
planes steps 1.3 times as fast with 1,024 games of kalooki, and 1.2 times with 3,072 of gin.
"""

import contextlib
import math
from pathlib import Path

import numpy as np

from rummy_env.jit import Array
from rummy_env.jit.intrinsics import STREAM_FLOATS

NO_STAGING = np.empty((0, 0), np.float32)
_LARGEST_HEAP_BLOCK = 31 * 2**20


def _cache_bytes() -> float:
    with contextlib.suppress(OSError, ValueError):
        size = Path("/sys/devices/system/cpu/cpu0/cache/index3/size").read_text()
        return 1024 * int(size.strip().removesuffix("K"))
    return math.inf


# A caller still holds the last step's observations, and the games and other cores need room too.
MAX_CACHED_BYTES = _cache_bytes() / 6


def keep_freed_memory() -> None:
    """Stop glibc from returning freed memory to the system and faulting it in again at each step.
    It stops once it has seen a block larger than all that is freed. This one is never touched."""
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)


def staging_for(out: Array) -> Array:
    """Return rows for `drivers.encode` to work in, or none if it should write `out` directly."""
    if out.nbytes <= MAX_CACHED_BYTES or out.ctypes.data % (STREAM_FLOATS * out.itemsize):
        return NO_STAGING
    return np.empty((STREAM_FLOATS, out.shape[1]), np.float32)
