"""All that a learner needs to go on, as plain arrays."""

import dataclasses
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.players.network.checkpoint import CRITIC, OPTIMIZER, Checkpoint, adapted
from agents.players.network.inputs import Architecture
from agents.players.network.modules import Weights, as_array, load_weights, weights_of
from agents.training.ppo.learner import Learner
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_TABLE

_NUMBER = "#"
"""Ends the name of what an optimiser keeps as a Python number."""


def _parameters(learner: Learner) -> Iterator[tuple[str, Tensor]]:
    yield from learner.policy.network.named_parameters()
    if learner.critic is not None:
        yield from learner.critic.module.named_parameters(CRITIC.rstrip("."))


def _under(prefix: str, arrays: Weights) -> dict[str, Array]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def whole_checkpoint(learner: Learner, **progress: Any) -> Checkpoint:
    more = {}
    for name, parameter in _parameters(learner):
        for key, value in learner.policy.optimizer.state.get(parameter, {}).items():
            if isinstance(value, Tensor):
                more[f"{OPTIMIZER}{name}.{key}"] = as_array(value)
            elif isinstance(value, Real):
                more[f"{OPTIMIZER}{name}.{key}{_NUMBER}"] = np.array(value)
    if learner.critic is not None:
        more |= {CRITIC + name: a for name, a in weights_of(learner.critic.module).items()}
    if learner.opposition.snapshots is not None:
        more |= learner.opposition.snapshots.state()
    numbers = {n: value for n, value in learner.set_by_callbacks.items() if not callable(value)}
    return learner.checkpoint(more, set_by_callbacks=numbers, **progress)


def restore(learner: Learner, saved: Checkpoint) -> None:
    load_weights(learner.policy.network, saved.weights)
    learner.set_hyperparameters(saved.progress.get("set_by_callbacks", {}))
    learner.tables.restore_standings(saved.arrays)
    if learner.critic is not None:
        load_weights(learner.critic.module, _under(CRITIC, saved.arrays))
    if learner.opposition.snapshots is not None:
        learner.opposition.snapshots.restore(saved.arrays)
    optimizer, names = learner.policy.optimizer, {p: name for name, p in _parameters(learner)}
    ordered = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    memory = {
        number: {
            key.removesuffix(_NUMBER): a.item() if key.endswith(_NUMBER) else torch.tensor(a)
            for key, a in _under(f"{OPTIMIZER}{names[parameter]}.", saved.arrays).items()
        }
        for number, parameter in enumerate(ordered)
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": memory})


def start_from(learner: Learner, first: Checkpoint) -> None:
    """A network that builds on one of ours can start from its weights, and have more."""
    own, weights = learner.checkpoint().architecture, first.weights
    is_ours = isinstance(first.architecture, Architecture)
    if isinstance(own, Architecture):
        weights = adapted(first, own)
    elif isinstance(shape := first.architecture, Architecture):
        observation = ANY_TABLE if own.reads == ANY_TABLE else shape.observation
        wanted = dataclasses.replace(shape, observation=observation, sees_match=own.sees_match)
        weights = adapted(first, wanted)
    load_weights(learner.policy.network, weights, may_have_more=is_ours)
    learner.tables.restore_standings(first.arrays)


def is_sound(learner: Learner) -> bool:
    return all(parameter.isfinite().all() for _, parameter in _parameters(learner))
