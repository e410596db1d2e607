"""Whom a network met in training. Where its checkpoint does not say, the configs of its run and of
those that it started from do."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.files import read_toml
from agents.players.network import checkpoint
from agents.players.network.checkpoint import Checkpoint, Lineage
from agents.players.network.pretrained import folder_for
from agents.players.versions import PRETRAINED, is_versioned, policy_in, split_name, stored_init
from rummy_env import Setup

EARLIER_STAGES = "stage-*.toml"
"""Beside a pretrained agent's config: those of the runs that led to it, whose weights are gone."""


def lineage_of(saved: Checkpoint) -> Lineage:
    met = saved.met_in_training
    return frozenset(_met_in_configs(saved.folder)) if met is None else met


def _met_in_configs(folder: Path | None) -> set[tuple[str, int]]:
    """Our own agents, by name and version, that were opponents or teachers. A config that is gone
    or cannot be read ends its line."""
    met: set[tuple[str, int]] = set()
    folders = [folder] if folder else []
    for each in folders:
        for path in [each / checkpoint.CONFIG, *each.glob(EARLIER_STAGES)]:
            with contextlib.suppress(OSError, KeyError, TypeError, ValueError, AttributeError):
                config = read_toml(path)
                met |= agents_named_in(config)
                parent = _parent(config)
                folders += [parent] if parent and parent not in folders else []
    return met


def agents_named_in(config: Mapping[str, Any]) -> Lineage:
    """Our own agents among one run's opponents and its teacher."""
    names = [*(config.get("mix") or [config["opponent"]]), config.get("clone", "")]
    names = [policy_in(name)[0] or name for name in names]
    return frozenset(_identity(n, config) for n in names if is_versioned(n, config["game"]))


def _identity(name: str, config: Mapping[str, Any]) -> tuple[str, int]:
    word, settings = split_name(name)
    return word, int(settings.get("version", config.get("agent_versions", {}).get(word, 1)))


def _parent(config: Mapping[str, Any]) -> Path | None:
    """The folder of a run's first weights."""
    if (init := config.get("init")) is None:
        return None
    if not is_versioned(init, config["game"]):
        return checkpoint.files_of(Path(init))[0].parent
    word, version = _identity(stored_init(init, config["observation"]), config)
    setup = Setup(config["game"], preset=config["preset"])
    return folder_for(setup, version) if word == PRETRAINED else None
