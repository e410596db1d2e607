"""Running tasks on Ray, which is imported only here and only when asked for."""

import contextlib
import functools
import importlib.util
import itertools
import logging
import os
import re
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rummy_env import IllegalMove, InvalidInput
from rummy_env.errors import flag, shown

RETRIES = 5
_MAX_WAITING = 2000
_CONNECT_SECONDS = 5
_ADDRESS = re.compile(r"(?:ray://)?\[?(?P<host>[\w.:-]+?)\]?:(?P<port>\d{1,5})")
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


def checked_address(address: Any) -> bool | str:
    if not isinstance(address, str):
        return flag("ray, unless it is an address,", address)
    found = _ADDRESS.fullmatch(address)
    if address != "auto" and (not found or int(found["port"]) > 65535):
        raise InvalidInput(
            f"{shown(address)} is not a Ray address; write HOST:PORT, ray://HOST:PORT or auto, "
            "or for a local Ray put --ray last"
        )
    if address.startswith("ray://") and importlib.util.find_spec("grpc") is None:
        raise InvalidInput("ray:// needs grpcio; install rummy-env with the extra [ray]")
    return address


@contextlib.contextmanager
def connected(address: bool | str, workers: int) -> Iterator[None]:
    """True starts a local Ray of so many workers. A caller's own connection is used as it is."""
    if importlib.util.find_spec("ray") is None:
        raise InvalidInput("ray not installed; install rummy-env with the extra [ray]")
    import ray

    if ray.is_initialized():
        yield
        return
    found = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    is_local = address is True or bool(found and found["host"] in ("127.0.0.1", "localhost", "::1"))
    with _on_loopback() if is_local else contextlib.nullcontext():
        try:
            if address is True:
                _start(workers)
            else:
                _join(str(address))
            yield
        finally:
            ray.shutdown()


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray swaps 127.0.0.1 for the machine's outward address unless its clusters are turned off."""
    from unittest import mock

    from ray._private import ray_constants

    settings = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


def _start(workers: int) -> None:
    from unittest import mock

    import ray
    from ray._private.node import Node

    packages = str(Path(__file__).parents[1])

    def import_our_packages() -> None:
        """A worker looks in the current folder first, where a user may keep an agents.py."""
        sys.path.insert(0, packages)
        for name in ("agents", "rummy_env"):
            importlib.import_module(name)
        sys.path.remove(packages)

    # With the dashboard and the statistics off, Ray still starts the dashboard's process, which
    # asks the clouds' metadata addresses where it runs. So does its search for TPUs.
    with mock.patch.object(Node, "start_api_server"):
        ray.init(
            "local",
            num_cpus=workers,
            resources={"TPU": 0},
            runtime_env={"worker_process_setup_hook": import_our_packages},
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            **_QUIET,  # type: ignore[arg-type]
        )


def _join(address: str) -> None:
    import ray

    try:
        if found := _ADDRESS.fullmatch(address):  # Ray itself would keep trying for minutes.
            socket.create_connection((found["host"], int(found["port"])), _CONNECT_SECONDS).close()
        ray.init(address, **_QUIET)  # type: ignore[arg-type]
    except (OSError, RuntimeError) as error:
        raise InvalidInput(f"cannot reach Ray at {address}: {error}") from None


def most_of(resource: str) -> int:
    """The most CPUs or GPUs that one task can get."""
    import ray

    return int(max(node["Resources"].get(resource, 0) for node in ray.nodes()))


def run_each(
    function: Callable[..., Any],
    calls: Sequence[tuple[Any, ...]],
    deliver: Callable[[int, Any], None],
    needs: Callable[[int], dict[str, int]] = lambda _: {},
) -> None:
    """Deliver each call's index and result once. A call is repeated if its worker or its node
    dies, or runs out of memory; Ray itself would repeat the last kind for ever."""
    import ray

    errors = ray.exceptions
    losses = (errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError)
    losses += (errors.ObjectLostError, errors.LocalRayletDiedError)  # type: ignore[assignment]

    @functools.cache
    def task_that_needs(**resources: Any) -> Any:
        # Told of a GPU here, and not in `options`, Ray ends each worker after a call to free it.
        return ray.remote(max_retries=0, **resources)(function)

    def start(index: int, failures: int) -> None:
        running[task_that_needs(**needs(index)).remote(*calls[index])] = index, failures

    waiting, running = iter(range(len(calls))), dict[Any, tuple[int, int]]()
    try:
        while True:
            for index in itertools.islice(waiting, _MAX_WAITING - len(running)):
                start(index, 0)
            if not running:
                return
            (ready,), _ = ray.wait(list(running))
            index, failures = running.pop(ready)
            try:
                result = ray.get(ready)
            except losses as error:
                if failures == RETRIES:
                    raise InvalidInput(
                        f"one task lost its Ray worker {RETRIES + 1} times: {type(error).__name__}"
                    ) from error
                start(index, failures + 1)
            else:
                deliver(index, result)
    except errors.RayTaskError as error:
        if isinstance(error.cause, InvalidInput | IllegalMove):
            raise error.cause from None
        raise
    finally:
        for reference in running:
            ray.cancel(reference)
