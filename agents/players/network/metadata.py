"""A checkpoint records these facts about its training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from agents.players.names import parse

Lineage = frozenset[tuple[str, int]]
"""A network or its ancestors played against or imitated these versions of built-in agents."""


@dataclass(frozen=True)
class TrainingTable:
    """A network can train at several table sizes and kinds of episode, and this is one of them."""

    players: int
    episode: Literal["hand", "match"]
    reward: Literal["points", "win"]


@dataclass(frozen=True)
class Returns:
    """These settings of a run define the return that its value head predicts."""

    episode: Literal["hand", "match"]
    reward: Literal["points", "win"]
    gamma: float
    points_scale: float
    shaping: str | None = None
    stall_penalty: float = 0.0


def builtin_agents(names: Iterable[str], game: str, versions: Mapping[str, int]) -> Lineage:
    """Return the built-in agents among these. A search on a network counts as that network."""
    specs = (parse(name, game).pinned(versions) for name in names)
    players = (spec.policy or spec for spec in specs)
    return frozenset((spec.target, spec.version) for spec in players if spec.version)
