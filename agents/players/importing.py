"""Finding the object that "module:object" or "file.py:object" names."""

import contextlib
import hashlib
import importlib
import importlib.machinery
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from rummy_env import InvalidInput
from rummy_env.errors import shown

MODULE_PREFIX = "_rummy_agent_"
_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")

_agent_folders: set[Path] = set()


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
