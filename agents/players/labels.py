"""Names for a user's classes and functions, as files keep them. Nothing is imported by a label."""

import functools
import re
import sys
from pathlib import Path
from typing import Any

from agents.players.importing import MODULE_PREFIX

_LAST_PART = re.compile(r"[\w.<>]+(\(.*\))?$")


def label_of(code: Any) -> str:
    """As "file.py:Net" or "module:Net". Text is its own label, and an object has its class's."""
    if isinstance(code, str):
        return code
    if isinstance(code, functools.partial):
        given = [*map(_spelt, code.args), *(f"{k}={_spelt(v)}" for k, v in code.keywords.items())]
        return f"{label_of(code.func)}({', '.join(given)})"
    named = code if hasattr(code, "__qualname__") else type(code)
    module = str(named.__module__)
    if module == "__main__" or module.startswith(MODULE_PREFIX):
        module = Path(getattr(sys.modules.get(module), "__file__", None) or module).name
    return f"{module}:{named.__qualname__}"


def _spelt(value: Any) -> str:
    return repr(value) if isinstance(value, bool | int | float | str | None) else "..."


def short(label: str) -> str:
    """Without its file, which may have moved, or be spelt in another way."""
    found = _LAST_PART.search(label.strip())
    return found[0] if found else label
