"""This module reads a command, and starts it so that nothing of it can outlive this process."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

from rummy_env import CannotPlay, InvalidInput
from rummy_env.errors import shown

_PIPES: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


class Command(NamedTuple):
    """A command is a program's words, and the folder in which the user gave them."""

    words: tuple[str, ...]
    folder: Path

    @classmethod
    def parse(cls, text: str) -> "Command":
        """Split the text at spaces outside quotes. Nothing is expanded, as there is no shell."""
        lexer = shlex.shlex(text, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":
            lexer.escape = ""
        try:
            words = tuple(lexer)
        except ValueError as error:
            raise InvalidInput(f"cannot read the command {shown(text)}: {error}") from None
        if not words or "\0" in text:
            raise InvalidInput("give a command after exec:, as in 'exec:node bot.js'")
        return cls(words, Path.cwd())

    @property
    def working_folder(self) -> Path:
        """Return the user's folder, unless this is another machine, which lacks it."""
        return self.folder if self.folder.is_dir() else Path.cwd()

    def executable(self) -> str:
        """Find the program. `rummy` is found even if its environment has not been activated."""
        name = self.words[0]
        wanted = str(self.working_folder / name) if os.path.dirname(name) else name  # noqa: PTH120
        if found := shutil.which(wanted) or shutil.which(name, path=sysconfig.get_path("scripts")):
            return str(Path(found).absolute())
        if os.path.isfile(self.working_folder / name):  # noqa: PTH113
            raise CannotPlay(
                f"cannot run {shown(name)}; name its interpreter, as in 'exec:node bot.js', or "
                "make it executable and give its path, as in exec:./bot"
            )
        raise CannotPlay(f"there is no program {shown(name)}")

    def files(self) -> list[Path]:
        """Return the files that the command names, such as a script."""
        paths = (self.working_folder / word for word in self.words)
        return list(filter(os.path.isfile, paths))


if sys.platform == "win32":
    import ctypes
    import weakref

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = ctypes.c_void_p
    _EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000

    class ProcessTree(subprocess.Popen[bytes]):
        """The processes are in a job object. Windows kills them when its handle is closed."""

        def __init__(self, command: Command) -> None:
            job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
            self.kill_all = weakref.finalize(self, _kernel.CloseHandle, job)
            # This is a JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with its flags after two int64.
            limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
            limits[4] = _KILL_ON_CLOSE
            size = ctypes.sizeof(limits)
            if not _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, size):
                raise ctypes.WinError(ctypes.get_last_error())
            words = [command.executable(), *command.words[1:]]
            super().__init__(words, cwd=command.working_folder, **_PIPES)
            is_in_job = _kernel.AssignProcessToJobObject(job, ctypes.c_void_p(self._handle))
            if not is_in_job and self.poll() is None:
                self.kill()
                raise ctypes.WinError(ctypes.get_last_error())

else:

    class ProcessTree(subprocess.Popen[bytes]):
        """The guard runs the program, in a session that the terminal's Ctrl-C does not reach."""

        def __init__(self, command: Command) -> None:
            guard = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py"))]
            words = [*guard, str(os.getpid()), command.executable(), *command.words[1:]]
            super().__init__(words, cwd=command.working_folder, start_new_session=True, **_PIPES)

        def kill_all(self) -> None:
            self.terminate()
