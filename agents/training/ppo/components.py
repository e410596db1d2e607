"""A run's components are its network, optimizer, loss, critic and shaping."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.importing import resolve
from agents.players.names import short_label
from agents.players.network import modules
from agents.players.network.agent import PPOAgent
from agents.players.network.architecture import Blueprint, OwnArchitecture
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.forward import CompiledNetwork
from agents.players.network.modules import OwnNetworkAgent
from agents.players.network.preprocessing import Columns
from agents.training.config.code_settings import CODE, is_own
from agents.training.config.opponents import OPPONENTS, objects_in
from agents.training.config.settings import Config
from agents.training.envs.learner_env import LearnerVecEnv
from agents.training.envs.opponent_pool import Actor
from agents.training.ppo.loss import Loss, ppo_loss
from agents.training.ppo.networks import BUILTIN_NETWORKS
from agents.training.ppo.optimizer import Soap
from rummy_env import InvalidInput, Views
from rummy_env.errors import one_of, shown
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT

_OPTIMIZERS = {"soap": Soap} | {
    name.lower(): each
    for name, each in vars(torch.optim).items()
    if isinstance(each, type) and torch.optim.Optimizer in each.__mro__[1:]
    if name not in ("LBFGS", "Muon", "SparseAdam")  # These fit only some networks or loops.
}


class Components:
    """A config has only the components' labels. `settings` has any objects that the user gave."""

    def __init__(self, config: Config, settings: Mapping[str, Any] = {}) -> None:
        self.setup, self.architecture = config.network_setup, config.architecture
        self.code = {name: getattr(config, name) for name in CODE}
        self.opponents = objects_in(settings)
        given = [*CODE, *OPPONENTS] if self.opponents else CODE
        self.code |= {name: settings[name] for name in given if settings.get(name) is not None}
        """Each is an object or its name, which is how it is sent to another process."""
        self.loss: Loss = self._function("loss") or ppo_loss
        self.shaping: Callable[[Views], Any] | None = self._function("shaping")
        if is_own(config.optimizer):
            self.optimizer = self._function("optimizer")
        else:
            self.optimizer = _OPTIMIZERS[one_of("optimizer", config.optimizer, _OPTIMIZERS)]

    def _function(self, name: str) -> Any:
        function = resolve(name, self.code[name])
        if function is not None and not callable(function):
            raise InvalidInput(f"{name} must be a function or a class, not {shown(function)}")
        return function

    def build_network(self) -> nn.Module:
        if isinstance(shape := self.architecture, OwnArchitecture):
            factory, kwargs = resolve("policy", self.code["policy"]), shape.policy_kwargs
        else:
            factory = BUILTIN_NETWORKS[shape.policy]
            kwargs = {"card_width": shape.card_width, "trunk_width": shape.trunk_width}
        return modules.build_network(factory, self.setup, kwargs)

    def build_actor(self, device: torch.device) -> Actor:
        if isinstance(self.architecture, OwnArchitecture) or device.type != "cpu":
            return modules.TorchNetwork(self.build_network(), device)
        return CompiledNetwork(Blueprint(self.setup, self.architecture))

    def build_agent(self, saved: Checkpoint, temperature: float = 0.0) -> PPOAgent:
        if isinstance(self.architecture, OwnArchitecture):
            name = short_label(self.architecture.policy)
            return OwnNetworkAgent(self.code["policy"], name, saved, False, temperature)
        return PPOAgent("ppo", saved, False, temperature)


class Critic:
    """A user's critic sees the hidden cards. `module` learns, and a frozen copy values rollouts."""

    def __init__(self, components: Components, env: LearnerVecEnv, device: torch.device) -> None:
        self._device, example = device, env.preprocessor.example_inputs()
        example["hidden"] = np.zeros((len(example["mask"]), env.max_players - 1, CARD_COUNT))
        factory = resolve("critic", components.code["critic"])
        self.module, self._frozen = (
            modules.build_module("critic", factory, components.setup, {}).to(device).eval()
            for _ in range(2)
        )
        for module in (self.module, self._frozen):
            with modules.wrap_errors(f"{type(module).__name__}.forward"):
                call_critic(module, modules.to_tensors(example, device))

    def freeze(self) -> None:
        self._frozen.load_state_dict(self.module.state_dict())

    @torch.no_grad()
    def frozen_values(self, decisions: Columns) -> Array:
        inputs = {name: decisions[name] for name in ("observation", "hidden")}
        values = call_critic(self._frozen, modules.to_tensors(inputs, self._device))
        modules.check_finite(f"{type(self._frozen).__name__}'s value", values)
        return values.float().cpu().numpy()


def call_critic(critic: nn.Module, inputs: Mapping[str, Tensor]) -> Tensor:
    values = critic(inputs["observation"], inputs["hidden"].float())
    modules.check_shape(f"{type(critic).__name__}'s value", values, inputs["observation"].shape[:1])
    return values
