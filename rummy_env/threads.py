"""These functions spread work over all cores. Compiled code releases the interpreter, so threads
are enough.

`concurrent.futures` will not do here. Ctrl-C can leave its locks held, and its threads keep a
process from exiting. These are daemons, and meet only at queues that are written in C.
"""

import _thread
import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from itertools import starmap
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

_POLL_SECONDS = 0.25
"""Windows notices Ctrl-C only between waits."""


class Lock(_thread.RLock):  # type: ignore[misc]
    """An object with this lock can be copied or pickled, and the copy gets a new lock."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def commit(*changes: tuple[object, dict[str, Any]]) -> None:
    """Set some objects' attributes, all or none: no Python runs in between to be interrupted."""
    updates = []
    for owner, values in changes:
        updates.append((owner.__dict__, values))
    any(starmap(dict.update, updates))  # Each gives None, so `any` makes them all.


def _run_task(work: Callable[[Part], Any], part: Part, replies: SimpleQueue[Any]) -> None:
    try:
        replies.put((part, work(part), None))
    except BaseException as error:
        replies.put((part, None, error))


def _next_reply(replies: SimpleQueue[Any]) -> tuple[Any, Any]:
    while True:
        with contextlib.suppress(Empty):
            part, result, error = replies.get(timeout=_POLL_SECONDS)
            break
    if error is not None:
        raise error
    return part, result


@functools.cache
def _thread_pool(process: int) -> SimpleQueue[Any]:
    """Start the threads once in each process, since a fork does not copy them."""
    tasks: SimpleQueue[Any] = SimpleQueue()

    def serve() -> None:
        while True:
            _run_task(*tasks.get())

    for _ in range(cores()):
        threading.Thread(target=serve, daemon=True).start()
    return tasks


def run_all(work: Callable[[Part], None], parts: Sequence[Part]) -> None:
    """Run short tasks. The calling thread takes the first part, and standing threads the others. If
    this raises, those may still be running."""
    replies: SimpleQueue[Any] = SimpleQueue()
    for part in parts[1:]:
        _thread_pool(os.getpid()).put((work, part, replies))
    work(parts[0])
    for _ in parts[1:]:
        _next_reply(replies)


class Background(Generic[Result]):
    """This starts a long task at once, on a thread of its own."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._replies: SimpleQueue[Any] = SimpleQueue()
        task = (lambda _: work(), None, self._replies)
        threading.Thread(target=_run_task, args=task, daemon=True).start()

    def result(self) -> Result:
        """Wait for the result. Call this only once."""
        return _next_reply(self._replies)[1]


def map_in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], count: int
) -> Generator[tuple[Part, Result], None, None]:
    """Run long tasks, and yield each part with its result as it finishes. The calling thread only
    waits, so Ctrl-C reaches it at once; no further part is then begun."""
    waiting, replies = deque(parts), SimpleQueue[Any]()

    def serve() -> None:
        with contextlib.suppress(IndexError):
            while True:
                _run_task(work, waiting.popleft(), replies)

    try:
        for _ in range(min(count, len(parts))):
            threading.Thread(target=serve, daemon=True).start()
        for _ in parts:
            yield _next_reply(replies)
    finally:
        waiting.clear()
