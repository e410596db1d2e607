"""The critic of canasta's third stage sees how many cards of each kind the other seats hold."""

import safetensors.torch
import torch
from torch import Tensor, nn

import agents
import rummy_env

INITIAL_WEIGHTS = "runs/canasta-second-stage/best.safetensors"
CARD_WIDTH, TRUNK_WIDTH = 96, 256
OTHER_SEATS, LEVELS = 3, 3
"""For each other seat, the critic reads a count, and whether it is at least 1, 2 and 3."""


class Critic(nn.Module):
    """This is the policy's network with more inputs, whose weights start at zero.

    So it begins with the policy's own values, and the first advantages are not noise.
    """

    kind_of: Tensor
    levels: Tensor

    def __init__(self, setup: rummy_env.Setup) -> None:
        super().__init__()
        self.shape, self.kinds = setup.card_shape, len(setup.cards)
        self.upcard = setup.card_layout["upcard"].start
        network = agents.CardNetwork(setup, CARD_WIDTH, TRUNK_WIDTH)
        saved = safetensors.torch.load_file(INITIAL_WEIGHTS)
        network.load_state_dict({name: saved[name] for name in network.state_dict()})
        self.card_in, self.card_context = network.card_in, network.card_context
        self.card_out, self.trunk_in = network.card_out, network.trunk_in
        self.trunk_out, self.value = network.trunk_out, network.value
        self.held_in = nn.Linear(OTHER_SEATS * (LEVELS + 1), CARD_WIDTH)
        self.held_context = nn.Linear(self.kinds * OTHER_SEATS * 2, CARD_WIDTH + TRUNK_WIDTH)
        for parameter in (*self.held_in.parameters(), *self.held_context.parameters()):
            nn.init.zeros_(parameter)
        # A row names its kind from 1, so that a spare row reads the empty column 0.
        kinds = {action.name: action.cards for action in setup.actions}
        names = [kinds[f"discard {card}"][0] + 1 for card in rummy_env.Event.CARDS]
        self.register_buffer("kind_of", torch.eye(self.kinds + 1)[names], persistent=False)
        self.register_buffer("levels", torch.arange(LEVELS), persistent=False)

    def forward(self, observation: Tensor, hidden: Tensor) -> Tensor:
        size = self.shape[0] * self.shape[1]
        rows, numbers = observation[:, :size].unflatten(1, self.shape), observation[:, size:]
        counts = (hidden @ self.kind_of).transpose(1, 2)
        held = torch.cat([counts / 4, (counts[..., None] > self.levels).flatten(2)], 2)
        names = (rows[:, :, :1] * self.kinds).round().long().expand(-1, -1, held.shape[2])
        all_kinds = torch.cat([counts[:, 1:] / 4, counts[:, 1:] > 1], 2).flatten(1)
        to_cards, to_trunk = self.held_context(all_kinds).split([CARD_WIDTH, TRUNK_WIDTH], 1)

        cards = self.card_in(rows[:, :, 1:]) + self.held_in(held.gather(1, names))
        cards = cards + (self.card_context(numbers) + to_cards)[:, None]
        cards = self.card_out(cards.relu()).relu()
        upcard = cards[:, 0] * rows[:, 0, self.upcard, None]
        trunk = self.trunk_in(torch.cat([cards.mean(1), cards.amax(1), upcard, numbers], 1))
        return self.value(self.trunk_out((trunk + to_trunk).relu()).relu())[:, 0]
