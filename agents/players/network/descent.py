"""Whom a network met in training, from the configs of its run and of those it started from."""

import tomllib
from pathlib import Path

from agents.files import read_text
from agents.players.network import checkpoint
from agents.players.network.pretrained import folder_for
from agents.players.versions import PRETRAINED, is_versioned, pinned_init, split_name
from rummy_env import Setup

_LONGEST_DESCENT = 100


def agents_met(folder: Path | None) -> set[tuple[str, int]]:
    """Our own agents, by name and version, that were opponents or teachers. A config that is gone
    or cannot be read ends the line."""
    met: set[tuple[str, int]] = set()
    for _ in range(_LONGEST_DESCENT):
        if folder is None:
            break
        try:
            named, folder = _met_and_parent(folder)
        except (OSError, KeyError, TypeError, ValueError, AttributeError):
            break
        met |= named
    return met


def _met_and_parent(folder: Path) -> tuple[set[tuple[str, int]], Path | None]:
    config = tomllib.loads(read_text(folder / checkpoint.CONFIG))
    game, versions = config["game"], config.get("agent_versions", {})

    def identity(name: str) -> tuple[str, int]:
        word, settings = split_name(name)
        return word, int(settings.get("version", versions.get(word, 1)))

    names = [*(config.get("mix") or [config["opponent"]]), config.get("clone", "")]
    met, init = {identity(name) for name in names if is_versioned(name, game)}, config.get("init")
    if init is None:
        return met, None
    if not is_versioned(init, game):
        return met, checkpoint.files_of(Path(init))[0].parent
    word, version = identity(pinned_init(init, game, versions, config["observation"]))
    setup = Setup(game, preset=config["preset"])
    return met, folder_for(setup, version) if word == PRETRAINED else None
