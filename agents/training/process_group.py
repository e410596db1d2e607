"""The processes of a group train one network together, on torch.distributed.

Each plays its own games and has its own copy of the network. They average their gradients at every
step. Rank 0 also keeps the time, evaluates, and writes the run folder.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import cloudpickle
import filelock
import torch
import torch.distributed as dist
from torch import Tensor

from rummy_env import InvalidInput
from rummy_env.errors import whole_number

MAX_WORKERS = 1024
ALIVE = "alive"
"""Rank 0 keeps this file locked for as long as its workers should run."""
_READY = "ready"
_PACKAGES = Path(__file__).parents[2]
_WORKER = """
import sys
sys.path[:] = sys.argv[4:]
import agents, rummy_env
del sys.path[0]
from agents.training.run.worker import main
main(*sys.argv[1:4])
"""
"""A worker imports our packages from where rank 0 has them, whatever else has their names."""
_EXIT_SECONDS = 5
_LOCAL_TIMEOUT = timedelta(days=7)
"""Cloning or an evaluation may keep the workers waiting. A process that ends is noticed at once."""


class WorkerLost(ConnectionError):
    """Another of a run's processes has ended, or cannot be reached."""


def is_rank_zero() -> bool:
    return not _is_under_torchrun() or int(os.environ["RANK"]) == 0


def _is_under_torchrun() -> bool:
    return dist.is_available() and dist.is_torchelastic_launched()


class ProcessGroup:
    """The default group is a single process, for which every method does nothing."""

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank
        self._group: Any = None
        """The backend is always gloo, on the CPU. The gradients are small enough for that."""
        self._processes: list[subprocess.Popen[bytes]] = []

    @classmethod
    def of(cls, workers: Any) -> "ProcessGroup":
        """Return torchrun's group, or else a group of this many workers on this machine."""
        workers = 1 if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        if not _is_under_torchrun():
            if workers > 1 and not (dist.is_available() and dist.is_gloo_available()):
                raise InvalidInput("workers need torch.distributed with gloo; this torch lacks it")
            return cls(0, workers)
        if workers > 1:
            raise InvalidInput("torchrun starts the workers; give it --nproc-per-node instead")
        return cls(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))

    def local_envs(self, games: int) -> int:
        if games < self.size:
            raise InvalidInput(f"n_envs={games} is the total, and too few for {self.size} workers")
        return len(range(self.rank, games, self.size))

    @contextlib.contextmanager
    def connect(self, code: Any = None) -> Iterator[None]:
        """Connect to the others. Without torchrun, rank 0 starts them and sends them the `code`."""
        if self.size == 1:
            yield
        elif _is_under_torchrun():
            with self._wrap_errors():
                if not dist.is_initialized():  # It is kept, since it cannot be made a second time.
                    dist.init_process_group("gloo")
                    atexit.register(dist.destroy_process_group)
                self._group = dist.new_group(backend="gloo")
            try:
                yield
            finally:
                # Gloo's threads end with the last reference to their group. One that is still
                # freeing its last tensor when Python exits aborts the process.
                dist.destroy_process_group(self._group)
                self._group = None
        else:
            with (
                tempfile.TemporaryDirectory() as folder,
                self._spawn(folder, code),
                self.connect_locally(folder),
            ):
                yield

    @contextlib.contextmanager
    def _spawn(self, folder: str, code: Any) -> Iterator[None]:
        try:
            packed = cloudpickle.dumps(code)
        except Exception as error:  # Pickling can fail in any way.
            raise InvalidInput(
                f"the workers cannot be sent your code ({error}); name it as file.py:name"
            ) from error
        (Path(folder) / "code").write_bytes(packed)
        paths = [str(_PACKAGES), *map(str, sys.path)]
        alive = filelock.FileLock(Path(folder) / ALIVE)
        try:
            with alive:
                for rank in range(1, self.size):
                    process = subprocess.Popen(
                        [sys.executable, "-c", _WORKER, folder, str(rank), str(self.size), *paths],
                        stdin=subprocess.DEVNULL,
                        # So that Ctrl-C reaches only rank 0, on POSIX and on Windows.
                        start_new_session=True,
                        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                    )
                    self._processes.append(process)
                yield
        finally:
            for process in self._processes:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_EXIT_SECONDS)
                process.kill()
                process.wait()

    @contextlib.contextmanager
    def connect_locally(self, folder: str) -> Iterator[None]:
        """Connect on this machine, through a file and then the loopback address.

        `init_process_group` would listen wherever the environment and the host name say.
        """
        gloo: Any = dist.ProcessGroupGloo
        with self._wrap_errors():
            options = gloo._Options()
            options._devices = [gloo.create_device(hostname="127.0.0.1", lazy_init=False)]
            options._timeout = _LOCAL_TIMEOUT
            store = dist.FileStore(str(Path(folder) / "store"), self.size)
            store.add(_READY, 1)
            while store.add(_READY, 0) < self.size:
                if any(process.poll() is not None for process in self._processes):
                    raise WorkerLost(self._describe_exits() or "a worker ended before it began")
                time.sleep(0.02)
            self._group = gloo(store, self.rank, self.size, options)
        try:
            yield
        finally:
            self._group = None

    def _describe_exits(self) -> str:
        return ", ".join(
            f"worker {rank} was killed by signal {-code}"
            if code < 0
            else f"worker {rank} ended with status {code}"
            for rank, process in enumerate(self._processes, start=1)
            if (code := process.poll())
        )

    @contextlib.contextmanager
    def _wrap_errors(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            deadline = time.monotonic() + 1  # Its sockets close just before it has a status.
            while time.monotonic() < deadline and self._processes and not self._describe_exits():
                time.sleep(0.02)
            reason = f"torch.distributed failed: {' '.join(str(error).split())}"
            raise WorkerLost(self._describe_exits() or reason) from error

    def all_reduce_max(self, number: float) -> float:
        if self.size == 1:
            return number
        largest = torch.tensor([number], dtype=torch.float64)
        with self._wrap_errors():
            self._group.allreduce([largest], dist.ReduceOp.MAX).wait()
        return largest.item()

    def _broadcast_tensor(self, tensor: Tensor) -> Tensor:
        with self._wrap_errors():
            self._group.broadcast(tensor, 0).wait()
        return tensor

    def broadcast(self, value: Any = None) -> Any:
        """Return the object that rank 0 passed in."""
        if self.size == 1:
            return value
        content = bytearray(b"" if self.rank else cloudpickle.dumps(value))
        length = int(self._broadcast_tensor(torch.tensor(len(content))))
        content = bytearray(length) if self.rank else content
        self._broadcast_tensor(torch.frombuffer(content, dtype=torch.uint8))
        return pickle.loads(content) if self.rank else value

    @torch.no_grad()
    def broadcast_parameters(self, parameters: Sequence[Tensor]) -> None:
        if self.size > 1:
            _unflatten_into(self._broadcast_tensor(_flatten(parameters)), parameters)

    def average_gradients(
        self, parameters: Sequence[Tensor], while_waiting: Callable[[], None]
    ) -> None:
        """Average the gradients over the workers. Call `while_waiting` if there are others."""
        if self.size > 1:
            for parameter in parameters:
                if parameter.grad is None:  # Another worker may have used it.
                    parameter.grad = torch.zeros_like(parameter)
            gradients: list[Any] = [parameter.grad for parameter in parameters]
            flat = _flatten(gradients)
            with self._wrap_errors():
                all_reduce = self._group.allreduce([flat])
            while_waiting()
            with self._wrap_errors():
                all_reduce.wait()
            _unflatten_into(flat.div_(self.size), gradients)


def _flatten(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors]).cpu()


def _unflatten_into(flat: Tensor, tensors: Sequence[Tensor]) -> None:
    for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))
