"""This finds the source files behind compiled code, so that only an edit to them compiles it again.

They are the entry point's module, all that it imports of ours, and the same for each kernel that
a hook among them picks for this game.
"""

import ast
import functools
import hashlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

OWNER_PREFIX = "owned by "

_OWNER = re.compile(rf"{OWNER_PREFIX}([\w.]+)")


class Switch:
    """A switch picks a kernel by a record's numba type."""

    kernels: dict[Any, Callable[..., Any]]


class _Source(NamedTuple):
    digest: bytes
    imports: list[str]


def _owners(numba_types: Iterable[Any]) -> set[str]:
    return {owner for kind in numba_types for owner in _OWNER.findall(str(kind))}


def game_named_in(numba_types: Iterable[Any]) -> str:
    """Return the name of the folder whose `rules.py` owns one of these records, or else ""."""
    found = (re.search(r"(\w+)\.rules\.", owner) for owner in _owners(numba_types))
    return next((match[1] for match in found if match), "")


@functools.cache
def _source(name: str) -> _Source:
    module, packages = sys.modules[name], {name.partition(".")[0], "rummy_env", "agents"}
    code = Path(module.__file__ or "").read_bytes()
    imports = [
        importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
        for statement in ast.parse(code).body
        if isinstance(statement, ast.ImportFrom | ast.If | ast.Try)  # Kernels see globals only.
        for node in ast.walk(statement)
        if isinstance(node, ast.ImportFrom)
    ]
    # A package gains an attribute whenever anyone imports a module in it. Those do not count.
    imports += [
        value.__name__
        for value in vars(module).values()
        if isinstance(value, ModuleType) and not value.__name__.startswith(f"{name}.")
    ]
    ours = [found for found in imports if found.partition(".")[0] in packages]
    return _Source(hashlib.sha256(code).digest(), [n for n in ours if _has_file(n)])


def _has_file(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and Path(file).is_file()


def _modules_behind(name: str, owners: set[str] | None) -> set[str]:
    """Return a module and all that it imports. With no `owners`, follow no hook."""
    found, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) in found or not _has_file(name):
            continue
        found.add(name)
        waiting += _source(name).imports
        if owners is not None:
            waiting += [kernel.__module__ for kernel in _picked_in(name, owners)]
    return found


def _picked_in(name: str, owners: set[str]) -> list[Callable[..., Any]]:
    return [
        kernel
        for value in vars(sys.modules[name]).values()
        if isinstance(value, Switch)
        for record, kernel in value.kernels.items()
        if _owners([record]) <= owners
    ]


def remember(name: str) -> None:
    """Read a module and its imports now, so that a later edit cannot pass for what is running."""
    _modules_behind(name, None)


def stamp(name: str, argument_types: Iterable[Any]) -> bytes:
    """Return a hash of all the source behind an entry point in the module `name`."""
    owners = _owners(argument_types)
    modules = sorted(_modules_behind(name, owners))
    picked = [kernel for module in modules for kernel in _picked_in(module, owners)]
    choices = " ".join(f"{kernel.__module__}.{kernel.__qualname__}" for kernel in picked)
    digests = b"".join(_source(module).digest for module in modules)
    return hashlib.sha256(choices.encode() + digests).digest()
