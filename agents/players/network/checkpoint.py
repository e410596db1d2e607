"""Checkpoints: NAME.safetensors holds the weights, and NAME.json says what they are for.

Neither can run code. The JSON is the same throughout a run, and all that changes is inside the
safetensors file, so replacing that one file replaces the checkpoint atomically.
"""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from agents.files import check_format, read_text, reading, write_atomically, write_json
from agents.players.network.blueprint import READERS_OF_NUMBERS, Blueprint
from agents.players.network.inputs import Architecture, Inputs
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of, whole_number
from rummy_env.jit import Array

FORMAT = 2
"""It adds a user's own networks. Ours are still written as 1, for earlier releases to read."""
CONFIG = "config.toml"
"""The settings that lie beside the checkpoints in a run folder."""
POLICIES = ("cards", "mlp")
_OBSERVATIONS = ("features", "planes", "cards")
_SUFFIXES = (".safetensors", ".json")
OPTIMIZER, SNAPSHOT, CRITIC = "optimizer.", "snapshot.", "separate_critic."
_BESIDE_WEIGHTS = (OPTIMIZER, SNAPSHOT, CRITIC, "standings.")
"""How the names of a checkpoint's other arrays begin."""


@dataclass(frozen=True)
class OwnArchitecture:
    """How to make a user's network again, given its class."""

    policy: str
    """A label, to remind the user. It is never imported."""
    observation: str
    sees_match: bool
    policy_kwargs: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    setup: Setup
    architecture: Architecture | OwnArchitecture
    arrays: dict[str, Array]
    """The weights by layer; in a run's `last`, the optimiser's state too."""
    progress: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None
    """Where it was loaded from."""

    @property
    def weights(self) -> dict[str, Array]:
        """The network's alone."""
        return {n: array for n, array in self.arrays.items() if not n.startswith(_BESIDE_WEIGHTS)}

    @property
    def trained_on(self) -> Setup:
        return setup_for(self.setup, self.architecture)

    @property
    def digest(self) -> str:
        """The SHA-256 of its arrays, in the order of their names."""
        content = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(content).hexdigest()


def setup_for(setup: Setup, architecture: Architecture | OwnArchitecture) -> Setup:
    """What a network is made with. The reward is no part of it, since no checkpoint keeps that."""
    episode = "match" if architecture.sees_match else "hand"
    observation = "cards" if architecture.policy == "cards" else architecture.observation
    options = {"episode": episode, "observation": observation, "reward": "points"}
    return Setup(setup.game, **setup.options | options)


def adapted(checkpoint: Checkpoint, architecture: Architecture) -> dict[str, Array]:
    """The weights for a network of the same shape that may see more or less of a match."""
    own = checkpoint.architecture
    assert isinstance(own, Architecture)
    if dataclasses.replace(own, sees_match=architecture.sees_match) != architecture:
        raise InvalidInput(
            f"the first weights have policy {own.policy}, observation {own.observation}, "
            f"card_width {own.card_width} and trunk_width {own.trunk_width}; keep those"
        )
    old, new = (Inputs(checkpoint.setup, shape).number_columns for shape in (own, architecture))
    weights = checkpoint.weights
    for name in {f"{layer}.weight" for layer in READERS_OF_NUMBERS} & set(weights):
        others, numbers = np.split(weights[name], [-len(old)], axis=1)
        moved = np.zeros((len(numbers), len(new)), np.float32)
        moved[:, np.isin(new, old)] = numbers[:, np.isin(old, new)]
        weights[name] = np.hstack([others, moved])
    return weights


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
    setup = checkpoint.setup
    write_json(
        description,
        {
            "format": FORMAT if isinstance(checkpoint.architecture, OwnArchitecture) else 1,
            "game": setup.game,
            "encoding": setup.version,
            "preset": setup.preset,
            "rules": dataclasses.asdict(setup.rules),
            "network": dataclasses.asdict(checkpoint.architecture),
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
        setup, architecture = _described(json.loads(read_text(description)))
    with reading("checkpoint", weights):
        try:
            with safetensors.safe_open(weights, framework="np") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                progress = json.loads((file.metadata() or {}).get("progress", "{}"))
        except safetensors.SafetensorError as error:
            raise ValueError(error) from None
        if isinstance(architecture, Architecture):
            Blueprint(setup, architecture).check(arrays)
    return Checkpoint(setup, architecture, arrays, progress, weights.parent.absolute())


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
