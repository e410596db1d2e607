"""Deep Monte Carlo, as in DouZero (Zha et al., 2021, arXiv 2106.06135), in self-play.

A network learns what each action earned, and the agent plays the best but for a few random moves.

For real: python deep_monte_carlo.py 1000000 [SEED]
"""

import sys
from typing import Any

import numpy as np
import torch

import agents
import rummy_env

POINTS, LEARNING_RATE, MINIBATCH = 25, 3e-3, 1024


class Greedy(agents.Agent):
    def __init__(self, network: agents.CardNetwork, seed: int, exploring: float = 0) -> None:
        self.network, self.rng, self.exploring = network, np.random.default_rng(seed), exploring

    def worth(self, views: rummy_env.Views) -> torch.Tensor:
        """Of each action: that of the position, and what the action adds to it."""
        mask = torch.from_numpy(views.action_mask).bool()
        gains, value, _ = self.network(torch.from_numpy(views.encode("cards")), mask)
        return (value[:, None] + gains).masked_fill(~mask, -torch.inf)

    @torch.no_grad()
    def act(self, views: Any) -> np.ndarray:
        views = rummy_env.Views.of(views)
        at_random = (views.action_mask * (1 + self.rng.random(views.action_mask.shape))).argmax(1)
        explores = self.rng.random(len(views)) < self.exploring
        return np.where(explores, at_random, self.worth(views).argmax(1).numpy())


def train(steps: int, seed: int, size: int) -> agents.CardNetwork:
    torch.manual_seed(seed)
    games = agents.SelfPlay("gin", size, seed=seed, observation="cards")
    network = agents.CardNetwork(games.setup)
    optimizer, agent, done = agents.Soap(network.parameters()), Greedy(network, seed), 0
    while done < steps:
        left = 1 - done / steps
        agent.exploring, optimizer.param_groups[0]["lr"] = 0.02 + 0.2 * left, LEARNING_RATE * left
        rollout = games.rollout(agent, steps=16)
        order = agent.rng.permutation(len(rollout))
        for rows in np.array_split(order, 1 + len(order) // MINIBATCH):
            expected = agent.worth(rollout.views[rows])[range(len(rows)), rollout.actions[rows]]
            optimizer.zero_grad()
            (expected - torch.from_numpy(rollout.returns[rows]) / POINTS).square().mean().backward()
            optimizer.step()
        done += len(rollout)
    return network


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_trial = steps < 100_000
    agent = Greedy(train(steps, seed, size=32 if is_trial else 512), seed)
    result, _ = agents.evaluate("gin", [agent, "greedy"], matches=4 if is_trial else 2000)
    print(f"{result.win_rate:.1%} of matches, {result.mean_points:+.1f} points a match")
