"""This module is about to go: import from `reading`."""  # SHIM

import dataclasses
from pathlib import Path
from typing import Any

from agents.arena.results import reading


def read_results(path: Path) -> dict[str, Any]:
    return dataclasses.asdict(reading.read_results(path))
