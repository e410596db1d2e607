"""Work on all cores. Compiled code releases the interpreter, so threads are enough.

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

_WAKING_SECONDS = 0.25
"""Windows notices Ctrl-C only between waits."""


class Lock(_thread.RLock):  # type: ignore[misc]
    """For an object that may be copied or pickled: the copy gets a new one."""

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


def _answer(work: Callable[[Part], Any], part: Part, replies: SimpleQueue[Any]) -> None:
    try:
        replies.put((part, work(part), None))
    except BaseException as error:
        replies.put((part, None, error))


def _next_reply(replies: SimpleQueue[Any]) -> tuple[Any, Any]:
    while True:
        with contextlib.suppress(Empty):
            part, result, error = replies.get(timeout=_WAKING_SECONDS)
            break
    if error is not None:
        raise error
    return part, result


@functools.cache
def _crew(process: int) -> SimpleQueue[Any]:
    """One a process, since a fork does not copy threads."""
    tasks: SimpleQueue[Any] = SimpleQueue()

    def serve() -> None:
        while True:
            _answer(*tasks.get())

    for _ in range(cores()):
        threading.Thread(target=serve, daemon=True).start()
    return tasks


def run_all(work: Callable[[Part], None], parts: Sequence[Part]) -> None:
    """For short work. The calling thread takes the first part, and standing threads the others.
    If this raises, those may still be running."""
    replies: SimpleQueue[Any] = SimpleQueue()
    for part in parts[1:]:
        _crew(os.getpid()).put((work, part, replies))
    work(parts[0])
    for _ in parts[1:]:
        _next_reply(replies)


class Background(Generic[Result]):
    """Long work, begun at once on a thread of its own."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._replies: SimpleQueue[Any] = SimpleQueue()
        task = (lambda _: work(), None, self._replies)
        threading.Thread(target=_answer, args=task, daemon=True).start()

    def result(self) -> Result:
        """Waits for it. Ask once."""
        return _next_reply(self._replies)[1]


def each_in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], count: int
) -> Generator[tuple[Part, Result], None, None]:
    """For long work: each part with its result, as it is finished. The calling thread only waits,
    so Ctrl-C reaches it at once; no further part is then begun."""
    waiting, replies = deque(parts), SimpleQueue[Any]()

    def serve() -> None:
        with contextlib.suppress(IndexError):
            while True:
                _answer(work, waiting.popleft(), replies)

    try:
        for _ in range(min(count, len(parts))):
            threading.Thread(target=serve, daemon=True).start()
        for _ in parts:
            yield _next_reply(replies)
    finally:
        waiting.clear()
