"""Checkpoints: NAME.safetensors holds the weights, and NAME.json says what they are for.

Neither can run code. The JSON fits all the weights of a run, and their progress is inside the
safetensors file, so replacing that one file replaces the checkpoint atomically.
"""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from agents.files import (
    MAX_CONFIG_CHARACTERS,
    MAX_NAME_CHARACTERS,
    check_format,
    read_text,
    reading,
    write_atomically,
    write_json,
)
from agents.players.network import win_probability
from agents.players.network.architecture import READERS_OF_NUMBERS, Blueprint
from agents.players.network.inputs import Architecture, Inputs, Label
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_TABLE, WITH_ROWS

FORMAT = 2
"""Format 1 is the same without a user's own networks, the observation `any_table` and `tables`."""
CONFIG = "config.toml"
"""The settings that lie beside the checkpoints in a run folder."""
POLICIES = ("cards", "mlp")
_OBSERVATIONS = ("features", "planes", *WITH_ROWS)
_SUFFIXES = (".safetensors", ".json")
OPTIMIZER, SNAPSHOT, CRITIC = "optimizer.", "snapshot.", "separate_critic."
_BESIDE_WEIGHTS = (OPTIMIZER, SNAPSHOT, CRITIC, win_probability.PREFIX)
"""How the names of a checkpoint's other arrays begin."""
_MAX_DESCRIPTION_CHARACTERS = 8 * MAX_CONFIG_CHARACTERS
"""It holds a config's `policy_kwargs`, with each item of a list on an indented line."""


@dataclass(frozen=True)
class OwnArchitecture:
    """How to make a user's network again, given its class."""

    policy: Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS)]
    """A label, to remind the user. It is never imported."""
    observation: str
    sees_match: bool
    policy_kwargs: dict[str, Any]

    @property
    def reads(self) -> str:
        return self.observation


@dataclass(frozen=True)
class Seating:
    """One of the tables that a network trained at."""

    players: int
    episode: Literal["hand", "match"]
    reward: Literal["points", "win"]


@dataclass(frozen=True)
class Returns:
    """The settings of a run that define the return which its value head predicts."""

    episode: Literal["hand", "match"]
    reward: Literal["points", "win"]
    gamma: float
    points_scale: float
    shaping: str | None = None
    stall_penalty: float = 0.0


Lineage = frozenset[tuple[str, int]]
"""Our agents, by name and version, that a network or its ancestors played or imitated."""


@dataclass(frozen=True)
class Checkpoint:
    setup: Setup
    architecture: Architecture | OwnArchitecture
    arrays: dict[str, Array]
    """The weights by layer; in a run's `last`, the optimiser's state too."""
    progress: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None
    """Where it was loaded from."""
    tables: tuple[Seating, ...] = ()
    """All of them, if there were several."""
    returns: Returns | None = None
    met_in_training: Lineage | None = None
    """Where a checkpoint lacks either of these, they are in the config of its run."""

    @property
    def weights(self) -> dict[str, Array]:
        """The network's alone."""
        return {n: array for n, array in self.arrays.items() if not n.startswith(_BESIDE_WEIGHTS)}

    @property
    def trained_on(self) -> Setup:
        return setup_for(self.setup, self.architecture)

    def can_seat(self, players: int) -> bool:
        return players == self.setup.players or self.architecture.reads == ANY_TABLE

    @property
    def digest(self) -> str:
        """The SHA-256 of its arrays, in the order of their names."""
        content = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(content).hexdigest()


def setup_for(setup: Setup, architecture: Architecture | OwnArchitecture) -> Setup:
    """What a network is made with. The reward is no part of it, since no checkpoint keeps that."""
    episode = "match" if architecture.sees_match else "hand"
    options = {"episode": episode, "observation": architecture.reads, "reward": "points"}
    return Setup(setup.game, **setup.options | options)


def adapted(checkpoint: Checkpoint, architecture: Architecture) -> dict[str, Array]:
    """The weights for a network of the same shape that may see more or less of a match, or read
    `any_table` where this one reads `cards`. What is new to it starts with no weight."""
    own = checkpoint.architecture
    assert isinstance(own, Architecture)
    unfolds = own.policy == "cards" and (own.reads, architecture.reads) == ("cards", ANY_TABLE)
    kind, sees_match = ANY_TABLE if unfolds else own.observation, architecture.sees_match
    if dataclasses.replace(own, observation=kind, sees_match=sees_match) != architecture:
        raise InvalidInput(
            f"the first weights have policy {own.policy}, observation {own.observation}, "
            f"card_width {own.card_width} and trunk_width {own.trunk_width}; keep those"
        )
    old_tokens, old_numbers = Inputs(checkpoint.setup, own).labels(unfolded=False)
    new_tokens, new_numbers = Inputs(checkpoint.setup, architecture).labels(unfolds)
    readers = {"card_in": (old_tokens, new_tokens)}
    readers |= dict.fromkeys(READERS_OF_NUMBERS, (old_numbers, new_numbers))
    weights = checkpoint.weights
    for layer, (old, new) in readers.items():
        if (name := f"{layer}.weight") in weights:
            weights[name] = _relabelled(weights[name], old, new)
    return weights


def _relabelled(weight: Array, old: list[Label], new: list[Label]) -> Array:
    """The labels are those of its last inputs."""
    others, labelled = np.split(weight, [-len(old)], axis=1)
    places = {label: place for place, label in enumerate(old)}
    padded = np.pad(labelled, [(0, 0), (0, 1)])
    return np.hstack([others, padded[:, [places.get(label, len(old)) for label in new]]])


def files_of(path: Path) -> tuple[Path, Path]:
    """A run folder stands for its best checkpoint, and either file or their stem for both."""
    if path.is_dir():
        path /= "best" if (path / "best.safetensors").exists() else "last"
    stem = path.with_suffix("") if path.suffix in _SUFFIXES else path
    weights, description = (stem.with_name(stem.name + suffix) for suffix in _SUFFIXES)
    return weights, description


def names_one(path: Path) -> bool:
    try:
        return path.exists() or any(file.exists() for file in files_of(path))
    except (OSError, ValueError):  # Not even a possible file name.
        return False


def save(path: Path, checkpoint: Checkpoint) -> None:
    weights, description = files_of(path)
    setup, shape = checkpoint.setup, checkpoint.architecture
    met = checkpoint.met_in_training
    write_json(
        description,
        {
            "format": FORMAT,
            "game": setup.game,
            "encoding": setup.version,
            "preset": setup.preset,
            "rules": dataclasses.asdict(setup.rules),
            "network": dataclasses.asdict(shape),
            "tables": msgspec.to_builtins(checkpoint.tables),
            "returns": msgspec.to_builtins(checkpoint.returns),
            "met_in_training": None if met is None else sorted(met),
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
        described = json.loads(read_text(description, _MAX_DESCRIPTION_CHARACTERS))
        setup, architecture = _described(described)
        tables = msgspec.convert(described.get("tables", ()), tuple[Seating, ...])
        returns = msgspec.convert(described.get("returns"), Returns | None)
        met = msgspec.convert(described.get("met_in_training"), Lineage | None)
    with reading("checkpoint", weights):
        try:
            with safetensors.safe_open(weights, framework="np") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                progress = json.loads((file.metadata() or {}).get("progress", "{}"))
        except safetensors.SafetensorError as error:
            raise ValueError(error) from None
        if isinstance(architecture, Architecture):
            Blueprint(setup, architecture).check(arrays)
    folder = weights.parent.absolute()
    return Checkpoint(setup, architecture, arrays, progress, folder, tables, returns, met)


def _described(description: dict[str, Any]) -> tuple[Setup, Architecture | OwnArchitecture]:
    check_format(description["format"], FORMAT)
    setup = Setup(description["game"], preset=description["preset"], **description["rules"])
    one_of("encoding", description["encoding"], [setup.version])
    network = description["network"]
    if "policy_kwargs" in network:
        one_of("observation", network["observation"], _OBSERVATIONS)
        return setup, msgspec.convert(network, OwnArchitecture)
    return setup, Architecture(
        policy=one_of("policy", network["policy"], POLICIES),
        observation=one_of("observation", network["observation"], _OBSERVATIONS),
        sees_match=bool(network["sees_match"]),
        card_width=whole_number("card_width", network["card_width"], 2, 4096),
        trunk_width=whole_number("trunk_width", network["trunk_width"], 1, 8192),
    )
