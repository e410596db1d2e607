"""This uses the hidden cards in training, for an auxiliary task and for an oracle critic.

The manual's tutorial compares the auxiliary task with the default settings.

rummy train --policy examples/guess_the_hand.py:Guesser --loss examples/guess_the_hand.py:guessing
rummy train --critic examples/guess_the_hand.py:OracleCritic
"""

import tempfile
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

import agents
import rummy_env

CARDS = len(rummy_env.Event.CARDS)


class Guesser(agents.CardNetwork):
    def __init__(self, setup: rummy_env.Setup) -> None:
        super().__init__(setup)
        self.guess = nn.Linear(self.value.in_features, CARDS)

    def forward(self, observation: Tensor, mask: Tensor) -> Any:
        logits, value, extras = super().forward(observation, mask)
        return logits, value, {"guess": self.guess(extras["trunk"])}


def guessing(batch: agents.Minibatch) -> dict[str, Tensor]:
    assert batch.hidden is not None
    is_held = batch.hidden[:, 0].clamp(max=1)
    error = binary_cross_entropy_with_logits(batch.extras["guess"], is_held, reduction="none")
    return agents.ppo_loss(batch) | {"guess": batch.mean(error.mean(1))}


class OracleCritic(nn.Module):
    def __init__(self, setup: rummy_env.Setup) -> None:
        super().__init__()
        self.encoder = agents.CardNetwork(setup)
        self.actions, width = len(setup.actions), self.encoder.value.in_features
        self.hidden_encoder = nn.Sequential(
            nn.Linear((setup.players - 1) * CARDS, width), nn.ReLU()
        )
        self.value = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observation: Tensor, hidden: Tensor) -> Tensor:
        empty_mask = observation.new_zeros(len(observation), self.actions, dtype=torch.bool)
        *_, extras = self.encoder(observation, empty_mask)
        hidden_latent = self.hidden_encoder(hidden.flatten(1))
        return self.value(torch.cat([extras["trunk"], hidden_latent], 1))[:, 0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tiny: dict[str, Any] = {"steps": 2048, "n_envs": 64, "evaluations": 1, "eval_hands": 8}
        run = agents.train(
            "gin", out=folder, policy=Guesser, loss=guessing, critic=OracleCritic, **tiny
        )
        agent = agents.load(run, "gin", policy=Guesser)
    result, _ = agents.evaluate("gin", [agent, "greedy"], hands=20)
    print(f"{result.mean_points:+.1f} points per hand against greedy")
