"""Frozen copies of a network, which play while the network itself learns."""

import dataclasses
from typing import Protocol

import torch
from torch import nn

from agents.players.network.architecture import Blueprint
from agents.players.network.checkpoint import Checkpoint, adapted
from agents.players.network.forward import Network
from agents.players.network.inputs import Architecture
from agents.players.network.modules import Weights, load_weights, logits_and_values
from agents.players.network.preprocessing import Columns
from rummy_env import Setup
from rummy_env.jit import Array


class Actor(Protocol):
    def take_up(self, weights: Weights) -> None: ...

    def __call__(self, given: Columns) -> tuple[Array, Array]:
        """Logits, which are -inf for illegal actions, and values."""


class TorchActor:
    """For any network, on any device."""

    def __init__(self, twin: nn.Module, device: torch.device) -> None:
        self._twin, self._device = twin.to(device).eval(), device

    def take_up(self, weights: Weights) -> None:
        load_weights(self._twin, weights)

    def __call__(self, given: Columns) -> tuple[Array, Array]:
        return logits_and_values(self._twin, given, self._device)


class CompiledActor:
    """For our own networks, which on a CPU are faster so."""

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        self._setup, self._own = setup, Blueprint(setup, architecture)
        # It is given whole observations, and has no weight on what it must not see of a match.
        self._seeing = Blueprint(setup, dataclasses.replace(architecture, sees_match=True))

    def take_up(self, weights: Weights) -> None:
        self._own.check(weights)
        own = Checkpoint(self._setup, self._own.architecture, dict(weights))
        self._network = Network(self._seeing, adapted(own, self._seeing.architecture))

    def __call__(self, given: Columns) -> tuple[Array, Array]:
        return self._network.on_rows(given["observation"], given["mask"])
