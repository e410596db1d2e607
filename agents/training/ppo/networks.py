"""Our two networks on torch. `players/network/forward.py` is the same, compiled."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.architecture import READERS_OF_NUMBERS, Blueprint
from agents.players.network.checkpoint import POLICIES
from agents.players.network.inputs import Architecture
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, whole_number
from rummy_env.lowlevel import WITH_ROWS

_RELU_GAIN = 2**0.5
# Small first logits make the first policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}


def legal_places(mask: Tensor) -> Tensor:
    """Where the mask is set, as if it were flat."""
    if mask.device.type != "cpu":
        return mask.flatten().nonzero()[:, 0]
    return torch.from_numpy(np.flatnonzero(mask.numpy()))  # Several times faster than torch's.


def picked(values: Tensor, places: Tensor) -> Tensor:
    return values.flatten().index_select(0, places.flatten()).view_as(places)


class _Planned(nn.Module):
    """The layers of a blueprint, under their names.

    Tables of indices are plain tensors and not buffers, since `AveragedModel` may average those.
    """

    trunk_in: nn.Linear
    trunk_out: nn.Linear
    value: nn.Linear

    def __init__(self, setup: Setup, blueprint: Blueprint, more_numbers: int = 0) -> None:
        super().__init__()
        self.observation = setup.observation
        for name, (inputs, outputs) in blueprint.layers.items():
            inputs += more_numbers * (name in READERS_OF_NUMBERS)
            self.add_module(name, layer := nn.Linear(inputs, outputs))
            nn.init.orthogonal_(layer.weight, _OUTPUT_GAINS.get(name, _RELU_GAIN))
            nn.init.zeros_(layer.bias)
        ours = blueprint.inputs.number_columns - setup.observation_size
        self._number_columns = torch.tensor(np.append(ours, np.arange(more_numbers)) - more_numbers)

    def _numbers(self, observation: Tensor) -> Tensor:
        """Counted from the end, since the rules may change the number of rows before them."""
        columns = self._number_columns.to(observation.device)
        return observation.index_select(1, columns + observation.shape[1])

    def _trunk(self, summary: Tensor) -> Tensor:
        return self.trunk_out(self.trunk_in(summary).relu_()).relu_()


class FlatNetwork(_Planned):
    """The policy "mlp"."""

    action: nn.Linear

    def __init__(self, setup: Setup, card_width: int, trunk_width: int) -> None:
        sees_match = setup.episode == "match"
        shape = Architecture("mlp", setup.observation, sees_match, card_width, trunk_width)
        super().__init__(setup, Blueprint(setup, shape))

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        trunk = self._trunk(self._numbers(observation))
        return self.action(trunk), self.value(trunk)[:, 0], {"trunk": trunk}


class CardNetwork(_Planned):
    """Our own network, as a torch module to build on. It reads the observation `cards`, or
    `any_table` in a subclass that sets `observation` so.

    Every card passes through the same two layers. Their mean, their maximum, the up-card's vector
    and the whole hand's numbers feed a trunk. An action's logit is a score for its kind, from the
    trunk, plus a score for each card that it uses.

    Args:
        setup: The game, with one of those observations. The score is read only if its episode is
            a match.
        card_width: The size of a card's vector.
        trunk_width: The size of the whole hand's vector.
        more_numbers: How many follow the observation, as a subclass's `features` do. They count
            among the whole hand's numbers.
    """

    __module__ = "agents"  # `torch.save` names the class, which must be found after any move.

    observation = "cards"
    """The kind of observation that `agents.train` gives it."""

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
        sees_match = setup.episode == "match"
        shape = Architecture("cards", setup.observation, sees_match, card_width, trunk_width)
        blueprint = Blueprint(setup, shape)
        more_numbers = whole_number("more_numbers", more_numbers, 0, 10**5)
        super().__init__(setup, blueprint, more_numbers)
        inputs, actions = blueprint.inputs, blueprint.actions
        self._all_numbers = setup.observation_size - setup.layout["cards"].stop + more_numbers
        self._cards, self._row_size = inputs.cards, inputs.slot_size
        self._token_start, self._upcard_feature = inputs.token.start, inputs.upcard_feature
        self._terms, self._kind_of = torch.tensor(actions.terms), torch.tensor(actions.kind_of)

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """Logits [n, actions], which are 0 for illegal actions; values [n]; and the extra "trunk"
        [n, trunk_width], for further heads."""
        numbers = self._numbers(observation)
        rows = observation[:, : -self._all_numbers].unflatten(1, (-1, self._row_size))
        tokens = rows[:, :, self._token_start :].transpose(0, 1)
        cards = _per_card(self.card_in, tokens, self.card_context(numbers))
        cards = self.card_out(cards.flatten(0, 1)).relu_().view(cards.shape)
        is_eager = _is_eager()
        mean, most, first = _Pooled.apply(cards) if is_eager else _pooled(cards)
        upcard = first * tokens[0, :, self._upcard_feature, None]
        trunk = self._trunk(torch.cat([mean, most, upcard, numbers], 1))
        roles = self.role(_per_card(self.role_in, cards, self.role_context(trunk)).flatten(0, 1))
        names = (rows[:, :, 0] * self._cards).round().long()
        logits_of = self._legal_logits if is_eager else self._all_logits
        logits = logits_of(self.kind(trunk), roles, names, mask)
        return logits, self.value(trunk)[:, 0], {"trunk": trunk}

    def _all_logits(self, kinds: Tensor, roles: Tensor, names: Tensor, mask: Tensor) -> Tensor:
        """No shape in it depends on the data, so torch can trace it."""
        roles = roles.unflatten(0, (names.shape[1], -1)).transpose(0, 1)
        scores = roles.new_zeros(roles.shape[0], self._cards + 2, roles.shape[2])
        scores = scores.scatter(1, names[:, :, None].expand_as(roles), roles).flatten(1)
        terms, kind_of = self._terms.to(mask.device), self._kind_of.to(mask.device)
        return (kinds[:, kind_of] + scores[:, terms].sum(2)).masked_fill(mask == 0, 0)

    def _legal_logits(self, kinds: Tensor, roles: Tensor, names: Tensor, mask: Tensor) -> Tensor:
        """The same as `_all_logits`, and faster, since few actions are legal."""
        places, (count, slots) = legal_places(mask), names.shape
        row, action = places // mask.shape[1], places % mask.shape[1]
        slot_of = names.new_full((count, self._cards + 2), -1)
        slot_of.scatter_(1, names, torch.arange(slots, device=names.device).expand(count, -1))
        terms, width = self._terms.to(mask.device)[action], roles.shape[1]
        slot = slot_of[row[:, None], terms // width]
        scores = picked(roles, (slot.clamp(min=0) * count + row[:, None]) * width + terms % width)
        legal = picked(kinds, row * kinds.shape[1] + self._kind_of.to(mask.device)[action])
        legal = legal + (scores * (slot >= 0)).sum(1)
        return legal.new_zeros(mask.numel()).index_add_(0, places, legal).view(mask.shape)


OUR_NETWORKS = dict(zip(POLICIES, (CardNetwork, FlatNetwork), strict=True))


def _is_eager() -> bool:
    """False while torch traces, exports or compiles the network, or `torch.func` transforms it."""
    is_recorded = torch.compiler.is_compiling() or torch.jit.is_tracing()
    return not is_recorded and not torch._C._are_functorch_transforms_active()


def _pooled(cards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return cards.mean(0), cards.amax(0), cards[0]


def _per_card(layer: nn.Linear, cards: Tensor, context: Tensor) -> Tensor:
    """`cards` is [rows, n, numbers], and `context` is added to every row."""
    weights = layer.weight.T.expand(cards.shape[0], -1, -1)
    return torch.baddbmm(context + layer.bias, cards, weights).relu_()


class _Pooled(torch.autograd.Function):
    """The cards' mean, their maximum and the first. Torch's own gradients of the three go through
    all the cards' vectors a dozen times, which is a sixth of the network's time on a CPU."""

    @staticmethod
    def forward(ctx: Any, cards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ctx.save_for_backward(cards, most := cards.amax(0))
        return cards.mean(0), most, cards[0].clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        (cards, most), (of_mean, of_most, of_first) = ctx.saved_tensors, gradients
        is_most = torch.eq(cards.detach(), most.detach(), out=torch.empty_like(cards))
        gradient = torch.addcmul(of_mean / len(cards), is_most, of_most / is_most.sum(0))
        gradient[0] += of_first
        return gradient
