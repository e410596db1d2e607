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
    start: str
    """A pattern for how such a file of ours begins."""

    def matches(self, head: str) -> bool:
        return bool(re.match(self.start, head, re.IGNORECASE | re.DOTALL))


_JSON = r'\{\s*"format":\s*\d+,\s*'
_PAGE = r'<!doctype html.*<meta name="generator" content="rummy-env '
REPLAY = Kind("a replay", _PAGE + 'replay"')
REPORTS_REPLAY = Kind("a report's replay", _PAGE + "replay, of a report")
REPORT = Kind("a report", _PAGE + "report")
RESULTS = Kind("a results file", _JSON + r'"game".*"results":\s*\[')
TABLE_RESULTS = Kind("a table's results file", _JSON + r'"kind":\s*"table"')
EXPLOITABILITY = Kind("a file of exploitability", _JSON + '"exploitability"')
DUELS = Kind("a file of duels in OpenSpiel", _JSON + '"opponent"')
TIMINGS = Kind("a file of timings", _JSON + '"machine"')
SHEET = Kind("a CSV file of pairs", "agent.opponent.")
TABLE_SHEET = Kind("a table's CSV file", "agent.kind.")
OUTCOMES = Kind("a file of outcomes", "deal.(side|seating).")
_KINDS = (
    Kind("a file of records", _JSON + '"release"'),
    Kind("a checkpoint's description", _JSON + r'"game".*"network":\s*\{'),
    Kind("a run's progress", _JSON + '"evaluations"'),
    *(REPLAY, REPORTS_REPLAY, REPORT, RESULTS, TABLE_RESULTS, EXPLOITABILITY, DUELS, TIMINGS),
    *(SHEET, TABLE_SHEET, OUTCOMES),
)


def head_of(path: Path) -> str:
    """Empty unless it is a plain file with something in it."""
    if not path.is_file():
        return ""
    with opened_text(path) as file:
        return file.read(_HEAD_SIZE).strip()


def check_writable(path: Path, kind: Kind | None = None) -> None:
    """A file that exists, and is not empty, must be one of ours of the same `kind`."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InvalidInput(f"cannot write the file {path}")
        head = head_of(path) if kind else ""
    if kind and head and not kind.matches(head):
        found = next((f"{other.name}, " for other in _KINDS if other.matches(head)), "")
        raise InvalidInput(f"{path} exists and is {found}not {kind.name}; name another file")
