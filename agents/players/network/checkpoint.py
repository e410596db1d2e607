"""A checkpoint is two files: NAME.safetensors holds the weights, and NAME.json describes them.

The pair has all that is needed to play, and neither file can run code. The JSON fits all the
weights of a run, and their progress is inside the safetensors file, so replacing that one file
replaces the checkpoint atomically.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.numpy

from agents.files import (
    MAX_CONFIG_CHARACTERS,
    check_format,
    read_text,
    reading,
    write_atomically,
    write_json,
)
from agents.players.network import win_probability
from agents.players.network.architecture import Architecture, Blueprint, OwnArchitecture
from agents.players.network.metadata import Lineage, Returns, TrainingTable
from agents.players.network.upgrade import upgrade_checkpoint
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of
from rummy_env.jit import Array
from rummy_env.lowlevel import POOLED, WITH_ROWS

FORMAT = 3
OPTIMIZER, SNAPSHOT, CRITIC = "optimizer.", "snapshot.", "separate_critic."
_NOT_WEIGHTS = (OPTIMIZER, SNAPSHOT, CRITIC, win_probability.PREFIX)
_SUFFIXES = (".safetensors", ".json")
_MAX_DESCRIPTION_CHARACTERS = 8 * MAX_CONFIG_CHARACTERS
"""It holds a config's `policy_kwargs`, with each item of a list on an indented line."""


@dataclass(frozen=True)
class Checkpoint:
    setup: Setup
    """The network reads this setup's observation. The episode is a match if it trained on any."""
    architecture: Architecture | OwnArchitecture
    arrays: dict[str, Array]
    """Besides the weights, the checkpoint `last` holds all that is needed to resume its run."""
    progress: dict[str, Any] = field(default_factory=dict)
    history: int | None = 0
    """The network reads this many events. The number is None if it is unknown."""
    tables: tuple[TrainingTable, ...] = ()
    """This is empty if the run had only one table."""
    returns: Returns | None = None
    """This is None if the unit of the values is unknown."""
    met_in_training: Lineage = frozenset()

    @property
    def weights(self) -> dict[str, Array]:
        return {n: array for n, array in self.arrays.items() if not n.startswith(_NOT_WEIGHTS)}

    @property
    def digest(self) -> str:
        """Return the SHA-256 of the arrays, in the order of their names."""
        content = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(content).hexdigest()


def with_prefix(prefix: str, entries: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries whose names have this prefix, and remove it from their names."""
    return {n.removeprefix(prefix): value for n, value in entries.items() if n.startswith(prefix)}


def fits_table_size(trained: Setup, players: int) -> bool:
    return players == trained.players or trained.observation in POOLED


def files_of(path: Path) -> tuple[Path, Path]:
    """Return both files, given either one, their stem, or a run folder for its best checkpoint."""
    if path.is_dir():
        path /= "best" if (path / "best.safetensors").exists() else "last"
    stem = path.with_suffix("") if path.suffix in _SUFFIXES else path
    weights, description = (stem.with_name(stem.name + suffix) for suffix in _SUFFIXES)
    return weights, description


def names_one(path: Path) -> bool:
    try:
        return path.exists() or any(file.exists() for file in files_of(path))
    except (OSError, ValueError):  # No file can have this name.
        return False


def save(path: Path, checkpoint: Checkpoint) -> None:
    weights, description = files_of(path)
    setup = checkpoint.setup
    inputs = {"observation": setup.observation, "sees_match": setup.episode == "match"}
    network = dataclasses.asdict(checkpoint.architecture) | inputs | {"history": checkpoint.history}
    write_json(
        description,
        {
            "format": FORMAT,
            "game": setup.game,
            "encoding": setup.version,
            "preset": setup.preset,
            "rules": dataclasses.asdict(setup.rules),
            "network": network,
            "tables": msgspec.to_builtins(checkpoint.tables),
            "returns": checkpoint.returns and dataclasses.asdict(checkpoint.returns),
            "met_in_training": sorted(checkpoint.met_in_training),
        },
    )
    metadata = {"progress": json.dumps(checkpoint.progress)}
    write_atomically(weights, safetensors.numpy.save(checkpoint.arrays, metadata))


def load(path: Path) -> Checkpoint:
    weights, description = files_of(path)
    if not weights.exists() and not description.exists():
        raise InvalidInput(
            f"{path} holds no checkpoint; give a run folder, "
            "or a .safetensors file with its .json beside it"
        )
    with reading("checkpoint", description):
        content = json.loads(read_text(description, _MAX_DESCRIPTION_CHARACTERS))
        check_format(content["format"], FORMAT)
        empty = _parse_description(upgrade_checkpoint(content, description.parent))
    with reading("checkpoint", weights):
        try:
            with safetensors.safe_open(weights, framework="np") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                progress = json.loads((file.metadata() or {}).get("progress", "{}"))
        except safetensors.SafetensorError as error:
            raise ValueError(error) from None
        if isinstance(empty.architecture, Architecture):
            Blueprint(empty.setup, empty.architecture).check(arrays)
    return dataclasses.replace(empty, arrays=arrays, progress=progress)


def _parse_description(content: dict[str, Any]) -> Checkpoint:
    network = content["network"]
    kinds = WITH_ROWS if network["policy"] == "cards" else ("features", "planes", *WITH_ROWS)
    setup = Setup(
        content["game"],
        preset=content["preset"],
        episode="match" if network["sees_match"] else "hand",
        observation=one_of("observation", network["observation"], kinds),
        **content["rules"],
    )
    one_of("encoding", content["encoding"], [setup.version])
    model: Any = OwnArchitecture if "policy_kwargs" in network else Architecture
    return Checkpoint(
        setup,
        msgspec.convert(network, model),
        arrays={},
        history=msgspec.convert(network["history"], int | None),
        tables=msgspec.convert(content["tables"], tuple[TrainingTable, ...]),
        returns=msgspec.convert(content["returns"], Returns | None),
        met_in_training=msgspec.convert(content["met_in_training"], Lineage),
    )
