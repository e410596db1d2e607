"""A network's layers. `forward.py` runs them to play, and `training/networks.py` to learn."""

from collections.abc import Mapping

import numpy as np

from agents.players.network.inputs import ActionMap, Architecture, Inputs
from rummy_env import InvalidInput, Setup
from rummy_env.jit import Array

POOLS = 3
"""The mean over the cards, their maximum, and the up-card's own vector."""
READERS_OF_NUMBERS = ("card_context", "trunk_in")
"""The layers whose last inputs are the whole hand's numbers."""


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
