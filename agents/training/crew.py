"""The processes that train one network together, on torch.distributed.

Each plays its own games and has its own copy of the network. They average their gradients at every
step. The first, the chief, keeps the time, evaluates, and writes the run folder.
"""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import torch
import torch.distributed as dist
from torch import Tensor

from rummy_env import InvalidInput
from rummy_env.errors import shown, whole_number

MOST_WORKERS = 1024
_READY, _INTERFACE = "ready", "GLOO_SOCKET_IFNAME"
_WORKER = "from agents.training.worker import main; main()"
_SECONDS_TO_LEAVE = 5


class WorkerLost(ConnectionError):
    """Another of a run's processes has ended."""


def is_chief() -> bool:
    """False in the processes of torchrun that only help."""
    return not _is_under_torchrun() or int(os.environ["RANK"]) == 0


def _is_under_torchrun() -> bool:
    return dist.is_available() and dist.is_torchelastic_launched()


class Crew:
    """By default one process, for which every method does nothing."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size
        self._local_rank, self._local_size = rank, size
        self._talk: Any = None
        """The group for numbers and objects."""
        self._sums: Any = None
        """The group for weights and gradients."""
        self._processes: list[subprocess.Popen[bytes]] = []

    @classmethod
    def of(cls, workers: Any) -> "Crew":
        """Torchrun's, or else so many on this machine."""
        workers = 1 if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)
        if not _is_under_torchrun():
            if workers > 1 and (not dist.is_available() or dist.is_initialized()):
                raise InvalidInput("workers need torch.distributed, and it is missing or in use")
            return cls(0, workers)
        if workers > 1:
            raise InvalidInput("torchrun starts the workers; give it --nproc-per-node instead")
        crew = cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
        crew._local_rank = int(os.environ["LOCAL_RANK"])
        crew._local_size = int(os.environ["LOCAL_WORLD_SIZE"])
        return crew

    def part_of(self, games: int) -> int:
        if games < self.size:
            raise InvalidInput(f"n_envs={games} is the total, and too few for {self.size} workers")
        return len(range(self.rank, games, self.size))

    def device(self, name: str) -> torch.device:
        """The workers of one machine share out its GPUs."""
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            torch.zeros(1, device=name).item()
        except (RuntimeError, AssertionError, ImportError):
            raise InvalidInput(
                f"this torch cannot use the device {shown(name)}; choose from auto, cpu, cuda"
            ) from None
        if name == "cuda" and self.size > 1:
            return torch.device(name, self._local_rank % torch.cuda.device_count())
        return torch.device(name)

    @contextlib.contextmanager
    def assembled(self, code: Any = None) -> Iterator[None]:
        """Meet the others. Without torchrun the chief starts them, and hands them the `code`."""
        if self.size == 1:
            yield
        elif _is_under_torchrun():
            if not dist.is_initialized():  # It is kept, since it cannot be made a second time.
                dist.init_process_group("gloo")
                atexit.register(dist.destroy_process_group)
            self._talk = self._sums = dist.new_group(backend="gloo")
            try:
                yield
            finally:
                self._disband()
        else:
            with tempfile.TemporaryDirectory() as at, self._started(at, code), self.met(at):
                yield

    def _disband(self) -> None:
        """Gloo's threads end with the last reference to their group. One that is still freeing
        its last tensor when Python exits aborts the process."""
        for group in {self._talk, self._sums}:
            dist.destroy_process_group(group)
        self._talk = self._sums = None

    @contextlib.contextmanager
    def _started(self, folder: str, code: Any) -> Iterator[None]:
        try:
            packed = cloudpickle.dumps(code)
        except Exception as error:  # Pickling can fail in any way.
            raise InvalidInput(
                f"the workers cannot be sent your code ({error}); name it as file.py:name"
            ) from error
        (Path(folder) / "code").write_bytes(packed)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            for rank in range(1, self.size):
                command = [sys.executable, "-c", _WORKER, folder, str(rank), str(self.size)]
                # In a session of its own, so that Ctrl-C reaches the chief alone.
                process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, env=environment, start_new_session=True
                )
                self._processes.append(process)
            yield
        finally:
            for process in self._processes:  # A worker ends when its input does.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=_SECONDS_TO_LEAVE)
                process.kill()
                process.wait()

    @contextlib.contextmanager
    def met(self, folder: str) -> Iterator[None]:
        """On this machine alone: through a file, and then the loopback interface."""
        store = dist.FileStore(str(Path(folder) / "store"), self.size)
        store.add(_READY, 1)
        while store.add(_READY, 0) < self.size:
            if any(process.poll() is not None for process in self._processes):
                raise WorkerLost(self._who_left())
            time.sleep(0.02)
        with _on_loopback(), self._watched():
            dist.init_process_group("gloo", store=store, rank=self.rank, world_size=self.size)
        try:
            yield
        finally:
            dist.destroy_process_group()

    def use_nccl_if_able(self, device: torch.device) -> None:
        """It needs a GPU for each worker."""
        has_own = device.type == "cuda" and torch.cuda.device_count() >= self._local_size
        if self.size > 1 and not self.most(not (has_own and dist.is_nccl_available())):
            torch.cuda.set_device(device)
            self._sums = dist.new_group(backend="nccl")

    def _who_left(self) -> str:
        ended = [
            f"worker {rank} was killed by signal {-code}"
            if code < 0
            else f"worker {rank} ended with status {code}"
            for rank, process in enumerate(self._processes, start=1)
            if (code := process.poll())
        ]
        return ", ".join(ended) or "another worker has ended"

    @contextlib.contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            deadline = time.monotonic() + 1  # Its sockets close just before it has a status.
            while time.monotonic() < deadline and self._processes:
                if any(process.poll() for process in self._processes):
                    break
                time.sleep(0.02)
            raise WorkerLost(self._who_left()) from error

    def most(self, number: float) -> float:
        """The largest of the workers' numbers."""
        if self.size == 1:
            return number
        largest = torch.tensor([number], dtype=torch.float64)
        with self._watched():
            dist.all_reduce(largest, dist.ReduceOp.MAX, self._talk)
        return largest.item()

    def chiefs(self, thing: Any = None) -> Any:
        """What the chief gave."""
        box = [thing]
        if self.size > 1:
            with self._watched():
                dist.broadcast_object_list(box, 0, self._talk)
        return box[0]

    @torch.no_grad()
    def follow_chief(self, parameters: Sequence[Tensor]) -> None:
        """Unlike processors round differently, and the copies would drift apart."""
        if self.size > self._local_size:
            flat = torch.cat([parameter.flatten() for parameter in parameters])
            with self._watched():
                dist.broadcast(flat, 0, self._sums)
            _scatter(flat, parameters)

    def average_gradients(
        self, parameters: Sequence[Tensor], meanwhile: Callable[[], None]
    ) -> None:
        """`meanwhile` is called if there are others to wait for."""
        if self.size > 1:
            for parameter in parameters:
                if parameter.grad is None:  # Another worker may have used it.
                    parameter.grad = torch.zeros_like(parameter)
            gradients: list[Any] = [parameter.grad for parameter in parameters]
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            with self._watched():
                summing = dist.all_reduce(flat, group=self._sums, async_op=True)
            meanwhile()
            with self._watched():
                summing.wait()
            _scatter(flat.div_(self.size), gradients)


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Gloo would listen on the machine's public address. Torch would also keep its error hook."""
    hook, is_open = sys.excepthook, os.name == "posix" and _INTERFACE not in os.environ
    if is_open:
        os.environ[_INTERFACE] = socket.if_nameindex()[0][1]
    try:
        yield
    finally:
        sys.excepthook = hook
        if is_open:
            del os.environ[_INTERFACE]


def _scatter(flat: Tensor, tensors: Sequence[Tensor]) -> None:
    for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))
