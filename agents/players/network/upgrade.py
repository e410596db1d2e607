"""These functions upgrade the files of earlier releases. No other code knows their formats."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from agents.files import read_toml, reading
from agents.players.names import NETWORK_SEARCH, PRETRAINED, newest_versions, parse
from agents.players.network.catalog import folder_for
from agents.players.network.metadata import Lineage, Returns, builtin_agents
from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import ANY_TABLE, DEFAULT_GAME, POOLED


def upgrade_config(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Pin the agents in a config that a run wrote. Only such a config has `versions`."""
    settings = dict(settings)
    if settings.get("versions"):
        game = Setup(settings.get("game", DEFAULT_GAME)).game
        # Release 0.1.0 had one version of each agent.
        settings.setdefault("agent_versions", dict.fromkeys(newest_versions(game), 1))
        if isinstance(pins := settings["agent_versions"], Mapping):  # `Config` refuses the rest.
            settings["agent_versions"] = {NETWORK_SEARCH: 1, **pins}  # 0.2.0 had no other.
        # Releases 0.1.0 and 0.2.0 took a bare `ppo` for version 1, unless the run read `any_table`.
        init = parse(settings.get("init", ""), game)
        if init.builtin == PRETRAINED and settings.get("observation", ANY_TABLE) not in POOLED:
            settings["init"] = str(init.pinned({PRETRAINED: 1}))
    return settings


def upgrade_evaluation(evaluation: Mapping[str, Any]) -> dict[str, Any]:
    """Upgrade an entry of progress.json. Release 0.1.0 scored a draw as half a win at any table."""
    return {"par": 0.5, **evaluation}


def upgrade_checkpoint(description: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Upgrade the JSON of a checkpoint in this folder.

    Formats 1 and 2 left the returns and the lineage to the config of their run, and the history to
    the network's class. For the policy "cards", they named `features` where it read `cards`.
    """
    if description["format"] >= 3:
        return dict(description)
    upgraded = {"tables": [], "returns": None, "met_in_training": [], **description}
    if not upgraded["returns"] and (returns := _returns_in(folder, description)):
        upgraded |= {"returns": returns, "met_in_training": sorted(_lineage_in(folder))}
    network = dict(description["network"])
    network["history"] = None if "policy_kwargs" in network else 0
    if network["policy"] == "cards" and network["observation"] != ANY_TABLE:
        network["observation"] = "cards"
    return upgraded | {"network": network}


@contextlib.contextmanager
def _run_config(path: Path) -> Iterator[dict[str, Any] | None]:
    """Give None if there is no such file, or if it is a user's file and not a run's."""
    try:
        with reading("config", path):
            config = read_toml(path) if os.path.isfile(path) else None  # noqa: PTH113
            is_users = config and not config.keys() & {"format", "versions"}
            yield None if config is None or is_users else upgrade_config(config)
    except InvalidInput as error:
        advice = "this checkpoint of an earlier release needs that file, so repair or remove it"
        raise InvalidInput(f"{error}; {advice}") from None


def _returns_in(folder: Path, description: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return None if the checkpoint was plainly copied into the folder of another run."""
    rules, network = _setup_of(description).rules, description["network"]
    with _run_config(folder / "config.toml") as config:
        if config is None or _setup_of(config).rules != rules:
            return None
        episodes = [table["episode"] for table in [config, *config.get("tables", ())]]
        shape = {"policy_kwargs": {}, **config, "sees_match": "match" in episodes}
        is_same = all(shape[name] == network[name] for name in network.keys() - {"observation"})
        return dataclasses.asdict(msgspec.convert(config, Returns)) if is_same else None


def _lineage_in(folder: Path) -> Lineage:
    """Follow the configs back to the first run. A shipped run keeps its ancestors' beside it."""
    paths, agents = [folder / "config.toml", *folder.glob("stage-*.toml")], Lineage()
    for path in paths:
        with _run_config(path) as config:
            if config is None:
                continue
            setup, versions = _setup_of(config), config["agent_versions"]
            names = [*(config.get("mix") or [config["opponent"]]), config.get("clone", "")]
            agents |= builtin_agents(names, setup.game, versions)
            if "init" in config:
                init = parse(config["init"], setup.game).pinned(versions)
                parent = folder_for(setup, init.version) if init.version else Path(init.target)
                parent = parent if os.path.isdir(parent) else parent.parent  # noqa: PTH112
                earlier = [parent / "config.toml", *parent.glob("stage-*.toml")]
                paths += [each for each in earlier if each not in paths]
    return agents


def _setup_of(content: Mapping[str, Any]) -> Setup:
    return Setup(content["game"], preset=content["preset"], **content["rules"])
