"""The networks of `network.py` on torch, as a policy for MaskablePPO."""

from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents._ppo.blueprint import Blueprint
from agents._ppo.optimizer import Soap
from rummy_env._engine.jit import Array

WEIGHT = -1
"""The last column of a row in training: how many decisions the row stands for."""

_RELU_GAIN = 2**0.5
# Small first logits make the first policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}
_IMPOSSIBLE = -1e8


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
        inputs, layers, count = self._inputs, self.layers, len(rows)
        numbers = rows[:, inputs.numbers]
        if not inputs.slots:
            trunk, values = self._trunk(numbers)
            return torch.where(masks, layers["action"](trunk), _IMPOSSIBLE).log_softmax(1), values
        tokens = rows[:, inputs.tokens].reshape(count, inputs.slots, -1).transpose(0, 1)
        cards = self._per_card("card_in", tokens.flatten(0, 1), layers["card_context"](numbers))
        cards = layers["card_out"](cards).relu_()
        by_slot = cards.view(inputs.slots, count, -1)
        upcard = by_slot[0] * tokens[0, :, inputs.upcard_feature, None]
        pooled = torch.cat([by_slot.mean(0), by_slot.amax(0), upcard, numbers], 1)
        trunk, values = self._trunk(pooled)
        roles = layers["role"](self._per_card("role_in", cards, layers["role_context"](trunk)))
        roles = roles.view(inputs.slots, count, -1).transpose(0, 1)
        places = rows[:, inputs.places, None].long().expand_as(roles)
        scores = roles.new_zeros(count, inputs.cards + 2, roles.shape[-1])
        scores = scores.scatter_add_(1, places, roles).flatten(1)
        row, action = masks.nonzero(as_tuple=True)
        terms = row[:, None] * scores.shape[1] + self._terms[action]
        kinds = layers["kind"](trunk)
        legal = _pick(scores, terms).sum(1)
        legal = legal + _pick(kinds, row * kinds.shape[1] + self._kind_of[action])
        logits = legal.new_full(masks.shape, _IMPOSSIBLE).index_put_((row, action), legal)
        return logits.log_softmax(1), values


def _pick(values: Tensor, places: Tensor) -> Tensor:
    return values.flatten().index_select(0, places.flatten()).view_as(places)


class RummyPolicy(MaskableActorCriticPolicy):
    """Reads the rows of a `Table`."""

    kind_entropy = 0.0
    """The weight of the entropy over kinds of play, beside that over actions."""
    _by_role: Tensor

    def __init__(self, *args: Any, blueprint: Blueprint, **kwargs: Any) -> None:
        self._blueprint = blueprint
        super().__init__(*args, **kwargs)

    def _make_network(self) -> TorchNetwork:
        return TorchNetwork(self._blueprint)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self._make_network()
        self.register_buffer("_by_role", torch.tensor(self._blueprint.actions.by_role))
        self.optimizer = Soap(self.network.layers.values(), lr_schedule(1))

    def _log_policy(self, rows: Any, masks: Any) -> tuple[Tensor, Tensor]:
        if masks is None:
            masks = torch.ones(len(rows), len(self._blueprint.actions.terms))
        return self.network(rows, torch.as_tensor(masks, device=rows.device).bool())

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
        log_policy, values = self._log_policy(obs, action_masks)
        policy = log_policy.softmax(1)
        # Left alone, a policy soon stops trying to wait where it could knock or meld.
        plays = policy @ self._by_role
        entropy = -(policy * log_policy).sum(1)
        entropy = entropy - self.kind_entropy * (plays * (plays + 1e-12).log()).sum(1)
        return values, log_policy.gather(1, actions[:, None])[:, 0], entropy * obs[:, WEIGHT]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        log_policy, _ = self._log_policy(obs, action_masks)
        return self.action_dist.proba_distribution(log_policy)

    def predict_values(self, obs: Any) -> Tensor:
        _, values = self._log_policy(obs, None)
        return values
