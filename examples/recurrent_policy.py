"""This trains a recurrent policy with PPO. A GRU carries a state from one decision to the next.

The agent keeps each state under its `view.key`, and frees it in `episode_ended`. It returns its log
probabilities and values beside its actions, and `SelfPlay` keeps them for the update.

For a full run: python recurrent_policy.py 500000 [SEED]
"""

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import agents
import rummy_env

STATE_SIZE, POINTS_SCALE, LEARNING_RATE, HANDS_PER_BATCH = 64, 25, 3e-3, 64
GAE_LAMBDA, CLIP_RANGE, ENTROPY_COEF = 0.8, 0.2, 0.01


class RecurrentNetwork(nn.Module):
    def __init__(self, setup: rummy_env.Setup) -> None:
        super().__init__()
        self.cards = agents.CardNetwork(setup)
        self.gru = nn.GRU(self.cards.value.in_features, STATE_SIZE, batch_first=True)
        # This layer starts at zero, and learns what the memory adds to the value and the logits.
        self.residual = nn.Linear(STATE_SIZE, 1 + len(setup.actions))
        nn.init.zeros_(self.residual.weight)
        nn.init.zeros_(self.residual.bias)

    def forward(self, views: rummy_env.Views, lengths: list[int], first: Tensor) -> Any:
        """Read sequences of views of these `lengths`, each from its `first` state. Return the
        policy, the value and the next state for every view."""
        mask = torch.from_numpy(views.action_mask).bool()
        logits, value, extras = self.cards(torch.from_numpy(views.encode("cards")), mask)
        padded = nn.utils.rnn.pad_sequence(extras["trunk"].split(lengths), batch_first=True)
        is_step = torch.arange(padded.shape[1]) < torch.tensor(lengths)[:, None]
        states = self.gru(padded, first[None])[0][is_step]
        residual = self.residual(states)
        policy = Categorical(logits=(logits + residual[:, 1:]).masked_fill(~mask, -1e9))
        return policy, value + residual[:, 0], states


class RecurrentAgent:
    def __init__(self, network: RecurrentNetwork, samples: bool) -> None:
        self.network, self.samples = network, samples
        self.states: dict[int, Tensor] = {}

    @torch.no_grad()
    def act(self, views: rummy_env.Views) -> tuple[np.ndarray, dict[str, Tensor]]:
        keys, blank = views.key.tolist(), torch.zeros(STATE_SIZE)
        before = torch.stack([self.states.get(key, blank) for key in keys])
        policy, values, after = self.network(views, [1] * len(keys), before)
        self.states.update(zip(keys, after, strict=True))
        actions = policy.sample() if self.samples else policy.mode
        extras = {"log_prob": policy.log_prob(actions), "value": values, "state": before}
        return actions.numpy(), extras

    def episode_ended(self, views: rummy_env.Views) -> None:
        for key in views.key.tolist():
            self.states.pop(key, None)  # A seat that never moved has no state.


def advantages_of(rollout: agents.Rollout) -> np.ndarray:
    """Estimate them by GAE. The only reward comes at the end of the hand."""
    values = rollout.extras["value"]
    errors = np.where(rollout.is_last, rollout.returns / POINTS_SCALE, np.roll(values, -1)) - values
    for row in np.flatnonzero(~rollout.is_last)[::-1]:
        errors[row] += GAE_LAMBDA * errors[row + 1]
    return errors


def update(network: RecurrentNetwork, optimizer: Any, rollout: agents.Rollout) -> None:
    """Take each hand whole, so that the gradient flows back through all its decisions."""
    old = {name: torch.from_numpy(array) for name, array in rollout.extras.items()}
    advantages, actions = torch.from_numpy(advantages_of(rollout)), torch.tensor(rollout.actions)
    hands = np.split(np.arange(len(rollout)), np.flatnonzero(rollout.is_last)[:-1] + 1)
    for numbers in torch.randperm(len(hands)).split(HANDS_PER_BATCH):
        batch = [hands[number] for number in numbers]
        rows, first = np.concatenate(batch), old["state"][[hand[0] for hand in batch]]
        policy, values, _ = network(rollout.views[rows], list(map(len, batch)), first)
        ratio = (policy.log_prob(actions[rows]) - old["log_prob"][rows]).exp()
        gain = (advantages[rows] - advantages.mean()) / advantages.std()
        clipped = ratio.clamp(1 - CLIP_RANGE, 1 + CLIP_RANGE)
        value_loss = (values - old["value"][rows] - advantages[rows]).square()
        loss = 0.5 * value_loss - torch.min(ratio * gain, clipped * gain)
        optimizer.zero_grad()
        (loss - ENTROPY_COEF * policy.entropy()).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def report(when: str, network: RecurrentNetwork, hands: int) -> None:
    agent = RecurrentAgent(network, samples=False)
    result, _ = agents.evaluate("gin", [agent, "greedy"], hands=hands, seed=0)
    mean, (low, high) = result.mean_points, result.mean_points_ci
    print(f"{when}: {mean:+.1f} points per hand against greedy ({low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 1024
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    n_envs, hands = (32, 8) if steps < 100_000 else (256, 4000)
    torch.manual_seed(seed)
    games = agents.SelfPlay("gin", n_envs, opponent="greedy", seed=seed, observation="cards")
    network = RecurrentNetwork(games.setup)
    optimizer, agent = agents.Soap(network.parameters()), RecurrentAgent(network, samples=True)
    report("before", network, hands)
    num_timesteps = 0
    while num_timesteps < steps:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - num_timesteps / steps)
        rollout = games.rollout(agent, steps=16)
        update(network, optimizer, rollout)
        num_timesteps += len(rollout)
    report("after", network, hands)
