"""This script runs a program, and kills it and all its descendants when it is no longer wanted.

    python guard.py PARENT_PID EXECUTABLE ARGUMENT...

That is when the program exits, when this script gets SIGTERM, or when the parent is gone, even if
it was killed. The script exits with the program's status, or with 128 plus the number of the signal
that killed it. It imports little, since it starts again after every forfeit. Windows has job
objects instead.
"""

import contextlib
import os
import signal
import sys

_POLL_SECONDS = 0.05
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_CANNOT_RUN = 126


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _become(executable: str, arguments: list[str]) -> None:
    os.setpgid(0, 0)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):  # Python may ignore these.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        os.execv(executable, [executable, *arguments])
    except OSError as error:
        print(f"cannot run {executable}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(_CANNOT_RUN)


def _kill(pid: int) -> None:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
            if file.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                found.append(int(name))
    return found


def _kill_orphans() -> None:
    """On Linux, descendants that left the program's process group become our children."""
    with contextlib.suppress(OSError):  # No child is left.
        while sys.platform == "linux":
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _children():
                    _kill(pid)
                os.wait()


def main() -> None:
    parent, executable, *arguments = sys.argv[1:]
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # It waits for its handler.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    if (program := os.fork()) == 0:
        _become(executable, arguments)
    os.closerange(0, 3)  # The parent must notice when the program closes its pipes.

    def check(number: int, _: object) -> None:
        if number == signal.SIGTERM or os.getppid() != int(parent):
            _kill(program)

    signal.signal(signal.SIGTERM, check)
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    while (ended := os.wait())[0] != program:
        pass
    signal.setitimer(signal.ITIMER_REAL, 0)
    with contextlib.suppress(OSError):
        os.killpg(program, signal.SIGKILL)
    _kill_orphans()
    status = os.waitstatus_to_exitcode(ended[1])
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
