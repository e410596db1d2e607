"""A solution is one safetensors file, which cannot run code and is replaced atomically."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import safetensors
import safetensors.numpy

from agents.files import check_format, output_file, reading
from agents.outputs import check_writable
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of
from rummy_env.jit import Array

FORMAT = 1
SUFFIX = ".solution"
ANY_OTHER_ACTION = -1
"""This choice stands for all the legal actions that its position does not list. Each of them ends
the hand without a score."""
_METADATA_KEY = "solution"


class Tables(NamedTuple):
    """A public history has a position for each hand of the mover's, and that has some choices."""

    keys: Array
    """These are the public histories, sorted."""
    first_positions: Array
    swaps: Array
    """A history has the positions of another, in which these two suits are exchanged."""
    choice_counts: Array
    actions: Array
    weights: Array
    """A position's policy is in proportion to its choices' weights."""
    regrets: Array
    """Only the solver reads these, when it resumes."""


@dataclass(frozen=True)
class Progress:
    """These figures describe the policy in the tables."""

    iterations: tuple[int, ...]
    """Each tree has had so many. They differ only if the solver was stopped."""
    value: float
    best_responses: tuple[float, float]
    """A best response wins this much in each seat."""

    @property
    def exploitability(self) -> float:
        return max(sum(self.best_responses) / 2, 0.0)  # Rounding can take it below zero.


@dataclass(frozen=True)
class Stored:
    setup: Setup
    tables: Tables
    progress: Progress


def is_solution(path: Path) -> bool:
    """Return whether a file is a solution, or has the name of one and may be damaged."""
    try:
        if path.suffix.lower() == SUFFIX:
            return not path.is_dir()
        if not path.is_file():
            return False
        with safetensors.safe_open(path, framework="np") as file:
            return _METADATA_KEY in (file.metadata() or {})
    except (OSError, ValueError, safetensors.SafetensorError):
        return False


def earlier_solution(path: Path, setup: Setup) -> Stored | None:
    """Return the solution that is at an output path, if any. Refuse a path that cannot be written,
    or that holds anything but a solution of this setup."""
    check_writable(path)
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    if not is_solution(path):
        raise InvalidInput(f"{path} exists and is not a solution; name another file")
    stored = load(path)
    if (stored.setup.rules, stored.setup.reward) != (setup.rules, setup.reward):
        raise InvalidInput(
            f"{path} holds the solution of {stored.setup}, not of {setup}; name another file"
        )
    return stored


def save(path: Path, stored: Stored) -> None:
    setup = stored.setup
    description = {
        "format": FORMAT,
        "game": setup.game,
        "encoding": setup.version,
        "preset": setup.preset,
        "reward": setup.reward,
        "rules": dataclasses.asdict(setup.rules),
        **dataclasses.asdict(stored.progress),
    }
    description["sha256"] = _checksum(description, stored.tables)
    metadata = {_METADATA_KEY: json.dumps(description)}
    with output_file(path) as draft:
        draft.write_bytes(safetensors.numpy.save(stored.tables._asdict(), metadata))


def load(path: Path) -> Stored:
    with reading("solution", path):
        path.open("rb").close()  # Python says better than safetensors why a file does not open.
        try:
            with safetensors.safe_open(path, framework="np") as file:
                content = json.loads((file.metadata() or {})[_METADATA_KEY])
                check_format(content["format"], FORMAT)
                tables = Tables(*map(file.get_tensor, Tables._fields))
        except safetensors.SafetensorError as error:
            raise ValueError(error) from None
        if content.pop("sha256") != _checksum(content, tables):
            raise ValueError("it does not match its checksum")
        return Stored(_setup_in(content), tables, msgspec.convert(content, Progress))


def _checksum(description: dict[str, Any], tables: Tables) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for array in tables:
        digest.update(array.data)
    return digest.hexdigest()


def _setup_in(content: dict[str, Any]) -> Setup:
    options = {"preset": content["preset"], "reward": content["reward"], **content["rules"]}
    setup = Setup(content["game"], **options)
    one_of("encoding", content["encoding"], [setup.version])
    return setup
