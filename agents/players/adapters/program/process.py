"""This module exchanges lines with a running program, which may do anything at any time.

The caller's thread reads and writes, and may block. A watchdog thread kills a program that is
late, which closes its pipes and so frees the caller. Unlike `select`, that works on Windows too.
"""

import contextlib
import io
import math
import os
import signal
import subprocess
import sys
import threading
import time
from typing import cast

from agents.players.adapters.program.launching import Command, ProcessTree
from rummy_env import CannotPlay, IllegalMove
from rummy_env.errors import printable

MAX_LINE_BYTES = 2**16
MAX_STDERR_BYTES = 2**24
"""A program that writes more than this between two replies is flooding."""
EXIT_SECONDS = 2.0
"""After its input has ended, a program has this long to save its work and exit."""

_SHOWN_STDERR_BYTES = 2**16
_POLL_SECONDS = 0.05
_KILLED_BY = {128 + number: number.name for number in signal.Signals if os.name == "posix"}


class ProgramError(IllegalMove):
    """A program hung, died, flooded its output or gave no legal move."""


class StderrEcho:
    """This copies the start of a program's standard error to ours, across its restarts."""

    def __init__(self) -> None:
        self._room = _SHOWN_STDERR_BYTES

    def write(self, line: bytes) -> None:
        if self._room <= 0:
            return
        self._room -= len(line)
        text = printable(_decoded(line))
        if self._room <= 0:
            text += "\nrummy: the rest of this program's standard error is not shown"
        with contextlib.suppress(OSError, ValueError, AttributeError):  # Ours may be closed.
            sys.stderr.write(f"{text}\n")


def _decoded(line: bytes) -> str:
    return line.decode(errors="replace").rstrip().expandtabs(4)


class Process:
    """This is one run of a program. After its first failure, every call raises that failure."""

    def __init__(self, command: Command, echo: StderrEcho) -> None:
        try:
            self._tree = ProcessTree(command)
        except OSError as error:
            raise CannotPlay(f"cannot start {command.words[0]}: {error}") from None
        self._stdin, self._stdout, self._stderr = (
            cast(io.BufferedIOBase, pipe)
            for pipe in (self._tree.stdin, self._tree.stdout, self._tree.stderr)
        )
        self._owner, self._failure = os.getpid(), ""
        self._timer = math.inf, ""
        """This has the deadline, and the reason to give if it passes."""
        self._stderr_bytes, self._last_stderr = 0, b""
        self._stopped = threading.Event()
        self._drainer = threading.Thread(target=self._drain_stderr, args=[echo], daemon=True)
        self._drainer.start()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    @property
    def is_ours(self) -> bool:
        """This is false in a fork of the process that started the program."""
        return os.getpid() == self._owner

    def start_timer(self, seconds: float, reason: str) -> None:
        self._timer = time.monotonic() + seconds, reason

    def stop_timer(self) -> None:
        """Raise if the deadline passed since the watchdog last looked."""
        (deadline, reason), self._timer = self._timer, (math.inf, "")
        self._stderr_bytes = 0
        if time.monotonic() > deadline:
            self._fail(reason)
        if self._failure:
            raise ProgramError(self._failure)

    def write(self, lines: bytes) -> None:
        try:
            self._stdin.write(lines)
            self._stdin.flush()
        except (OSError, ValueError):
            raise self._why_closed("input") from None

    def read_line(self) -> bytes:
        try:
            line = self._stdout.readline(MAX_LINE_BYTES + 1)
        except (OSError, ValueError):  # Another thread has stopped the program.
            line = b""
        if len(line) > MAX_LINE_BYTES:
            raise ProgramError(f"it flooded its output, with a line over {MAX_LINE_BYTES:,} bytes")
        if not line:
            raise self._why_closed("output")
        return line

    def stop(self, is_polite: bool = False) -> None:
        """Kill the program and its descendants. If polite, first end its input and let it exit."""
        if self._stopped.is_set() or not self.is_ours:
            return
        try:
            if is_polite and not self._failure and self._timer[0] == math.inf:
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    self._stdin.close()
                    self._tree.wait(EXIT_SECONDS)
        finally:
            self._stopped.set()
            self._fail("it was stopped")
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._tree.wait(EXIT_SECONDS)
            self._drainer.join(EXIT_SECONDS)
            for pipe in (self._stdin, self._stdout):
                with contextlib.suppress(OSError):
                    pipe.close()

    def _fail(self, reason: str) -> None:
        self._failure = self._failure or reason
        self._tree.kill_all()

    def _why_closed(self, pipe: str) -> ProgramError:
        if not self._failure:
            self._timer = math.inf, ""
            try:
                status = self._tree.wait(EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                self._fail(f"it closed its {pipe}")
            else:
                self._drainer.join(EXIT_SECONDS)
                name, words = _KILLED_BY.get(status), _decoded(self._last_stderr).strip()
                reason = f"it was killed by {name}" if name else f"it exited with status {status}"
                self._fail(f"{reason}, after writing {words!r:.200}" if words else reason)
        return ProgramError(self._failure)

    def _watch(self) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            deadline, reason = self._timer
            if time.monotonic() > deadline:
                self._fail(reason)

    def _drain_stderr(self, echo: StderrEcho) -> None:
        with self._stderr:
            while line := self._stderr.readline(MAX_LINE_BYTES):
                echo.write(line)
                self._last_stderr = line if line.strip() else self._last_stderr
                self._stderr_bytes += len(line)
                if self._stderr_bytes > MAX_STDERR_BYTES:
                    self._fail(f"it flooded its standard error, with {MAX_STDERR_BYTES >> 20} MiB")
                    return
