"""Work on all cores. Compiled code releases the interpreter, so threads are enough."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Part = TypeVar("Part")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One a process, since a fork does not copy threads."""
    return ThreadPoolExecutor(cores())


def run_all(work: Callable[[Part], None], parts: Sequence[Part]) -> None:
    """The calling thread takes the first part. No part is still running when this ends."""
    others = [_pool(os.getpid()).submit(work, part) for part in parts[1:]]
    try:
        work(parts[0])
        for other in others:
            other.result()
    except BaseException:
        wait(others)
        raise
