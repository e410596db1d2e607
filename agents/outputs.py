"""Checking, before the work, that a file can be written and would replace nothing else."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from rummy_env import InvalidInput
from rummy_env.files import opened_text, writing

_HEAD_SIZE = 4096


class Kind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    start: str
    """A pattern for how such a file of ours begins."""


_JSON = r'\{\s*"format":\s*\d+,\s*'
PAGE = Kind("a web page", (".html", ".htm"), r"<!doctype html")
SHEET = Kind("a CSV file", (".csv",), r"agent.opponent.")
RESULTS = Kind("a results file", (".json",), r"\{")
_KINDS = (
    Kind("a file of records", (), _JSON + '"release"'),
    Kind("a checkpoint's description", (), _JSON + r'"game".*"network":\s*\{'),
    Kind("a run's progress", (), _JSON + '"evaluations"'),
    *(PAGE, SHEET, RESULTS),
)


def head_of(path: Path) -> str:
    """Empty unless it is a plain file with something in it."""
    if not path.is_file():
        return ""
    with opened_text(path) as file:
        return file.read(_HEAD_SIZE).strip()


def check_writable(path: Path, kind: Kind | None = None) -> None:
    """A file that exists must be of the same `kind`, or else be named so and be of no other."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InvalidInput(f"cannot write the file {path}")
        head = head_of(path) if kind else ""
    found = next((k for k in _KINDS if re.match(k.start, head, re.IGNORECASE | re.DOTALL)), None)
    if kind and head and found != kind and (found or path.suffix.lower() not in kind.suffixes):
        what = f"{found.name}, " if found else ""
        raise InvalidInput(f"{path} exists and is {what}not {kind.name}; name another file")
