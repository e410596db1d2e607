"""This agent plays a user's torch network with trained weights."""

import functools
import warnings
from typing import Any

import torch
from torch import nn

from agents.players.importing import Source
from agents.players.network.agent import Forward, PPOAgent
from agents.players.network.architecture import OwnArchitecture
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.modules import ModuleFactory, TorchNetwork, build_network, load_weights
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import history_requested, layout_of
from rummy_env.threads import Lock


class OwnNetworkAgent(PPOAgent):
    """The agent is pickled as its class and its weights."""

    thread_safe = True

    def __init__(
        self, policy: ModuleFactory | str, name: str, checkpoint: Checkpoint, *args: Any
    ) -> None:
        super().__init__(name, checkpoint, *args)
        # A name is imported again in each process that gets the agent.
        self._policy = Source.of("policy", policy) if isinstance(policy, str) else policy
        self._lock = Lock()  # A network may keep state during its forward pass.
        self.history = history_requested(self._module)
        if checkpoint.history not in (None, self.history):
            trained = f"{name} was trained with history={checkpoint.history}"
            warnings.warn(f"{trained}, but its class asks for {self.history}", stacklevel=1)

    @functools.cached_property
    def _module(self) -> nn.Module:
        return self.build_module()

    def build_module(self) -> nn.Module:
        saved = self.checkpoint
        assert isinstance(saved.architecture, OwnArchitecture)
        factory = self._policy.find() if isinstance(self._policy, Source) else self._policy
        with torch.random.fork_rng(devices=[]):
            network = build_network(factory, saved.setup, saved.architecture.policy_kwargs)
        load_weights(network, saved.weights)
        return network

    def _build_network(self, setup: Setup) -> Forward:
        trained = self.checkpoint.setup
        if (size := layout_of(setup, trained.observation).size) != trained.observation_size:
            raise InvalidInput(
                f"{self.name} reads {trained.observation_size} numbers, and these rules give {size}"
            )
        preprocessor = self._build_preprocessor(trained, self._module)
        network = TorchNetwork(self._module)

        def forward(views: Views) -> tuple[Array, Array]:
            with self._lock:
                return network(preprocessor(views))

        return forward

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_module"}
