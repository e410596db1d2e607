"""This module saves and restores all that a run needs to resume."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor

from agents.players.network.checkpoint import CRITIC, OPTIMIZER, Checkpoint, with_prefix
from agents.players.network.modules import load_weights, to_array, weights_of
from agents.training.ppo.learner import Learner
from agents.training.run.changes import Digests

_NUMBER = "#"
"""This suffix marks a value that the optimizer keeps as a Python number."""


@dataclass
class Progress:
    """The checkpoint `last` stores these fields beside its arrays."""

    steps: Annotated[int, Meta(ge=0)]
    seconds: float
    evaluations: list[dict[str, Any]]
    init_sha256: str | None = None
    digests: Digests = field(default_factory=dict)


def _named_parameters(learner: Learner) -> Iterator[tuple[str, Tensor]]:
    yield from learner.policy.network.named_parameters()
    if learner.critic is not None:
        yield from learner.critic.module.named_parameters(CRITIC.rstrip("."))


def full_checkpoint(learner: Learner, **progress: Any) -> Checkpoint:
    arrays = {}
    for name, parameter in _named_parameters(learner):
        for key, value in learner.policy.optimizer.state.get(parameter, {}).items():
            if isinstance(value, Tensor):
                arrays[f"{OPTIMIZER}{name}.{key}"] = to_array(value)
            elif isinstance(value, Real):
                arrays[f"{OPTIMIZER}{name}.{key}{_NUMBER}"] = np.array(value)
    if learner.critic is not None:
        arrays |= {CRITIC + name: a for name, a in weights_of(learner.critic.module).items()}
    if learner.pool.snapshots is not None:
        arrays |= learner.pool.snapshots.state_dict()
    numbers = {n: value for n, value in learner.set_by_callbacks.items() if not callable(value)}
    return learner.checkpoint(arrays, set_by_callbacks=numbers, **progress)


def restore(learner: Learner, saved: Checkpoint) -> None:
    load_weights(learner.policy.network, saved.weights)
    learner.set_hyperparameters(saved.progress.get("set_by_callbacks", {}))
    learner.vec_env.load_state_dict(saved.arrays)
    learner.met_in_training |= saved.met_in_training
    if learner.critic is not None:
        load_weights(learner.critic.module, with_prefix(CRITIC, saved.arrays))
    if learner.pool.snapshots is not None:
        learner.pool.snapshots.load_state_dict(saved.arrays)
    optimizer, names = learner.policy.optimizer, {p: name for name, p in _named_parameters(learner)}
    ordered = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    state = {
        index: {
            key.removesuffix(_NUMBER): a.item() if key.endswith(_NUMBER) else torch.tensor(a)
            for key, a in with_prefix(f"{OPTIMIZER}{names[parameter]}.", saved.arrays).items()
        }
        for index, parameter in enumerate(ordered)
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
