"""This module lays out the layers of the built-in networks, for compiled code and for torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from agents.files import MAX_NAME_CHARACTERS
from rummy_env import InvalidInput, Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import layout_of

POLICIES = ("cards", "mlp")
POOLS = 3
"""The trunk reads the mean over the cards, their maximum, and the up-card's own vector."""
SCALAR_LAYERS = ("card_context", "trunk_in")
"""The last inputs of these layers are the scalars, which describe the whole hand."""

CardWidth = Annotated[int, Meta(ge=2, le=4096)]
TrunkWidth = Annotated[int, Meta(ge=1, le=8192)]
Weights = Mapping[str, Array]


@dataclass(frozen=True)
class Architecture:
    """Together with a setup, these settings fix the shape of a built-in network."""

    policy: Literal["cards", "mlp"]
    card_width: CardWidth
    trunk_width: TrunkWidth


@dataclass(frozen=True)
class OwnArchitecture:
    """These settings build a user's network again, once the user has named its class."""

    policy: Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS)]
    """This label only reminds the user of the class. It is never imported."""
    policy_kwargs: dict[str, Any]


def card_layers(
    token: int, scalars: int, card: int, trunk: int, roles: int, kinds: int
) -> dict[str, tuple[int, int]]:
    """Return the inputs and outputs of each layer of the policy "cards"."""
    return {
        "card_in": (token, card),
        "card_context": (scalars, card),
        "card_out": (card, card),
        "trunk_in": (POOLS * card + scalars, trunk),
        "trunk_out": (trunk, trunk),
        "role_in": (card, card // 2),
        "role_context": (trunk, card // 2),
        "role": (card // 2, roles),
        "kind": (trunk, kinds),
        "value": (trunk, 1),
    }


class Blueprint:
    """A blueprint gives the sizes of a built-in network's inputs and layers for one setup.

    The policy "cards" reads a row for each card that matters, and then scalars. It shares its
    weights between the rows. The policy "mlp" reads the whole observation as scalars.
    """

    def __init__(self, setup: Setup, architecture: Architecture) -> None:
        self.architecture, self.actions = architecture, ActionMap(setup)
        self.cards, layout = len(setup.cards), layout_of(setup, setup.observation)
        card, trunk = architecture.card_width, architecture.trunk_width
        self.rows = rows = layout.rows if architecture.policy == "cards" else None
        self.slots, self.slot_size = rows.shape if rows else (0, 0)
        # The network treats every card alike, so a card's token leaves out its name.
        self.token_start = rows.columns["card"].stop if rows else 0
        self.upcard_feature = rows.columns["upcard"].start - self.token_start if rows else 0
        self.scalar_blocks = {
            block.name: layout.slices[block.name]
            for block in (layout.blocks[1:] if rows else layout.blocks)
            if setup.episode == "match" or not block.about_match
        }
        """A network for single hands stores no weights for the match score."""
        self.scalar_columns = np.r_[tuple(self.scalar_blocks.values())] - layout.size
        """They count from the end, since the rules may change the number of rows before them."""
        self.all_scalars = layout.size - self.slots * self.slot_size
        scalars = len(self.scalar_columns)
        self.layers: dict[str, tuple[int, int]]
        """Each linear layer has this many inputs and outputs."""
        if architecture.policy == "mlp":
            self.layers = {
                "trunk_in": (scalars, 2 * trunk),
                "trunk_out": (2 * trunk, trunk),
                "action": (trunk, len(setup.actions)),
                "value": (trunk, 1),
            }
        else:
            token = self.slot_size - self.token_start
            sizes = token, scalars, card, trunk, self.actions.roles, self.actions.kinds
            self.layers = card_layers(*sizes)

    def check(self, weights: Weights) -> None:
        for layer, (inputs, outputs) in self.layers.items():
            shapes = {f"{layer}.weight": (outputs, inputs), f"{layer}.bias": (outputs,)}
            for name, shape in shapes.items():
                if name not in weights or weights[name].shape != shape:
                    raise InvalidInput(
                        f"its weights do not fit its network: {name} must be {shape}"
                    )
                if not np.isfinite(weights[name]).all():
                    raise InvalidInput(f"its weights are damaged: {name} is not finite")


class ActionMap:
    """An action's logit is the score of its kind, plus each of its cards' scores in that kind."""

    def __init__(self, setup: Setup) -> None:
        actions = setup.actions
        self.kind_names = kinds = list(dict.fromkeys(action.kind for action in actions))
        roles = list(dict.fromkeys(action.kind for action in actions if action.cards))
        self.kinds, self.roles = len(kinds), len(roles)
        self.kind_of = np.array([kinds.index(action.kind) for action in actions])
        terms = [
            [
                (card + 1) * len(roles) + roles.index(role)
                for role in filter(None, (action.kind, action.also))
                for card in action.cards
            ]
            for action in actions
        ]
        self.size = (len(setup.cards) + 2) * len(roles)
        """A row of scores has entries for the padding, for each card, and some that stay zero."""
        self.terms = np.full((len(actions), max(map(len, terms))), self.size - 1)
        """Each action adds up the scores at these indices."""
        for action, indices in enumerate(terms):
            self.terms[action, : len(indices)] = indices
