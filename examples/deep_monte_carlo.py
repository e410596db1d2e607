"""This is Deep Monte Carlo in self-play, as in DouZero (Zha et al., 2021, arXiv 2106.06135).

A network learns each action's return, and the agent plays epsilon-greedily on those Q-values.

For a full run: python deep_monte_carlo.py 1000000 [SEED]
"""

import sys
from typing import Any

import numpy as np
import torch

import agents
import rummy_env

POINTS_SCALE, LEARNING_RATE, BATCH_SIZE = 25, 3e-3, 1024


class EpsilonGreedy(agents.Agent):
    def __init__(self, network: agents.CardNetwork, seed: int, epsilon: float = 0) -> None:
        self.network, self.rng, self.epsilon = network, np.random.default_rng(seed), epsilon

    def q_values(self, views: rummy_env.Views) -> torch.Tensor:
        """Return the state's value plus each action's advantage."""
        mask = torch.from_numpy(views.action_mask).bool()
        advantages, value, _ = self.network(torch.from_numpy(views.encode("cards")), mask)
        return (value[:, None] + advantages).masked_fill(~mask, -torch.inf)

    @torch.no_grad()
    def act(self, views: Any) -> np.ndarray:
        views = rummy_env.Views.of(views)
        noise = 1 + self.rng.random(views.action_mask.shape)
        random_actions = (views.action_mask * noise).argmax(1)
        explores = self.rng.random(len(views)) < self.epsilon
        return np.where(explores, random_actions, self.q_values(views).argmax(1).numpy())


def train(steps: int, seed: int, n_envs: int) -> agents.CardNetwork:
    torch.manual_seed(seed)
    games = agents.SelfPlay("gin", n_envs, seed=seed, observation="cards")
    network = agents.CardNetwork(games.setup)
    optimizer, agent = agents.Soap(network.parameters()), EpsilonGreedy(network, seed)
    num_timesteps = 0
    while num_timesteps < steps:
        remaining = 1 - num_timesteps / steps
        agent.epsilon = 0.02 + 0.2 * remaining
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * remaining
        rollout = games.rollout(agent, steps=16)
        order = agent.rng.permutation(len(rollout))
        for rows in np.array_split(order, 1 + len(order) // BATCH_SIZE):
            predicted = agent.q_values(rollout.views[rows])[range(len(rows)), rollout.actions[rows]]
            target = torch.from_numpy(rollout.returns[rows]) / POINTS_SCALE
            optimizer.zero_grad()
            (predicted - target).square().mean().backward()
            optimizer.step()
        num_timesteps += len(rollout)
    return network


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_short = steps < 100_000
    agent = EpsilonGreedy(train(steps, seed, n_envs=32 if is_short else 512), seed)
    result, _ = agents.evaluate("gin", [agent, "greedy"], matches=4 if is_short else 2000)
    print(f"{result.win_rate:.1%} of matches won, {result.mean_points:+.1f} points per match")
