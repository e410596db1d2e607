"""A run changes its process's generators, threads and signal handlers, and then restores them."""

import contextlib
import random
import signal
import threading
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def preserve_globals() -> Iterator[None]:
    """Restore the global generators, which SB3 seeds, and torch's settings afterwards."""
    python, numpy, threads = random.getstate(), np.random.get_state(), torch.get_num_threads()
    cudnn = torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    try:
        with torch.random.fork_rng(devices=gpus):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_num_threads(threads)
        torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = cudnn


@contextlib.contextmanager
def defer_signals() -> Iterator[threading.Event]:
    """Let the first Ctrl-C, SIGTERM or SIGHUP wait for the current update. A second stops at once.

    Under nohup, SIGHUP stays ignored.
    """
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    signals = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signals.append(signal.SIGHUP)
    is_main = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, request) for number in signals if is_main}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
