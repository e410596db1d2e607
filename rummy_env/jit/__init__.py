"""This package compiles Python with numba. No other folder imports numba.

A `kernel` is called from compiled code only, and is copied into its callers. A `routine` is a
kernel that is too large for that, or calls itself. An `entry_point` is called from Python. A
`Hook` stands for a kernel that each game supplies.
"""

from rummy_env.jit.decorators import (
    Array,
    Record,
    entry_point,
    keeps_compiled_code,
    kernel,
    routine,
)
from rummy_env.jit.hooks import Hook, owned_by

__all__ = [
    "Array",
    "Hook",
    "Record",
    "entry_point",
    "keeps_compiled_code",
    "kernel",
    "owned_by",
    "routine",
]
