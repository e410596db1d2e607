"""These functions upgrade the files of earlier releases. No other code knows their formats."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from agents.files import read_toml, reading
from agents.players.names import PRETRAINED, Kind, newest_versions, parse
from agents.players.network.catalog import folder_for
from agents.players.network.metadata import Lineage, Returns, builtin_agents
from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import ANY_TABLE, DEFAULT_GAME


def upgrade_config(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Pin the agents in a config that a run wrote. Only such a config has `versions`."""
    settings = dict(settings)
    if settings.get("versions"):
        game = Setup(settings.get("game", DEFAULT_GAME)).game
        # Release 0.1.0 had one version of each agent.
        settings.setdefault("agent_versions", dict.fromkeys(newest_versions(game), 1))
        # Releases 0.1.0 and 0.2.0 took a bare `ppo` for version 1, unless the run read `any_table`.
        init = parse(settings.get("init", ""), game)
        if init.builtin == PRETRAINED and settings.get("observation", ANY_TABLE) != ANY_TABLE:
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
    network = dict(description["network"])
    upgraded = {"tables": [], "returns": None, "met_in_training": [], **description}
    run = None if upgraded["returns"] else _read_run(folder / "config.toml")
    if run and _is_run_of(run, description):
        upgraded["returns"] = msgspec.to_builtins(run.returns)
        upgraded["met_in_training"] = sorted(_lineage_in(folder))
    network["history"] = None if "policy_kwargs" in network else 0
    if network["policy"] == "cards" and network["observation"] != ANY_TABLE:
        network["observation"] = "cards"
    return upgraded | {"network": network}


@dataclasses.dataclass(frozen=True)
class _Run:
    """An old checkpoint needs these facts from a run's config."""

    setup: Setup
    network: dict[str, Any]
    returns: Returns
    agents: Lineage
    parent: Path | None
    """This folder held the run's initial weights."""


def _read_run(path: Path) -> _Run | None:
    """Return None if there is no such file, or if it is a user's file and not a run's."""
    if not os.path.isfile(path):  # noqa: PTH113  # `Path.is_file` raises for an impossible name.
        return None
    try:
        with reading("config", path):
            config = upgrade_config(read_toml(path))
            if config and not config.keys() & {"format", "versions"}:
                return None
            setup = Setup(config["game"], preset=config["preset"], **config["rules"])
            episodes = [table["episode"] for table in [config, *config.get("tables", ())]]
            network = {name: config[name] for name in ("policy", "card_width", "trunk_width")}
            network["sees_match"] = "match" in episodes
            network["policy_kwargs"] = config.get("policy_kwargs", {})
            names = [*(config.get("mix") or [config["opponent"]]), config.get("clone", "")]
            agents = builtin_agents(names, setup.game, config["agent_versions"])
            returns = msgspec.convert(config, Returns)
            return _Run(setup, network, returns, agents, _parent_folder(config, setup))
    except InvalidInput as error:
        advice = "this checkpoint of an earlier release needs that file, so repair or remove it"
        raise InvalidInput(f"{error}; {advice}") from None


def _parent_folder(config: Mapping[str, Any], setup: Setup) -> Path | None:
    if "init" not in config:
        return None
    init = parse(config["init"], setup.game).pinned(config["agent_versions"])
    if init.builtin == PRETRAINED and init.version:
        return folder_for(setup, init.version)
    if init.kind is not Kind.CHECKPOINT:
        return None
    return Path(init.target) if os.path.isdir(init.target) else Path(init.target).parent  # noqa: PTH112


def _is_run_of(run: _Run, description: Mapping[str, Any]) -> bool:
    """Return False if the checkpoint was plainly copied into the folder of another run."""
    setup = Setup(description["game"], preset=description["preset"], **description["rules"])
    network = description["network"]
    is_same = all(network.get(name, value) == value for name, value in run.network.items())
    return is_same and setup.rules == run.setup.rules


def _lineage_in(folder: Path) -> Lineage:
    """Follow the configs back to the first run. A shipped run keeps its ancestors' beside it."""
    folders, agents = [folder], Lineage()
    for each in folders:
        paths = [each / "config.toml", *each.glob("stage-*.toml")]
        for run in filter(None, map(_read_run, paths)):
            agents |= run.agents
            if run.parent and run.parent not in folders:
                folders.append(run.parent)
    return agents
