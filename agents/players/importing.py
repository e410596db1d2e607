"""This module imports a user's code by name, labels it, and digests it to notice changes."""

import contextlib
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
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

from agents.players.names import module_and_object
from rummy_env import InvalidInput
from rummy_env.errors import shown

DIGEST_LENGTH = 12
_MODULE_PREFIX = "_rummy_agent_"

_agent_folders: set[Path] = set()
_files_by_folder: defaultdict[Path, set[str]] = defaultdict(set)
_files_being_read: ContextVar[set[str] | None] = ContextVar("files_being_read", default=None)


@dataclass(frozen=True)
class Source:
    """A source says where a user's object is, in terms that also hold in a worker process."""

    name: str
    folder: Path
    module: str
    """The module is a dotted name, or the name of a file in `folder`."""
    is_file: bool
    attributes: str

    @classmethod
    def of(cls, what: str, reference: str) -> Self:
        """Locate "module:object" or "file.py:object". `what` describes it in an error."""
        if (parts := module_and_object(reference)) is None:
            raise InvalidInput(
                f"cannot find the {what} {shown(reference)}; write file.py:name or module:name, "
                "or in Python give the object"
            )
        module, attributes = parts
        if module.lower().endswith(".py"):
            path = Path(module).expanduser().resolve()
            return cls(reference, path.parent, path.name, True, attributes)
        return cls(reference, Path.cwd(), module, False, attributes)

    @property
    def file(self) -> Path:
        """Return the module's file. For a dotted name, it is known only after the import."""
        imported = None if self.is_file else sys.modules.get(self.module)
        return Path(getattr(imported, "__file__", None) or self.folder / self.module)

    def find(self) -> Any:
        """Import the module and return the object."""
        # A console command, unlike `python script.py`, does not look in the user's folder.
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        importlib.invalidate_caches()
        with self.loading():
            value = self._import_file() if self.is_file else importlib.import_module(self.module)
            owner = self.module
            for attribute in self.attributes.split("."):
                if not hasattr(value, attribute):
                    raise InvalidInput(f"{owner} has no attribute {attribute!r}")
                value, owner = getattr(value, attribute), attribute
        return value

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Record the files that the user's code reads, and report any failure in one line."""
        _install_audit_hook()
        token = _files_being_read.set(_files_by_folder[self.folder])
        try:
            yield
        except InvalidInput as error:
            raise InvalidInput(f"cannot load {self.name}: {error}") from error
        except (Exception, SystemExit) as error:
            reason = describe_error(error)
            frames = traceback.extract_tb(error.__traceback__)
            if own := [frame for frame in frames if Path(frame.filename).parent == self.folder]:
                reason += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
            raise InvalidInput(f"cannot load {self.name}: {reason}") from error
        finally:
            _files_being_read.reset(token)

    def file_digests(self) -> dict[Path, str | None]:
        return {path: file_digest(path) for path in self.files()}

    def files(self) -> list[Path]:
        """Return the module's file, and the modules and data that were read while it loaded.

        Only files in its folder or the current one count, and installed libraries never do.
        """
        paths, libraries = {self.file}, [sysconfig.get_path(n) for n in ("stdlib", "purelib")]
        for path in map(Path, tuple(_files_by_folder[self.folder])):
            if path.parent.name == "__pycache__":
                path = path.parents[1] / f"{path.name.partition('.')[0]}.py"
            is_near = path.is_relative_to(self.folder) or path.is_relative_to(Path.cwd())
            # The files of /proc have no size, and change by themselves.
            is_stored = path.is_file() and path.stat().st_size > 0
            if is_near and is_stored and not any(map(path.is_relative_to, libraries)):
                paths.add(path)
        return sorted(paths)

    def _import_file(self) -> ModuleType:
        """Import the file under a name made from its path, so old/bot.py can play new/bot.py."""
        path = self.folder / self.module
        name = _MODULE_PREFIX + digest(bytes(path))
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
            _check_name_clashes(self.folder)
        except BaseException:
            del sys.modules[name]
            raise
        return module


@functools.cache
def _install_audit_hook() -> None:
    def record_read(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (paths := _files_being_read.get()) is not None:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                paths.add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100

    sys.addaudithook(record_read)


def _check_name_clashes(folder: Path) -> None:
    """Refuse a module that has another agent's module's name, since Python imports a name once."""
    for path in folder.glob("*.py"):
        imported = Path(getattr(sys.modules.get(path.stem), "__file__", None) or path)
        is_another_agents = imported.parent in _agent_folders - {folder} and imported.is_file()
        if is_another_agents and file_digest(imported) != file_digest(path):
            raise InvalidInput(
                f"{path} is hidden by another agent's {imported}; rename one of the two"
            )


def resolve(what: str, code: Any) -> Any:
    """Import the object that text names. Return any other object unchanged."""
    return Source.of(what, code).find() if isinstance(code, str) else code


def describe_error(error: BaseException) -> str:
    """Return an exception's class and message in one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def label_of(code: Any) -> str:
    """Return the label that files store for a class or function, such as "file.py:Net".

    Text is its own label, and an object has the label of its class. A label is never imported.
    """
    if isinstance(code, str):
        return code
    if isinstance(code, functools.partial):
        keywords = (f"{name}={_literal(value)}" for name, value in code.keywords.items())
        return f"{label_of(code.func)}({', '.join([*map(_literal, code.args), *keywords])})"
    named = code if hasattr(code, "__qualname__") else type(code)
    module = str(named.__module__)
    if module == "__main__" or module.startswith(_MODULE_PREFIX):
        module = Path(getattr(sys.modules.get(module), "__file__", None) or module).name
    return f"{module}:{named.__qualname__}"


def _literal(value: Any) -> str:
    return repr(value) if isinstance(value, bool | int | float | str | None) else "..."


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None


def source_digest(code: Any) -> str | None:
    """Digest the source of a function, a class, or an object's class, if it has any."""
    is_definition = inspect.isroutine(code) or inspect.isclass(code)
    try:
        return digest(inspect.getsource(code if is_definition else type(code)).encode())
    except (OSError, TypeError):  # It was typed at a prompt, or compiled.
        return None
