"""The code that a run is made of: its network, optimiser, loss, critic and shaping."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from agents.players.importing import found
from agents.players.labels import label_of, short
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import POLICIES, Checkpoint, OwnArchitecture, setup_for
from agents.players.network.modules import made, tried
from agents.players.network.torch_agent import OwnNetworkAgent
from agents.training.config.code_settings import CODE
from agents.training.config.settings import Config
from agents.training.envs.actors import Actor, CompiledActor, TorchActor
from agents.training.ppo.loss import Loss, ppo_loss
from agents.training.ppo.networks import OUR_NETWORKS
from agents.training.ppo.optimizer import Soap
from rummy_env import InvalidInput, Views
from rummy_env.errors import one_of, shown

_OPTIMIZERS = {"soap": Soap} | {
    name.lower(): each
    for name, each in vars(torch.optim).items()
    if isinstance(each, type) and torch.optim.Optimizer in each.__mro__[1:]
    if name not in ("LBFGS", "Muon", "SparseAdam")  # These fit only some networks or loops.
}


class Parts:
    """A config has only their labels. `settings` has the objects, where the user gave such."""

    def __init__(self, config: Config, settings: Mapping[str, Any] = {}) -> None:
        self._config, self._architecture = config, config.architecture
        self.given = {name: getattr(config, name) for name in CODE}
        self.given |= {name: settings[name] for name in CODE if settings.get(name) is not None}
        """Each as an object or as its name, which is how it goes to another process."""
        self.setup = setup_for(config.setup, self._architecture)
        """What the network is made with."""
        self.loss: Loss = self._function("loss") or ppo_loss
        self.shaping: Callable[[Views], Any] | None = self._function("shaping")
        self.optimizer: Any
        if ":" in config.optimizer:
            self.optimizer = self._function("optimizer")
        else:
            self.optimizer = _OPTIMIZERS[one_of("optimizer", config.optimizer, _OPTIMIZERS)]

    def _function(self, name: str) -> Any:
        function = found(name, self.given[name])
        if function is not None and not callable(function):
            raise InvalidInput(f"{name} must be a function or a class, not {shown(function)}")
        return function

    def new_network(self) -> nn.Module:
        shape = self._architecture
        if isinstance(shape, OwnArchitecture):
            return tried(found("policy", self.given["policy"]), self.setup, shape.policy_kwargs)
        widths = {"card_width": shape.card_width, "trunk_width": shape.trunk_width}
        return tried(OUR_NETWORKS[shape.policy], self.setup, widths)

    def new_actor(self, device: torch.device) -> Actor:
        if isinstance(self._architecture, OwnArchitecture) or device.type != "cpu":
            return TorchActor(self.new_network(), device)
        return CompiledActor(self.setup, self._architecture)

    def new_critic(self) -> nn.Module:
        return made("critic", found("critic", self.given["critic"]), self.setup, {})

    def agent(self, weights: Checkpoint, temperature: float = 0.0) -> PPOAgent:
        terms = (weights, False, temperature)
        if isinstance(weights.architecture, OwnArchitecture):
            return OwnNetworkAgent(self.given["policy"], short(self._config.policy), *terms)
        return PPOAgent("ppo", *terms)


def observation_asked_by(policy: Any) -> Any:
    """A network's class may name its kind of observation."""
    if policy is None or label_of(policy).strip().lower() in POLICIES:
        return None
    maker = found("policy", policy)
    return getattr(getattr(maker, "func", maker), "observation", None)
