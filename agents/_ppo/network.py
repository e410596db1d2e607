"""The networks' layers, and their forward pass on numpy. `policy.py` is the same on torch."""

from collections.abc import Mapping

import numpy as np

from agents._ppo.inputs import ActionMap, Architecture, Inputs
from rummy_env import InvalidInput, Setup
from rummy_env._engine.jit import Array

POOLS = 3
"""The mean over the cards, their maximum, and the up-card's own vector."""

_ROWS_AT_ONCE = 256  # Keeps the cards' vectors in the processor's cache.


class Blueprint:
    """A network's inputs, outputs and layers for one game."""

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        self.architecture = architecture
        self.inputs = inputs = Inputs(setup, architecture)
        self.actions = ActionMap(setup)
        card, trunk = architecture.card_width, architecture.trunk_width
        self.layers: dict[str, tuple[int, int]]
        """Each linear layer's inputs and outputs."""
        if architecture.policy == "mlp":
            self.layers = {
                "trunk_in": (inputs.number_count, 2 * trunk),
                "trunk_out": (2 * trunk, trunk),
                "action": (trunk, len(setup.actions)),
            }
        else:
            self.layers = {
                "card_in": (inputs.token_size, card),
                "card_context": (inputs.number_count, card),
                "card_out": (card, card),
                "trunk_in": (POOLS * card + inputs.number_count, trunk),
                "trunk_out": (trunk, trunk),
                "role_in": (card, card // 2),
                "role_context": (trunk, card // 2),
                "role": (card // 2, self.actions.roles),
                "kind": (trunk, self.actions.kinds),
            }
        self.layers["value"] = (trunk, 1)

    def check(self, weights: Mapping[str, Array]) -> None:
        for layer, (inputs, outputs) in self.layers.items():
            for name, shape in [
                (f"{layer}.weight", (outputs, inputs)),
                (f"{layer}.bias", (outputs,)),
            ]:
                if name not in weights or weights[name].shape != shape:
                    raise InvalidInput(
                        f"its weights do not fit its network: {name} must be {shape}"
                    )
                if not np.isfinite(weights[name]).all():
                    raise InvalidInput(f"its weights are damaged: {name} is not finite")


class Network:
    def __init__(self, blueprint: Blueprint, weights: Mapping[str, Array]) -> None:
        self._blueprint = blueprint
        self._layers = {
            layer: (
                np.array(weights[f"{layer}.weight"].T, np.float32, order="C"),
                weights[f"{layer}.bias"],
            )
            for layer in blueprint.layers
        }

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        """Unmasked logits and values."""
        rows = self._blueprint.inputs.pack(observations)
        parts = [
            self._forward(rows[start : start + _ROWS_AT_ONCE])
            for start in range(0, len(rows), _ROWS_AT_ONCE)
        ]
        logits, values = zip(*parts, strict=True)
        return np.concatenate(logits), np.concatenate(values)

    def _linear(self, layer: str, values: Array) -> Array:
        weight, bias = self._layers[layer]
        out = values.reshape(-1, len(weight)) @ weight
        out += bias
        return out.reshape(*values.shape[:-1], -1)

    def _hidden(self, layer: str, values: Array, context: Array | None = None) -> Array:
        out = self._linear(layer, values)
        if context is not None:
            out += context
        return np.maximum(out, 0, out=out)

    def _trunk(self, summary: Array) -> tuple[Array, Array]:
        trunk = self._hidden("trunk_out", self._hidden("trunk_in", summary))
        return trunk, self._linear("value", trunk)[:, 0]

    def _forward(self, rows: Array) -> tuple[Array, Array]:
        inputs, actions = self._blueprint.inputs, self._blueprint.actions
        numbers = rows[:, inputs.numbers]
        if not inputs.slots:
            trunk, values = self._trunk(numbers)
            return self._linear("action", trunk), values
        tokens = rows[:, inputs.tokens].reshape(len(rows), inputs.slots, -1).swapaxes(0, 1)
        cards = self._hidden("card_in", tokens, self._linear("card_context", numbers))
        cards = self._hidden("card_out", cards)
        upcard = cards[0] * tokens[0, :, inputs.upcard_feature, None]
        trunk, values = self._trunk(np.hstack([cards.mean(0), cards.max(0), upcard, numbers]))
        roles = self._hidden("role_in", cards, self._linear("role_context", trunk))
        scores = np.zeros((len(rows), inputs.cards + 1, actions.roles), np.float32)
        places = rows[:, inputs.places].T.astype(np.intp)
        scores[np.arange(len(rows)), places] = self._linear("role", roles)
        logits = scores.reshape(len(rows), -1) @ actions.from_cards
        return logits + self._linear("kind", trunk) @ actions.from_kinds, values
