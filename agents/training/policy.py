"""The networks of `network.py` on torch, as a policy for MaskablePPO."""

from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents.players.network.blueprint import Blueprint
from agents.training.optimizer import Soap
from rummy_env.jit import Array

WEIGHT = -1
"""The last column of a row in training: how many decisions the row stands for."""

_RELU_GAIN = 2**0.5
# Small first logits make the first policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}
_IMPOSSIBLE = -1e8


class Choices(NamedTuple):
    """An entry for each legal action of each row."""

    row: Tensor
    action: Tensor
    log_policy: Tensor

    @classmethod
    def of(cls, row: Tensor, action: Tensor, logits: Tensor, count: int) -> "Choices":
        top = logits.new_full((count,), _IMPOSSIBLE).scatter_reduce_(
            0, row, logits.detach(), "amax"
        )
        logits = logits - top[row]
        totals = logits.new_zeros(count).index_add(0, row, logits.exp())
        return cls(row, action, logits - totals.index_select(0, row).log())

    def spread(self, masks: Tensor) -> Tensor:
        whole = self.log_policy.new_full(masks.shape, _IMPOSSIBLE)
        return whole.index_put((self.row, self.action), self.log_policy)


class TorchNetwork(nn.Module):
    _terms: Tensor
    _kind_of: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self._inputs = blueprint.inputs
        self.layers = nn.ModuleDict()
        for name, shape in blueprint.layers.items():
            self.layers[name] = layer = nn.Linear(*shape)
            nn.init.orthogonal_(layer.weight, _OUTPUT_GAINS.get(name, _RELU_GAIN))
            nn.init.zeros_(layer.bias)
        self.register_buffer("_terms", torch.tensor(blueprint.actions.terms))
        self.register_buffer("_kind_of", torch.tensor(blueprint.actions.kind_of))

    def weights(self) -> dict[str, Array]:
        return {
            name: value.cpu().numpy().copy() for name, value in self.layers.state_dict().items()
        }

    def _trunk(self, summary: Tensor) -> tuple[Tensor, Tensor]:
        trunk = self.layers["trunk_out"](self.layers["trunk_in"](summary).relu_()).relu_()
        return trunk, self.layers["value"](trunk)

    def _per_card(self, layer: str, cards: Tensor, context: Tensor) -> Tensor:
        """Rows are all the first cards, then all the second cards, and so on."""
        linear: Any = self.layers[layer]
        shared = (context + linear.bias).repeat(self._inputs.slots, 1)
        return shared.addmm_(cards, linear.weight.T).relu_()

    def forward(self, rows: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logarithm of the policy, and values."""
        choices, values = self.on_legal(rows, masks)
        return choices.spread(masks), values

    def on_legal(self, rows: Tensor, masks: Tensor) -> tuple[Choices, Tensor]:
        """The same for the legal actions alone, which are far fewer."""
        row, action = _marked(masks)
        inputs, layers, count = self._inputs, self.layers, len(rows)
        numbers = rows[:, inputs.numbers]
        if not inputs.slots:
            trunk, values = self._trunk(numbers)
            return Choices.of(row, action, layers["action"](trunk)[row, action], count), values
        card_rows = rows[:, inputs.card_rows].reshape(count, inputs.slots, -1)
        tokens = card_rows[:, :, inputs.token].transpose(0, 1)
        cards = self._per_card("card_in", tokens.flatten(0, 1), layers["card_context"](numbers))
        cards = layers["card_out"](cards).relu_()
        by_slot = cards.view(inputs.slots, count, -1)
        upcard = by_slot[0] * tokens[0, :, inputs.upcard_feature, None]
        pooled = torch.cat([by_slot.mean(0), by_slot.amax(0), upcard, numbers], 1)
        trunk, values = self._trunk(pooled)
        roles = layers["role"](self._per_card("role_in", cards, layers["role_context"](trunk)))
        slots = row.new_full((count, inputs.cards + 2), -1)
        numbered = torch.arange(inputs.slots, device=row.device).expand(count, -1)
        slots.scatter_(1, (card_rows[:, :, 0] * inputs.cards).round().long(), numbered)
        terms, width = self._terms[action], roles.shape[1]
        slot = slots[row[:, None], terms // width]
        scores = _pick(roles, (slot.clamp(min=0) * count + row[:, None]) * width + terms % width)
        kinds = layers["kind"](trunk)
        logits = _pick(kinds, row * kinds.shape[1] + self._kind_of[action])
        return Choices.of(row, action, logits + (scores * (slot >= 0)).sum(1), count), values


def _marked(masks: Tensor) -> tuple[Tensor, Tensor]:
    if masks.device.type != "cpu":
        row, action = masks.nonzero(as_tuple=True)
        return row, action
    places = torch.from_numpy(np.flatnonzero(masks.numpy()))  # Several times faster than torch's.
    return places // masks.shape[1], places % masks.shape[1]


def _pick(values: Tensor, places: Tensor) -> Tensor:
    return values.flatten().index_select(0, places.flatten()).view_as(places)


class RummyPolicy(MaskableActorCriticPolicy):
    """Reads the rows of a `Table`."""

    kind_entropy = 0.0
    """The weight of the entropy over kinds of move, beside that over actions."""

    def __init__(self, *args: Any, blueprint: Blueprint, **kwargs: Any) -> None:
        self._blueprint = blueprint
        super().__init__(*args, **kwargs)

    def _make_network(self) -> TorchNetwork:
        return TorchNetwork(self._blueprint)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self._make_network()
        self.optimizer = Soap(self.network.layers.values(), lr_schedule(1))

    def _choices(self, rows: Tensor, masks: Tensor) -> tuple[Choices, Tensor]:
        return self.network.on_legal(rows, masks)

    def _log_policy(self, rows: Any, masks: Any) -> tuple[Tensor, Tensor]:
        masks = self._masks(rows, masks)
        choices, values = self._choices(rows, masks)
        return choices.spread(masks), values

    def _masks(self, rows: Tensor, masks: Any) -> Tensor:
        if masks is None:
            masks = torch.ones(len(rows), len(self._blueprint.actions.kind_of))
        return torch.as_tensor(masks, device=rows.device).bool()

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._log_policy(obs, action_masks)
        distribution = self.action_dist.proba_distribution(log_policy)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        (row, action, log_policy), values = self._choices(obs, self._masks(obs, action_masks))
        policy, count, width = log_policy.exp(), len(obs), self._blueprint.actions.kinds
        entropy = -policy.new_zeros(count).index_add(0, row, policy * log_policy)
        # Left alone, a policy soon stops trying to wait where it could knock, or to call.
        places = row * width + self.network._kind_of[action]
        plays = policy.new_zeros(count * width).index_add(0, places, policy).view(count, width)
        entropy = entropy - self.kind_entropy * (plays * (plays + 1e-12).log()).sum(1)
        return values, log_policy[action == actions[row]], entropy * obs[:, WEIGHT]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        log_policy, _ = self._log_policy(obs, action_masks)
        return self.action_dist.proba_distribution(log_policy)

    def predict_values(self, obs: Any) -> Tensor:
        _, values = self._log_policy(obs, None)
        return values
