"""A new run's config and first weights, each of which can depend on the other."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.players.loading import class_and_weights, load
from agents.players.network import checkpoint
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Checkpoint, OwnArchitecture
from agents.players.network.pretrained import PretrainedAgent
from agents.players.versions import PRETRAINED, is_versioned, split_name, version_named
from agents.training.config.code_settings import is_own
from agents.training.config.settings import Config, overlay
from agents.training.ppo.components import observation_asked_by
from rummy_env import InvalidInput
from rummy_env.errors import shown
from rummy_env.lowlevel import ANY_TABLE


def new_config(settings: Mapping[str, Any]) -> tuple[Config, Checkpoint | None]:
    """With the first weights, if there are any. Their shape goes without saying."""
    config = Config.of(settings)
    if (asked := observation_asked_by(settings.get("policy"))) is not None:
        settings = {**settings, "observation": asked}
        config = Config.of(settings)
    if config.init is None:
        return config, None
    is_chosen = is_own(config.policy) or "observation" in settings
    first = first_weights(
        config if is_chosen else dataclasses.replace(config, observation=ANY_TABLE)
    )
    shape = dataclasses.asdict(first.architecture)
    del shape["sees_match"]
    if isinstance(first.architecture, OwnArchitecture):
        if not is_own(config.policy):
            raise InvalidInput(
                f"{config.init} holds the network {shape['policy']}; name it as the policy too"
            )
        del shape["policy"]
    elif is_own(config.policy):
        return config, first
    return Config.of(overlay(shape, settings)), first


def first_weights(config: Config) -> Checkpoint:
    """It runs no code: only weights are wanted, so their class is not imported."""
    name = str(config.init)
    if is_versioned(name, config.game):
        if split_name(name)[0] == PRETRAINED:
            return _pretrained_weights(config)
    elif checkpoint.names_one(path := Path(class_and_weights(name)[1])):
        saved = checkpoint.load(path)
        PPOAgent(name, saved, config.other_rules).check(config.setup)
        return saved
    raise InvalidInput(f"init cannot be {shown(name)}; choose from ppo, a run folder, a checkpoint")


def _pretrained_weights(config: Config) -> Checkpoint:
    version = version_named(name := config.pinned(str(config.init)), config.game)
    if version > 1 and config.observation != ANY_TABLE:
        raise InvalidInput(
            f"version {version} of ppo reads the observation {ANY_TABLE}, and this network reads "
            f"{config.architecture.reads}; choose {ANY_TABLE}, or start from the weaker weights "
            "with --init ppo:version=1"
        )
    agent = load(name, config.setup, other_rules=config.other_rules)
    assert isinstance(agent, PretrainedAgent)
    return agent.agent_for(config.setup).checkpoint
