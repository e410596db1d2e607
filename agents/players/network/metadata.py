"""A checkpoint records these facts about its training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from agents.players.names import parse
from rummy_env import Setup
from rummy_env.lowlevel import at_table

Lineage = frozenset[tuple[str, int]]
"""A network or its ancestors played against or imitated these versions of built-in agents."""


@dataclass(frozen=True)
class TrainingTable:
    """A network can train at several table sizes, episodes and rules. This is one such table."""

    players: int
    episode: Literal["hand", "match"]
    reward: Literal["points", "win"]
    rules: dict[str, bool | int | str] = field(default_factory=dict)
    """These are its `rule_changes` from the run's main table."""


def rule_changes(main: Setup, setup: Setup) -> dict[str, Any]:
    """Return the rules that differ from those of `main` for as many players, as TOML holds them."""
    usual = vars(at_table(main, setup.players).rules)
    changes = {name: value for name, value in vars(setup.rules).items() if value != usual[name]}
    return {name: "none" if value is None else value for name, value in changes.items()}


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
