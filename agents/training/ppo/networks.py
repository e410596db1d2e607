"""These are the built-in networks on torch. `players/network/forward.py` compiles the same."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.architecture import SCALAR_LAYERS, Architecture, Blueprint, card_layers
from agents.players.network.forward import GROUP, Shape, shape_of
from agents.training.ppo.compiled import Layer, Outputs, can_compile, is_eager, run_compiled
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, whole_number
from rummy_env.lowlevel import WITH_ROWS, with_options

_CARD_LAYERS = tuple(card_layers(*[0] * 6))
_RELU_GAIN = 2**0.5
# Small initial logits make the initial policy nearly uniform.
_OUTPUT_GAINS = {"action": 0.01, "role": 0.01, "kind": 0.01, "value": 1.0}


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
        if rules := blueprint.scalar_blocks.get("rules"):
            # A rule that training never changes must not be read as noise later.
            for name in filter(blueprint.layers.__contains__, SCALAR_LAYERS):
                weight = getattr(self, name).weight[:, : blueprint.layers[name][0]]
                nn.init.zeros_(weight[:, rules.start - rules.stop :])
        columns = np.append(blueprint.scalar_columns, np.arange(more_numbers))
        self._number_columns = torch.tensor(columns - more_numbers)

    def _table(self, name: str, device: torch.device) -> Tensor:
        """Return a table of indices on this device, and keep it there for the next call."""
        table: Tensor = getattr(self, name).to(device)
        if is_eager():
            setattr(self, name, table)
        return table

    def _numbers(self, observation: Tensor) -> Tensor:
        columns = self._table("_number_columns", observation.device)
        return observation.index_select(1, columns + observation.shape[1])


class FlatNetwork(_BlueprintNetwork):
    """This is the policy "mlp"."""

    action: nn.Linear

    def __init__(self, setup: Setup, card_width: int, trunk_width: int) -> None:
        super().__init__(setup, Blueprint(setup, Architecture("mlp", card_width, trunk_width)))

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        trunk = self.trunk_out(self.trunk_in(self._numbers(observation)).relu_()).relu_()
        return self.action(trunk), self.value(trunk)[:, 0], {"trunk": trunk}


class CardNetwork(_BlueprintNetwork):
    """This is the default network, as a torch module that you can build on.

    It reads the observation `cards`, or else `any_table` or `any_rules` in a subclass that sets
    `observation` to that.

    Every card passes through the same two layers. Their mean, their maximum, the up-card's vector
    and the whole hand's numbers feed a trunk. An action's logit is a score for its kind, from the
    trunk, plus a score for each card that it uses.

    On a CPU it runs in compiled code, which gives the same outputs and gradients up to rounding. If
    you replace a layer with another kind or add a hook to one, it runs on torch's own operations.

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
                "a CardNetwork reads the observation cards, any_table or any_rules, "
                f"not {setup.observation}"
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
        inputs, layers = (observation, numbers, mask), {n: getattr(self, n) for n in _CARD_LAYERS}
        if can_compile(layers, observation, numbers) and (shape := self._shape(layers, *inputs)):
            logits, value, trunk = run_compiled(self._plain, shape, layers, *inputs)
        else:
            logits, value, trunk = self._plain(layers, *inputs)
        return logits, value, {"trunk": trunk}

    def _plain(
        self, layers: Mapping[str, Layer], observation: Tensor, numbers: Tensor, mask: Tensor
    ) -> Outputs:
        """No shape depends on the data, so torch can trace this, and a GPU need not wait."""
        rows = observation[:, : -self._all_numbers].unflatten(1, (-1, self._row_size))
        tokens = rows[:, :, self._token_start :]
        hidden = layers["card_in"](tokens) + layers["card_context"](numbers)[:, None]
        cards = layers["card_out"](hidden.relu()).relu()
        upcard = cards[:, 0] * tokens[:, 0, self._upcard_feature, None]
        summary = torch.cat([cards.mean(1), cards.amax(1), upcard, numbers], 1)
        trunk = layers["trunk_out"](layers["trunk_in"](summary).relu()).relu()

        hidden = layers["role_in"](cards) + layers["role_context"](trunk)[:, None]
        scores = layers["role"](hidden.relu())
        names = (rows[:, :, :1] * self._cards).round().long().expand_as(scores)
        by_term = scores.new_zeros(scores.shape[0], self._cards + 2, scores.shape[2])
        by_term = by_term.scatter(1, names, scores).flatten(1)
        terms, kind_of = (self._table(name, mask.device) for name in ("_terms", "_kind_of"))
        logits = by_term.index_select(1, terms.flatten()).unflatten(1, terms.shape).sum(2)
        logits = layers["kind"](trunk).index_select(1, kind_of) + logits
        return logits.masked_fill(mask == 0, 0), layers["value"](trunk)[:, 0], trunk

    def _shape(
        self, layers: Mapping[str, nn.Linear], observation: Tensor, numbers: Tensor, mask: Tensor
    ) -> Shape | None:
        """Return None unless every size fits, since compiled code checks none."""
        terms, kind_of = (self._table(name, mask.device).numpy() for name in ("_terms", "_kind_of"))
        card, trunk, roles = (len(layers[name].bias) for name in ("card_in", "trunk_in", "role"))
        token, scalars = self._row_size - self._token_start, numbers.shape[1]
        sizes = card_layers(token, scalars, card, trunk, roles, kind_of.max() + 1)
        slots, rest = divmod(observation.shape[1] - self._all_numbers, self._row_size)
        if (
            any(layers[name].weight.shape != size[::-1] for name, size in sizes.items())
            or (len(numbers), *mask.shape) != (len(observation), len(observation), len(kind_of))
            or terms.max() >= (self._cards + 2) * roles
            or slots < 1
            or rest
        ):
            return None
        return shape_of(
            kind_of,
            terms,
            self._cards,
            roles,
            first_kind=sizes["role_context"][1],
            scores_forced_moves=True,
            slots=slots,
            slot_size=self._row_size,
            token_start=self._token_start,
            upcard_feature=self._upcard_feature,
            card_width=card,
            scalar_columns=np.arange(scalars),
        )


BUILTIN_NETWORKS = {"cards": CardNetwork, "mlp": FlatNetwork}


@torch.enable_grad()
def compile_card_network(setup: Setup) -> None:
    """Compile the forward and the backward pass, by running a tiny network."""
    setup = with_options(setup, observation="cards")
    with torch.random.fork_rng(devices=[]):
        network = CardNetwork(setup, 2, 1)
    observation, mask = (torch.ones(GROUP, n) for n in (setup.observation_size, len(setup.actions)))
    network(observation, mask)[1].sum().backward()
