"""This stands for a user's file of networks, losses and the like."""

import os

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import agents


class Net(nn.Module):
    """It has a history, features of its own, a lazy layer, a buffer and an extra output."""

    observation = "planes"
    history = 4

    def __init__(self, setup, width=8):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Tanh())
        self.kinds = nn.Embedding(16, width)
        self.heads = nn.Linear(width, len(setup.actions) + 1)
        self.unused = nn.Linear(2, 2)

    def features(self, views):
        return views.action_mask.sum(axis=1, keepdims=True) / 10

    def forward(self, observation, mask, history):
        torch.testing.assert_close(observation[:, -1], mask.sum(1) / 10, atol=0.11, rtol=0)
        inner = self.body(observation) + self.kinds(history[:, :, 0]).mean(1)
        out = self.heads(inner)
        return out[:, 1:], out[:, 0], {"inner": inner}


class Plain(nn.Module):
    def __init__(self, setup):
        super().__init__()
        self.layer = nn.Linear(setup.observation_size, len(setup.actions) + 1)

    def forward(self, observation, mask):
        out = self.layer(observation)
        return out[:, 1:], out[:, 0]


class SeesAll(nn.Module):
    def __init__(self, setup):
        super().__init__()
        self.layer = nn.Linear(setup.observation_size + 53 * (setup.players - 1), 1)

    def forward(self, observation, hidden):
        return self.layer(torch.cat([observation, hidden.flatten(1)], 1))[:, 0]


def tidy(batch):
    return agents.ppo_loss(batch) | {"tidy": 0.01 * batch.mean(batch.value.square())}


def few_moves(views):
    return -views.action_mask.sum(axis=1).astype(np.float32)


def noting_its_process(batch):
    with open(os.environ["PROCESSES"], "a") as file:  # noqa: PTH123
        checksum = sum(parameter.sum().item() for parameter in batch.network.parameters())
        print(os.getpid(), len(batch.action), batch.observation.sum().item(), checksum, file=file)
    return agents.ppo_loss(batch)


class StopAtOnce(BaseCallback):
    def _on_step(self):
        return False
