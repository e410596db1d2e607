"""A belief is fitted by maximum likelihood, in one pass over its examples."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from agents.training.belief.examples import collect, draws_of
from agents.training.belief.model import BeliefModel, losses
from agents.training.ppo.optimizer import Soap
from rummy_env import Setup
from rummy_env.jit import Array

_MINIBATCH, _LEARNING_RATE = 192, 0.01
_WARM_UP_STEPS, _DECAY_SHARE = 20, 0.8
_HELD_WEIGHT = 3
"""A hand has about this many unseen cards for each card that is drawn."""
_REPORTS = 10


def fit(
    setup: Setup,
    players: Mapping[Any, float],
    count: int,
    seed: int,
    report: Callable[[int, float, float], object],
) -> dict[str, Array]:
    """Return the weights of a belief, from about `count` hands that `players` held.

    `report` gets the number of examples so far, and both losses on the latest of them.
    """
    rng = np.random.default_rng(seed)
    examples = collect(setup, players, count, rng)
    torch.manual_seed(seed)
    model = BeliefModel(examples.planes.shape[1], examples.numbers.shape[1])
    optimizer = Soap(model.parameters(), _LEARNING_RATE)
    order = rng.permutation(len(examples.planes))
    steps, latest = -(-len(order) // _MINIBATCH), []
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / _WARM_UP_STEPS, (1 - step / steps) / _DECAY_SHARE, 1),
    )
    for step, rows in enumerate(np.array_split(order, steps), 1):
        minibatch = examples.take(rows)
        held, next_card = losses(model, minibatch, draws_of(minibatch, rng))
        optimizer.zero_grad()
        (_HELD_WEIGHT * held + next_card).backward()
        optimizer.step()
        schedule.step()
        latest.append((held.item(), next_card.item()))
        if step * _REPORTS % steps < _REPORTS:
            report(step * len(order) // steps, *np.mean(latest, axis=0))
            latest.clear()
    return model.arrays()
