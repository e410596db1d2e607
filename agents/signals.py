"""Long work that can be resumed is saved before a signal ends it."""

import contextlib
import signal
import threading
from collections.abc import Iterator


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
