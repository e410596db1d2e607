"""Learners that `ablation.py` compares with the default one, and that train.py does not offer."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.blueprint import Blueprint
from agents.players.network.inputs import Architecture, Inputs
from agents.training.env import Table
from agents.training.learner import Learner
from agents.training.policy import WEIGHT, Choices, RummyPolicy, TorchNetwork
from rummy_env.jit import Array

SIDE_TASK_WEIGHT = 0.5


class AdamPolicy(RummyPolicy):
    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)


class AdamLearner(Learner):
    policy_class = AdamPolicy


class PeekingTable(Table):
    """Adds the next seat's hand to each row: its features' means and maxima, and its numbers."""

    @cached_property
    def _rival(self) -> Inputs:
        return Inputs(self.setup, Architecture("cards", "features", False, 2, 1))

    @property
    def row_size(self) -> int:
        return super().row_size + 2 * self._rival.token_size + self._rival.number_count

    def _observe(self) -> Array:
        rows, states, rival = super()._observe(), self._states, self._rival
        seen = rival.read(states.look(states.all_rows, (self.seats + 1) % self.setup.players))
        card_rows = seen[:, rival.card_rows].reshape(len(seen), rival.slots, -1)
        tokens = card_rows[:, :, rival.token].swapaxes(0, 1).copy()
        summary = [tokens.mean(0), tokens.max(0), seen[:, rival.numbers]]
        rows[:, self._inputs.size : WEIGHT] = np.hstack(summary)
        return rows


class PeekingNetwork(TorchNetwork):
    """Keeps the trunk's output, for heads that also get or guess the hidden hand."""

    def __init__(self, blueprint: Blueprint, row_size: int) -> None:
        super().__init__(blueprint)
        self.hidden = slice(blueprint.inputs.size, WEIGHT)
        size, shape = row_size - blueprint.inputs.size - 1, blueprint.architecture
        self.layers["critic_in"] = nn.Linear(shape.trunk_width + size, shape.card_width)
        self.layers["critic"] = nn.Linear(shape.card_width, 1)
        self.layers["guess"] = nn.Linear(shape.trunk_width, size)

    def _trunk(self, summary: Tensor) -> tuple[Tensor, Tensor]:
        self.trunk, values = super()._trunk(summary)
        return self.trunk, values


class PeekingPolicy(RummyPolicy):
    network: PeekingNetwork

    def _make_network(self) -> TorchNetwork:
        assert self.observation_space.shape is not None
        return PeekingNetwork(self._blueprint, self.observation_space.shape[0])


class HiddenCriticPolicy(PeekingPolicy):
    def _choices(self, rows: Tensor, masks: Tensor) -> tuple[Choices, Tensor]:
        choices, _ = super()._choices(rows, masks)
        network = self.network
        both = torch.cat([network.trunk, rows[:, network.hidden]], 1)
        return choices, network.layers["critic"](network.layers["critic_in"](both).relu_())


class HiddenCriticLearner(Learner):
    table_class, policy_class = PeekingTable, HiddenCriticPolicy

    def _make_actor(self) -> Any:
        """The compiled network has no such critic, so a torch copy plays."""
        own = self._policy
        frozen = HiddenCriticPolicy(
            own.observation_space, own.action_space, lambda _: 0.0, blueprint=self.blueprint
        )
        frozen.load_state_dict(own.state_dict())
        return TorchActor(frozen)


@dataclasses.dataclass
class TorchActor:
    policy: RummyPolicy

    @torch.inference_mode()
    def on_rows(self, rows: Array, masks: Array) -> tuple[Array, Array]:
        log_policy, values = self.policy._log_policy(torch.as_tensor(rows), masks)
        return np.where(masks, log_policy.numpy(), -np.inf), values[:, 0].numpy()


class SideTaskPolicy(PeekingPolicy):
    ent_coef: Callable[[], float]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        values, log_probs, entropy = super().evaluate_actions(obs, actions, action_masks)
        network = self.network
        error = network.layers["guess"](network.trunk) - obs[:, network.hidden]
        # MaskablePPO has no place for a further loss, so it rides on the entropy bonus.
        cost = SIDE_TASK_WEIGHT * error.square().sum(1) * obs[:, WEIGHT]
        return values, log_probs, entropy - cost / self.ent_coef()


class SideTaskLearner(Learner):
    table_class, policy_class = PeekingTable, SideTaskPolicy

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._policy.ent_coef = lambda: self._model.ent_coef  # type: ignore[assignment]
