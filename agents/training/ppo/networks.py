"""These are the built-in networks on torch. `players/network/forward.py` compiles the same."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.architecture import SCALAR_LAYERS, Architecture, Blueprint
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, whole_number
from rummy_env.lowlevel import WITH_ROWS

_RELU_GAIN = 2**0.5
# Small initial logits make the initial policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}


def legal_indices(mask: Tensor) -> Tensor:
    """Return the indices of the true entries of the flattened mask."""
    if mask.device.type != "cpu":
        return mask.flatten().nonzero()[:, 0]
    return torch.from_numpy(np.flatnonzero(mask.numpy()))  # Several times faster than torch's.


def take_flat(values: Tensor, indices: Tensor) -> Tensor:
    return values.flatten().index_select(0, indices.flatten()).view_as(indices)


class _BlueprintNetwork(nn.Module):
    """This base class has the layers of a blueprint, under their names.

    Tables of indices are plain tensors and not buffers, since `AveragedModel` may average those.
    `torch.save` stores the names of all attributes, so they must not change.
    """

    trunk_in: nn.Linear
    trunk_out: nn.Linear
    value: nn.Linear

    def __init__(self, setup: Setup, blueprint: Blueprint, more_numbers: int = 0) -> None:
        super().__init__()
        self.observation = setup.observation
        for name, (inputs, outputs) in blueprint.layers.items():
            inputs += more_numbers if name in SCALAR_LAYERS else 0
            self.add_module(name, layer := nn.Linear(inputs, outputs))
            nn.init.orthogonal_(layer.weight, _OUTPUT_GAINS.get(name, _RELU_GAIN))
            nn.init.zeros_(layer.bias)
        columns = np.append(blueprint.scalar_columns, np.arange(more_numbers))
        self._number_columns = torch.tensor(columns - more_numbers)

    def _numbers(self, observation: Tensor) -> Tensor:
        columns = self._number_columns.to(observation.device)
        return observation.index_select(1, columns + observation.shape[1])

    def _trunk(self, summary: Tensor) -> Tensor:
        return self.trunk_out(self.trunk_in(summary).relu_()).relu_()


class FlatNetwork(_BlueprintNetwork):
    """This is the policy "mlp"."""

    action: nn.Linear

    def __init__(self, setup: Setup, card_width: int, trunk_width: int) -> None:
        super().__init__(setup, Blueprint(setup, Architecture("mlp", card_width, trunk_width)))

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        trunk = self._trunk(self._numbers(observation))
        return self.action(trunk), self.value(trunk)[:, 0], {"trunk": trunk}


class CardNetwork(_BlueprintNetwork):
    """This is the default network, as a torch module that you can build on.

    It reads the observation `cards`, or `any_table` in a subclass that sets `observation` to that.
    Every card passes through the same two layers. Their mean, their maximum, the up-card's vector
    and the whole hand's numbers feed a trunk. An action's logit is a score for its kind, from the
    trunk, plus a score for each card that it uses.

    Args:
        setup: It must have one of those observations. The score is read only in matches.
        card_width: A card's vector has this size.
        trunk_width: The whole hand's vector has this size.
        more_numbers: This many numbers follow the observation, as a subclass's `features` do. They
            count among the whole hand's numbers.
    """

    __module__ = "agents"  # `torch.save` names the class, which must be found after any move.

    observation = "cards"
    """`agents.train` gives the network this kind of observation."""

    card_in: nn.Linear
    card_context: nn.Linear
    card_out: nn.Linear
    role_in: nn.Linear
    role_context: nn.Linear
    role: nn.Linear
    kind: nn.Linear

    def __init__(
        self, setup: Setup, card_width: int = 64, trunk_width: int = 128, more_numbers: int = 0
    ) -> None:
        if of_kind("setup", setup, Setup, "a Setup").observation not in WITH_ROWS:
            raise InvalidInput(
                f"a CardNetwork reads the observation cards or any_table, not {setup.observation}"
            )
        card_width = whole_number("card_width", card_width, 2, 4096)
        trunk_width = whole_number("trunk_width", trunk_width, 1, 8192)
        blueprint = Blueprint(setup, Architecture("cards", card_width, trunk_width))
        more_numbers = whole_number("more_numbers", more_numbers, 0, 10**5)
        super().__init__(setup, blueprint, more_numbers)
        self._all_numbers, actions = blueprint.all_scalars + more_numbers, blueprint.actions
        self._cards, self._row_size = blueprint.cards, blueprint.slot_size
        self._token_start, self._upcard_feature = blueprint.token_start, blueprint.upcard_feature
        self._terms, self._kind_of = torch.tensor(actions.terms), torch.tensor(actions.kind_of)

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """Return logits [n, actions], values [n], and the extra "trunk" [n, trunk_width].

        An illegal action's logit is 0. Further heads can read the trunk.
        """
        numbers = self._numbers(observation)
        rows = observation[:, : -self._all_numbers].unflatten(1, (-1, self._row_size))
        tokens = rows[:, :, self._token_start :].transpose(0, 1)
        cards = _per_card(self.card_in, tokens, self.card_context(numbers))
        cards = self.card_out(cards.flatten(0, 1)).relu_().view(cards.shape)
        is_eager = _is_eager()
        mean, maximum, first = _FastPool.apply(cards) if is_eager else _pool(cards)
        upcard = first * tokens[0, :, self._upcard_feature, None]
        trunk = self._trunk(torch.cat([mean, maximum, upcard, numbers], 1))
        roles = self.role(_per_card(self.role_in, cards, self.role_context(trunk)).flatten(0, 1))
        names = (rows[:, :, 0] * self._cards).round().long()
        logits_of = self._legal_logits if is_eager else self._all_logits
        logits = logits_of(self.kind(trunk), roles, names, mask)
        return logits, self.value(trunk)[:, 0], {"trunk": trunk}

    def _all_logits(self, kinds: Tensor, roles: Tensor, names: Tensor, mask: Tensor) -> Tensor:
        """Compute every logit. No shape depends on the data, so torch can trace this."""
        roles = roles.unflatten(0, (names.shape[1], -1)).transpose(0, 1)
        scores = roles.new_zeros(roles.shape[0], self._cards + 2, roles.shape[2])
        scores = scores.scatter(1, names[:, :, None].expand_as(roles), roles).flatten(1)
        terms, kind_of = self._terms.to(mask.device), self._kind_of.to(mask.device)
        return (kinds[:, kind_of] + scores[:, terms].sum(2)).masked_fill(mask == 0, 0)

    def _legal_logits(self, kinds: Tensor, roles: Tensor, names: Tensor, mask: Tensor) -> Tensor:
        """Compute the same as `_all_logits`, but faster, since few actions are legal."""
        indices, (count, slots) = legal_indices(mask), names.shape
        row, action = indices // mask.shape[1], indices % mask.shape[1]
        slot_of = names.new_full((count, self._cards + 2), -1)
        slot_of.scatter_(1, names, torch.arange(slots, device=names.device).expand(count, -1))
        terms, width = self._terms.to(mask.device)[action], roles.shape[1]
        slot = slot_of[row[:, None], terms // width]
        scores = take_flat(
            roles, (slot.clamp(min=0) * count + row[:, None]) * width + terms % width
        )
        legal = take_flat(kinds, row * kinds.shape[1] + self._kind_of.to(mask.device)[action])
        legal = legal + (scores * (slot >= 0)).sum(1)
        return legal.new_zeros(mask.numel()).index_add_(0, indices, legal).view(mask.shape)


BUILTIN_NETWORKS = {"cards": CardNetwork, "mlp": FlatNetwork}


def _is_eager() -> bool:
    """Return False while torch traces, exports, compiles or transforms the network."""
    is_recorded = torch.compiler.is_compiling() or torch.jit.is_tracing()
    return not is_recorded and not torch._C._are_functorch_transforms_active()


def _pool(cards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return cards.mean(0), cards.amax(0), cards[0]


def _per_card(layer: nn.Linear, cards: Tensor, context: Tensor) -> Tensor:
    """Apply the layer to `cards`, which is [rows, n, numbers], and add `context` to every row."""
    weights = layer.weight.T.expand(cards.shape[0], -1, -1)
    return torch.baddbmm(context + layer.bias, cards, weights).relu_()


class _FastPool(torch.autograd.Function):
    """This is `_pool` with a faster gradient. Torch's own goes through all the cards' vectors a
    dozen times, which is a sixth of the network's time on a CPU."""

    @staticmethod
    def forward(ctx: Any, cards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ctx.save_for_backward(cards, maximum := cards.amax(0))
        return cards.mean(0), maximum, cards[0].clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        (cards, maximum), (of_mean, of_max, of_first) = ctx.saved_tensors, gradients
        is_max = torch.eq(cards.detach(), maximum.detach(), out=torch.empty_like(cards))
        gradient = torch.addcmul(of_mean / len(cards), is_max, of_max / is_max.sum(0))
        gradient[0] += of_first
        return gradient
