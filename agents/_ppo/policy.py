"""The networks of `network.py` on torch, as a policy for MaskablePPO."""

from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents._ppo.network import Blueprint
from rummy_env._engine.jit import Array

_RELU_GAIN = 2**0.5
# Small first logits make the first policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}
_IMPOSSIBLE = -1e8


class TorchNetwork(nn.Module):
    _from_cards: Tensor
    _from_kinds: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self._inputs = blueprint.inputs
        self.layers = nn.ModuleDict()
        for name, shape in blueprint.layers.items():
            self.layers[name] = layer = nn.Linear(*shape)
            nn.init.orthogonal_(layer.weight, _OUTPUT_GAINS.get(name, _RELU_GAIN))
            nn.init.zeros_(layer.bias)
        self.register_buffer("_from_cards", torch.tensor(blueprint.actions.from_cards))
        self.register_buffer("_from_kinds", torch.tensor(blueprint.actions.from_kinds))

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

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Unmasked logits and values."""
        inputs, layers, count = self._inputs, self.layers, len(rows)
        numbers = rows[:, inputs.numbers]
        if not inputs.slots:
            trunk, values = self._trunk(numbers)
            return layers["action"](trunk), values
        tokens = rows[:, inputs.tokens].reshape(count, inputs.slots, -1).transpose(0, 1)
        cards = self._per_card("card_in", tokens.flatten(0, 1), layers["card_context"](numbers))
        cards = layers["card_out"](cards).relu_()
        by_slot = cards.view(inputs.slots, count, -1)
        upcard = by_slot[0] * tokens[0, :, inputs.upcard_feature, None]
        trunk, values = self._trunk(
            torch.cat([by_slot.mean(0), by_slot.amax(0), upcard, numbers], 1)
        )
        roles = layers["role"](self._per_card("role_in", cards, layers["role_context"](trunk)))
        roles = roles.view(inputs.slots, count, -1).transpose(0, 1)
        places = rows[:, inputs.places, None].long().expand_as(roles)
        scores = roles.new_zeros(count, inputs.cards + 1, roles.shape[-1]).scatter_add_(
            1, places, roles
        )
        return scores.flatten(1) @ self._from_cards + layers["kind"](
            trunk
        ) @ self._from_kinds, values


class RummyPolicy(MaskableActorCriticPolicy):
    """Reads the rows that `Inputs.pack` makes."""

    def __init__(self, *args: Any, blueprint: Blueprint, **kwargs: Any) -> None:
        self._blueprint = blueprint
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = TorchNetwork(self._blueprint)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _log_policy(self, rows: Any, masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.network(rows)
        if masks is not None:
            allowed = torch.as_tensor(masks, device=logits.device).bool()
            logits = torch.where(allowed, logits, _IMPOSSIBLE)
        return logits.log_softmax(1), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._log_policy(obs, action_masks)
        if deterministic:
            actions = log_policy.argmax(1)
        else:
            # One random number a row, where torch.multinomial draws one for each action.
            below = log_policy.exp().cumsum(1)
            actions = (below < (1 - torch.rand_like(values)) * below[:, -1:]).sum(1)
        return actions, values, log_policy.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._log_policy(obs, action_masks)
        entropy = -(log_policy.softmax(1) * log_policy).sum(1)
        return values, log_policy.gather(1, actions[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        log_policy, _ = self._log_policy(obs, action_masks)
        return self.action_dist.proba_distribution(log_policy)

    def predict_values(self, obs: Any) -> Tensor:
        _, values = self.network(obs)
        return values
