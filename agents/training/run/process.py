"""What a training run borrows from its process, and gives back: generators, threads and signals."""

import contextlib
import random
import signal
import threading
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def borrowed_globals() -> Iterator[None]:
    """stable-baselines3 seeds every global generator, and a run sets torch's threads."""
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
def stop_requests() -> Iterator[threading.Event]:
    """Let the first Ctrl-C, SIGTERM or SIGHUP wait for the update in progress; a second stops at
    once. Under nohup, SIGHUP stays ignored."""
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        numbers.append(signal.SIGHUP)
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, request) for number in numbers if is_main}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
