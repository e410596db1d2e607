"""A new run may start from trained weights, which then give it the shape of its network."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.players.importing import resolve
from agents.players.loading import load
from agents.players.names import PRETRAINED, Kind, parse, pinned
from agents.players.network import checkpoint
from agents.players.network.agent import PPOAgent
from agents.players.network.architecture import POOLS, SCALAR_LAYERS, Architecture, Blueprint
from agents.players.network.catalog import OBSERVATIONS, newest_version_for
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.modules import load_weights
from agents.players.network.pretrained import PretrainedAgent
from agents.training.config.code_settings import is_own
from agents.training.config.settings import Config, checked_settings, overlay, setup_in
from agents.training.ppo.learner import Learner
from rummy_env import InvalidInput, Setup
from rummy_env.errors import shown
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_RULES, POOLED, WITH_ROWS, with_options

_Label = tuple[str, int]
"""A label names an input by its block, and its index in that block."""


def new_config(settings: Mapping[str, Any]) -> Config:
    given = checked_settings(settings)
    if has_own_network := is_own(given.get("policy")):
        factory = resolve("policy", settings["policy"])
        if observation := getattr(getattr(factory, "func", factory), "observation", None):
            given["observation"] = observation
    if given.get("init") is None:
        return Config.of(given)
    setup = setup_in(given if has_own_network else {"observation": ANY_RULES} | given)
    name = pinned(given["init"], setup.game, given.get("agent_versions", {}))
    if (fitting := _fitting_version(name, setup)) != name:
        print(f"This run reads {setup.observation}, so it starts from {fitting}.", file=sys.stderr)
        name = given["init"] = fitting
    initial = initial_weights(name, setup, given.get("other_rules", False))
    shape = vars(initial.architecture) | {"observation": initial.setup.observation}
    if isinstance(initial.architecture, Architecture):
        if has_own_network:
            shape = {}
        elif shape["policy"] == shape["observation"] == "cards":  # The default gives the same.
            del shape["observation"]
    elif has_own_network:
        del shape["policy"]
    else:
        raise InvalidInput(f"{name} holds the network {shape['policy']}; name it as the policy too")
    return Config.of(overlay(shape, given))


def _fitting_version(name: str, setup: Setup) -> str:
    """Pin a bare `ppo` if the newest version reads more than the run does.

    Version 1 is much weaker than the others, so it has to be asked for.
    """
    spec, version = parse(name, setup.game), newest_version_for(setup.game, setup.observation)
    is_too_new = spec.builtin == PRETRAINED and (spec.version or 0) > version > 1
    return pinned(name, setup.game, {PRETRAINED: version}) if is_too_new else name


def initial_weights(name: str, setup: Setup, other_rules: bool) -> Checkpoint:
    """Load the weights without importing their class, so that no code runs."""
    spec = parse(name, setup.game)
    if spec.builtin == PRETRAINED:
        version, fitting = spec.version or 1, newest_version_for(setup.game, setup.observation)
        if version > fitting:
            raise InvalidInput(
                f"version {version} of ppo reads the observation {OBSERVATIONS[version]}, and this "
                f"run has {setup.observation}; choose {OBSERVATIONS[version]}, or start from the "
                f"weaker weights with --init ppo:version={fitting}"
            )
        agent = load(name, setup, other_rules=other_rules)
        assert isinstance(agent, PretrainedAgent)
        return agent.agent_for(setup).checkpoint
    path = Path(spec.target)
    if spec.kind is Kind.CHECKPOINT and not spec.options and checkpoint.names_one(path):
        saved = checkpoint.load(path)
        PPOAgent(name, saved, other_rules).check(setup)
        return saved
    raise InvalidInput(f"init cannot be {shown(name)}; choose from ppo, a run folder, a checkpoint")


def start_from(learner: Learner, initial: Checkpoint) -> None:
    """Load the initial weights. A user's subclass of a built-in network may have more."""
    target, weights = learner.checkpoint(), initial.weights
    is_builtin = isinstance(initial.architecture, Architecture)
    if isinstance(target.architecture, Architecture):
        weights = adapt_weights(initial, target.architecture, target.setup)
        weights = _widen(weights, initial, target)
    elif isinstance(initial.architecture, Architecture):
        reads = target.setup if target.setup.observation in POOLED else initial.setup
        setup = with_options(target.setup, observation=reads.observation)
        weights = adapt_weights(initial, initial.architecture, setup)
    load_weights(learner.policy.network, weights, strict=not is_builtin)
    learner.vec_env.load_state_dict(initial.arrays)
    learner.met_in_training |= initial.met_in_training


def adapt_weights(saved: Checkpoint, architecture: Architecture, setup: Setup) -> dict[str, Array]:
    """Fit weights to another kind of episode, or to an observation with rows that shows more.

    Inputs that are new to the network start with a weight of zero.
    """
    old, new = saved.setup.observation, setup.observation
    shows_more = architecture.policy == "cards" and new in WITH_ROWS[WITH_ROWS.index(old) + 1 :]
    own = saved.architecture
    assert isinstance(own, Architecture)
    is_narrower = (
        architecture.card_width < own.card_width or architecture.trunk_width < own.trunk_width
    )
    if own.policy != architecture.policy or is_narrower or (old != new and not shows_more):
        shape = ", ".join(f"{name} {value}" for name, value in vars(own).items())
        raise InvalidInput(
            f"the initial weights have {shape} and observation {old}; keep those, or widen them"
        )
    target = with_options(saved.setup, episode=setup.episode, observation=new)
    old_labels = _input_labels(Blueprint(saved.setup, own), by_origin=False)
    new_labels = _input_labels(Blueprint(target, own), shows_more and old not in POOLED)
    weights = saved.weights
    for layer, labels in old_labels.items():
        others, inputs = np.split(weights[f"{layer}.weight"], [-len(labels)], axis=1)
        index_of = {label: index for index, label in enumerate(labels)}
        columns = [index_of.get(label, -1) for label in new_labels[layer]]  # Column -1 is zero.
        padded = np.pad(inputs, [(0, 0), (0, 1)])
        weights[f"{layer}.weight"] = np.hstack([others, padded[:, columns]])
    return weights


def _widen(weights: dict[str, Array], saved: Checkpoint, target: Checkpoint) -> dict[str, Array]:
    """Put trained weights into a network that may be wider, so that its outputs stay the same.

    The new units keep their random weights, and no old unit reads them yet.
    """
    narrow, wide = saved.architecture, target.architecture
    assert isinstance(narrow, Architecture) and isinstance(wide, Architecture)
    old_card, new_card = narrow.card_width, wide.card_width
    widened = {name: array.copy() for name, array in target.weights.items()}
    for layer in Blueprint(target.setup, wide).layers:
        outputs, inputs = weights[f"{layer}.weight"].shape
        columns = np.arange(inputs)
        if layer == "trunk_in" and narrow.policy == "cards":  # Each pool is wider.
            columns += np.minimum(columns // old_card, POOLS) * (new_card - old_card)
        widened[f"{layer}.weight"][:outputs] = 0
        widened[f"{layer}.weight"][:outputs, columns] = weights[f"{layer}.weight"]
        widened[f"{layer}.bias"][:outputs] = weights[f"{layer}.bias"]
    return widened


def _input_labels(blueprint: Blueprint, by_origin: bool) -> dict[str, list[_Label]]:
    """Label the last inputs of each layer that reads the observation, optionally as in `cards`."""
    rows = blueprint.rows
    origins = rows.origins if rows and by_origin else {}
    blocks = {
        layer: blueprint.scalar_blocks for layer in SCALAR_LAYERS if layer in blueprint.layers
    }
    if rows:
        blocks["card_in"] = {name: part for name, part in rows.columns.items() if name != "card"}
    return {
        layer: [
            (name, index)
            for name, part in parts.items()
            for index in origins.get(name, range(part.stop - part.start))
        ]
        for layer, parts in blocks.items()
    }
