"""Whom a network met in training, from the configs of its run and of those it started from."""

import contextlib
import tomllib
from pathlib import Path

from agents.files import read_text
from agents.players.network import checkpoint
from agents.players.network.pretrained import folder_for
from agents.players.versions import PRETRAINED, is_versioned, pinned_init, policy_in, split_name
from rummy_env import Setup

EARLIER_STAGES = "stage-*.toml"
"""Beside a pretrained agent's config: those of the runs that led to it, whose weights are gone."""


def agents_met(folder: Path | None) -> set[tuple[str, int]]:
    """Our own agents, by name and version, that were opponents or teachers. A config that is gone
    or cannot be read ends its line."""
    met: set[tuple[str, int]] = set()
    folders = [folder] if folder else []
    for each in folders:
        for path in [each / checkpoint.CONFIG, *each.glob(EARLIER_STAGES)]:
            with contextlib.suppress(OSError, KeyError, TypeError, ValueError, AttributeError):
                named, parent = _met_and_parent(path)
                met |= named
                folders += [parent] if parent and parent not in folders else []
    return met


def _met_and_parent(path: Path) -> tuple[set[tuple[str, int]], Path | None]:
    config = tomllib.loads(read_text(path))
    game, versions = config["game"], config.get("agent_versions", {})

    def identity(name: str) -> tuple[str, int]:
        word, settings = split_name(name)
        return word, int(settings.get("version", versions.get(word, 1)))

    names = [*(config.get("mix") or [config["opponent"]]), config.get("clone", "")]
    names = [policy_in(name)[0] or name for name in names]
    met, init = {identity(name) for name in names if is_versioned(name, game)}, config.get("init")
    if init is None:
        return met, None
    if not is_versioned(init, game):
        return met, checkpoint.files_of(Path(init))[0].parent
    word, version = identity(pinned_init(init, game, versions, config["observation"]))
    setup = Setup(game, preset=config["preset"])
    return met, folder_for(setup, version) if word == PRETRAINED else None
