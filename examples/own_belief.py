"""This trains a small belief about the opponent's cards, and samples worlds from it."""

import numpy as np
import torch
from torch import nn

import agents
import rummy_env

CARDS = len(rummy_env.Event.CARDS)
SETUP = rummy_env.Setup("gin", observation="planes")
DECK = len(SETUP.cards)


class Belief(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(SETUP.observation_size, 128), nn.ReLU(), nn.Linear(128, DECK)
        )

    def forward(self, views: rummy_env.Views) -> torch.Tensor:
        """Return the probability that the opponent holds each card, as [views, 1, 53]."""
        planes = torch.from_numpy(views.encode("planes"))
        unseen, known = planes[:, SETUP.layout["unseen"]], planes[:, SETUP.layout["known"]]
        held = known[:, DECK:] + unseen * self.layers(planes).sigmoid()
        return nn.functional.pad(held, (0, CARDS - DECK))[:, None]  # Gin has no joker.


def train(player: agents.Agent, rollouts: int = 30) -> Belief:
    belief, games = Belief(), agents.SelfPlay("gin", 256, seed=0, hidden=True)
    optimizer, rng = torch.optim.Adam(belief.parameters(), 3e-3), np.random.default_rng(0)
    for _ in range(rollouts):
        rollout = games.rollout(player, steps=32)
        assert rollout.hidden is not None
        for rows in np.array_split(rng.permutation(len(rollout)), 16):
            hidden = torch.from_numpy(rollout.hidden[rows]).float()
            loss = nn.functional.binary_cross_entropy(belief(rollout.views[rows]), hidden)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return belief


if __name__ == "__main__":
    torch.manual_seed(0)
    expert = agents.load("expert", "gin", seed=0)
    mine, batch = train(expert), rummy_env.Batch("gin", 2000, seed=1)
    batch.reset()
    for _ in range(50):
        batch.step(expert.act(batch.views()))
    views, rows = batch.views(), np.arange(len(batch))
    real = batch.hands()[rows, 1 - views.seat]
    for name, worlds in {
        "uniform": views.sample_worlds(1, seed=0),
        "mine": agents.plausible_worlds(views, 1, seed=0, belief=mine),
        "shipped": agents.plausible_worlds(views, 1, seed=0),
    }.items():
        right = (worlds.hands()[rows, 1 - views.seat] & real).sum(axis=1).mean()
        points = worlds.play_out(expert)[rows, views.seat].mean()
        print(f"{name}: {right:.1f} of the opponent's cards are right; {points:+.1f} points")
    print(f"real: {batch.play_out(expert)[rows, views.seat].mean():+.1f} points")
