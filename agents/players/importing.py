"""Finding the object that "module:object" or "file.py:object" names."""

import contextlib
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import os
import re
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from rummy_env import InvalidInput
from rummy_env.errors import shown

MODULE_PREFIX = "_rummy_agent_"
_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")

_agent_folders: set[Path] = set()
_files_by_folder: defaultdict[Path, set[str]] = defaultdict(set)
_files_being_read: ContextVar[set[str] | None] = ContextVar("files_being_read", default=None)


@dataclass(frozen=True)
class Source:
    """Where a user's object lives, in terms that still hold in a worker process."""

    name: str
    folder: Path
    module: str
    """A dotted name, or the name of a file in `folder`."""
    is_file: bool
    attributes: str

    @classmethod
    def parse(cls, name: str) -> Self | None:
        where, _, attributes = name.strip().rpartition(":")
        if not _DOTTED_NAME.fullmatch(attributes):
            return None
        if where.lower().endswith(".py") and "\0" not in where:
            path = Path(where).expanduser().resolve()
            return cls(name, path.parent, path.name, True, attributes)
        if _DOTTED_NAME.fullmatch(where):
            return cls(name, Path.cwd(), where, False, attributes)
        return None

    @property
    def file(self) -> Path:
        """The file of its module, once that has been imported."""
        imported = None if self.is_file else sys.modules.get(self.module)
        return Path(getattr(imported, "__file__", None) or self.folder / self.module)

    def find(self) -> Any:
        # A console command, unlike `python script.py`, does not look in the user's folder.
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        importlib.invalidate_caches()
        with self.blamed():
            found = self._run_file() if self.is_file else importlib.import_module(self.module)
            owner = self.module
            for attribute in self.attributes.split("."):
                if not hasattr(found, attribute):
                    raise InvalidInput(f"{owner} has no attribute {attribute!r}")
                found, owner = getattr(found, attribute), attribute
        return found

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """The user's own code can fail in any way; say so in one line, with the place."""
        try:
            with _noting_reads(_files_by_folder[self.folder]):
                yield
        except InvalidInput as error:
            raise InvalidInput(f"cannot load {self.name}: {error}") from error
        except (Exception, SystemExit) as error:
            reason = " ".join(f"{type(error).__name__}: {error}".split())
            frames = traceback.extract_tb(error.__traceback__)
            if own := [frame for frame in frames if Path(frame.filename).parent == self.folder]:
                reason += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
            raise InvalidInput(f"cannot load {self.name}: {reason}") from error

    def _run_file(self) -> ModuleType:
        """Under a name made from its path, so that old/bot.py can play new/bot.py."""
        path = self.folder / self.module
        name = f"{MODULE_PREFIX}{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
        if name in sys.modules:
            return sys.modules[name]
        if not path.is_file():
            raise InvalidInput(f"there is no file {path}")
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(module)
            _agent_folders.add(self.folder)
            _check_neighbours(self.folder)
        except BaseException:
            del sys.modules[name]
            raise
        return module


@functools.cache
def _listen_for_reads() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (paths := _files_being_read.get()) is not None:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                paths.add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100

    sys.addaudithook(note)


@contextlib.contextmanager
def _noting_reads(paths: set[str]) -> Iterator[None]:
    _listen_for_reads()
    token = _files_being_read.set(paths)
    try:
        yield
    finally:
        _files_being_read.reset(token)


def files_read(source: Source) -> set[Path]:
    """Its own file, and the modules and data in its folder or the current one that were read
    while it was loaded. Installed libraries are left out."""
    paths, libraries = {source.file}, [sysconfig.get_path(n) for n in ("stdlib", "purelib")]
    for name in _files_by_folder[source.folder]:
        path = Path(name)
        if path.parent.name == "__pycache__":
            path = path.parents[1] / f"{path.name.partition('.')[0]}.py"
        is_near = path.is_relative_to(source.folder) or path.is_relative_to(Path.cwd())
        # The files of /proc have no size, and change by themselves.
        is_stored = path.is_file() and path.stat().st_size > 0
        if is_near and is_stored and not any(map(path.is_relative_to, libraries)):
            paths.add(path)
    return paths


def found(what: str, code: Any) -> Any:
    """The object that text names, or any other object as it is."""
    if not isinstance(code, str):
        return code
    if source := Source.parse(code):
        return source.find()
    raise InvalidInput(
        f"cannot find the {what} {shown(code)}; write file.py:name or module:name, "
        "or in Python give the object"
    )


def _check_neighbours(folder: Path) -> None:
    """Python imports a name once, so a second agent would silently run the first one's module."""
    for neighbour in folder.glob("*.py"):
        imported = Path(getattr(sys.modules.get(neighbour.stem), "__file__", None) or neighbour)
        is_anothers = imported.parent in _agent_folders - {folder} and imported.is_file()
        if is_anothers and imported.read_bytes() != neighbour.read_bytes():
            raise InvalidInput(
                f"{neighbour} is hidden by another agent's {imported}; rename one of the two"
            )
