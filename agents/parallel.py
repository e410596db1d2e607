"""This module runs tasks in other processes: on this machine, or on a Ray cluster.

Ray is imported only here, and only when it is asked for. We join a cluster, and never start one.
"""

import abc
import contextlib
import functools
import importlib.util
import logging
import multiprocessing
import os
import re
import signal
import socket
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any, NamedTuple

import cloudpickle

from rummy_env import IllegalMove, InvalidInput
from rummy_env.errors import flag, shown, whole_number
from rummy_env.threads import cores, map_in_threads

MAX_RETRIES = 5
_MAX_QUEUED_ON_RAY = 2000
_CONNECT_SECONDS = 5
_POLL_SECONDS = 0.25
"""Windows notices Ctrl-C only between waits."""
_ADDRESS = re.compile(r"(?:ray://)?\[?(?P<host>[\w.:-]+?)\]?:(?P<port>\d{1,5})")


class Task(NamedTuple):
    """A task is one call of a function, with the cores and GPUs to reserve for it."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    cpus: int = 1
    gpus: int = 0


class Pool(abc.ABC):
    """A pool runs tasks, and repeats one whose worker dies or runs out of memory."""

    max_cpus: int
    max_gpus: int
    """One task can get at most this many GPUs, and `max_cpus` cores."""
    _lost_worker_errors: tuple[type[BaseException], ...]

    def __init__(self) -> None:
        self._running: dict[Any, tuple[int, int]] = {}
        """This maps each started task's handle to its index and its number of failures."""

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Yield each task's index and result once, in any order."""
        waiting = deque((index, 0) for index in range(len(tasks)))
        while waiting or self._running:
            while waiting and self._has_room_for(task := tasks[waiting[0][0]]):
                self._running[self._start(task)] = waiting.popleft()
            handle = self._wait_for_one()
            index, failures = self._running.pop(handle)
            try:
                result = self._result(handle)
            except self._lost_worker_errors as error:
                if failures == MAX_RETRIES:
                    raise InvalidInput(
                        f"one task lost its worker {MAX_RETRIES + 1} times: {type(error).__name__}"
                    ) from error
                waiting.appendleft((index, failures + 1))
            else:
                yield index, result

    def share(self, content: bytes) -> Any:
        """Return an argument for many tasks, which each of them receives as `content`."""
        return content

    @abc.abstractmethod
    def close(self) -> None:
        """Stop the tasks that are still running."""

    @abc.abstractmethod
    def _has_room_for(self, task: Task) -> bool: ...

    @abc.abstractmethod
    def _start(self, task: Task) -> Any: ...

    @abc.abstractmethod
    def _wait_for_one(self) -> Any: ...

    @abc.abstractmethod
    def _result(self, handle: Any) -> Any: ...


class ProcessPool(Pool):
    """This pool shares out `cpus` cores and the CUDA devices `gpus` among local processes.

    Loky starts them, so the user's script needs no `if __name__ == "__main__"`. Each process has
    an executor of its own, since one dead process breaks a whole executor.
    """

    def __init__(self, cpus: int, gpus: Sequence[str] = ()) -> None:
        from loky.process_executor import TerminatedWorkerError

        super().__init__()
        self.max_cpus, self.max_gpus = cpus, len(gpus)
        self._lost_worker_errors = (TerminatedWorkerError,)
        self._free_cpus, self._free_gpus = cpus, list(gpus)
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, int, list[str]]] = {}
        """This maps each future to its executor, its number of cores, and its GPUs."""
        self._lifeline = multiprocessing.Pipe(duplex=False)
        # A killed worker cannot remove its own temporary files.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    def close(self) -> None:
        executors = [*self._idle, *(executor for executor, *_ in self._busy.values())]

        def stop(executor: Any) -> None:
            executor.shutdown(kill_workers=executor not in self._idle)

        list(map_in_threads(stop, executors, len(executors)))
        for end in self._lifeline:
            end.close()
        self._scratch.cleanup()

    def _has_room_for(self, task: Task) -> bool:
        return task.cpus <= self._free_cpus and task.gpus <= len(self._free_gpus)

    def _start(self, task: Task) -> Any:
        gpus = [self._free_gpus.pop(0) for _ in range(task.gpus)]
        executor = self._idle.pop() if self._idle and not gpus else self._new_executor(gpus)
        future = executor.submit(task.function, *task.arguments)
        self._busy[future] = executor, task.cpus, gpus
        self._free_cpus -= task.cpus
        return future

    def _new_executor(self, gpus: Sequence[str]) -> Any:
        from loky import ProcessPoolExecutor

        env = {"TMPDIR": self._scratch.name, "OMP_NUM_THREADS": os.getenv("OMP_NUM_THREADS", "1")}
        if self.max_gpus:
            env["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        return ProcessPoolExecutor(1, initializer=_set_up, initargs=self._lifeline[:1], env=env)

    def _wait_for_one(self) -> Any:
        while not (finished := wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done):
            pass
        return finished.pop()

    def _result(self, future: Any) -> Any:
        executor, cpus, gpus = self._busy.pop(future)
        self._free_cpus += cpus
        self._free_gpus += gpus
        if gpus or future.exception():  # A process holds its GPU's memory until it exits.
            executor.shutdown()
        else:
            self._idle.append(executor)
        return future.result()


def _set_up(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and exit when it is gone, even if it was killed."""

    def exit_with_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


class RayPool(Pool):
    """This pool uses the Ray cluster that this process is connected to."""

    def __init__(self) -> None:
        import ray

        super().__init__()
        self._ray, errors = ray, ray.exceptions
        self.max_cpus, self.max_gpus = (
            int(max(node["Resources"].get(resource, 0) for node in ray.nodes()))
            for resource in ("CPU", "GPU")
        )
        self._lost_worker_errors = (
            *(errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError),
            *(errors.ObjectLostError, errors.LocalRayletDiedError),
        )
        self._remote = functools.cache(self._new_remote)

    def share(self, content: bytes) -> Any:
        return self._ray.put(content)

    def close(self) -> None:
        for reference in self._running:
            self._ray.cancel(reference)

    def _has_room_for(self, task: Task) -> bool:
        return len(self._running) < _MAX_QUEUED_ON_RAY

    def _new_remote(self, function: Callable[..., Any], cpus: int, gpus: int) -> Any:
        # Ray's own retries would repeat a task that runs out of memory for ever. When it is told
        # of a GPU here, and not in `options`, it ends each worker after a call to free the GPU.
        return self._ray.remote(max_retries=0, num_cpus=cpus, num_gpus=gpus)(function)

    def _start(self, task: Task) -> Any:
        return self._remote(task.function, task.cpus, task.gpus).remote(*task.arguments)

    def _wait_for_one(self) -> Any:
        (reference,), _ = self._ray.wait(list(self._running))
        return reference

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InvalidInput | IllegalMove):
                raise error.cause from None
            raise


class Parallelism:
    """The arguments `workers`, `processes` and `ray` are checked here, and choose the pool."""

    def __init__(
        self, workers: int | None, processes: bool = False, ray: bool | str = False
    ) -> None:
        self.workers = cores() if workers is None else whole_number("workers", workers, 1, 1024)
        self.processes, self.address = flag("processes", processes), checked_address(ray)
        if self.processes and self.address:
            raise InvalidInput("give --processes for this machine or --ray for a cluster, not both")

    @property
    def needs_pool(self) -> bool:
        return self.processes or self.address is not None

    @contextlib.contextmanager
    def open_pool(self, local_gpus: Sequence[str] = ()) -> Iterator[Pool]:
        with connected(self.address) if self.address else contextlib.nullcontext():
            pool = RayPool() if self.address else ProcessPool(self.workers, local_gpus)
            with contextlib.closing(pool):
                yield pool


def checked_address(ray: Any) -> str | None:
    if not isinstance(ray, str):
        if flag("ray, unless it is an address,", ray):
            raise InvalidInput(
                "--ray needs the address of a cluster; for this machine's cores, replace --ray "
                "with --processes (in Python, ray=True with processes=True)"
            )
        return None
    found = _ADDRESS.fullmatch(ray)
    if ray != "auto" and (not found or int(found["port"]) > 65535):
        raise InvalidInput(
            f"{shown(ray)} is not a Ray address; write HOST:PORT, ray://HOST:PORT or auto, "
            "or use --processes for this machine's cores"
        )
    if ray.startswith("ray://") and importlib.util.find_spec("grpc") is None:
        raise InvalidInput("ray:// needs grpcio; install rummy-env with the extra [ray]")
    return ray


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the Ray cluster at `address`, unless the caller has already joined one."""
    if importlib.util.find_spec("ray") is None:
        raise InvalidInput("ray not installed; install rummy-env with the extra [ray]")
    import ray

    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            try:
                if found := _ADDRESS.fullmatch(address):  # Ray would keep trying for minutes.
                    endpoint = found["host"], int(found["port"])
                    socket.create_connection(endpoint, _CONNECT_SECONDS).close()
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, RuntimeError) as error:
                raise InvalidInput(f"cannot reach Ray at {address}: {error}") from None
        yield


def pickled(value: Any, name: str) -> bytes:
    """Pickle a value for a worker. Ray would hand over unpickled arrays as read-only."""
    try:
        return cloudpickle.dumps(value)
    except Exception as error:  # Pickling runs the user's own code.
        raise InvalidInput(
            f"cannot send {name} to another process ({error}); name your code as module:object"
        ) from None
