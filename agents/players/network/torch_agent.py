"""A user's torch network, with trained weights, as an agent."""

import functools
from typing import Any

import torch
from torch import nn

from agents.players.importing import Source, found
from agents.players.network.agent import Answering, PPOAgent
from agents.players.network.checkpoint import Checkpoint, OwnArchitecture
from agents.players.network.modules import Maker, load_weights, logits_and_values, tried
from agents.players.network.preprocessing import Senses
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import history_requested, layout_of
from rummy_env.threads import Lock


class OwnNetworkAgent(PPOAgent):
    """It pickles as its class and its weights."""

    thread_safe = True

    def __init__(self, policy: Maker | str, name: str, checkpoint: Checkpoint, *terms: Any) -> None:
        super().__init__(name, checkpoint, *terms)
        # A name is imported again wherever the agent is sent.
        self._policy = (isinstance(policy, str) and Source.parse(policy)) or policy
        self._turn = Lock()  # A network may keep things between its layers.
        self.history = history_requested(self._module)

    @functools.cached_property
    def _module(self) -> nn.Module:
        return self.new_module()

    def new_module(self) -> nn.Module:
        architecture = self.checkpoint.architecture
        assert isinstance(architecture, OwnArchitecture)
        policy = self._policy
        maker = policy.find() if isinstance(policy, Source) else found("policy", policy)
        with torch.random.fork_rng(devices=[]):
            network = tried(maker, self.checkpoint.trained_on, architecture.policy_kwargs)
        load_weights(network, self.checkpoint.weights)
        return network

    def _network(self, setup: Setup) -> Answering:
        own = self.checkpoint.trained_on
        if (size := layout_of(setup, own.observation).size) != own.observation_size:
            raise InvalidInput(
                f"{self.name} reads {own.observation_size} numbers, and these rules give {size}"
            )
        senses = Senses(own, self._module)

        def answer(views: Views) -> tuple[Array, Array]:
            with self._turn:
                return logits_and_values(self._module, senses(views), torch.device("cpu"))

        return answer

    def __getstate__(self) -> dict[str, Any]:
        return {name: kept for name, kept in super().__getstate__().items() if name != "_module"}
