"""Teach the solution of gin's `mini` to our network, and measure each copy's exploitability.

python benchmarks/mini_floor.py SOLUTION [OBSERVATION...]

No reward is involved, so what a copy loses is what the network cannot see or hold.
"""

import sys
from typing import Any

import numpy as np
import torch

import agents
from rummy_env import Batch, Setup, Views

GAMES, UPDATES, LEARNING_RATE = 1024, 4000, 8e-3
SLIPS = 0.15
"""This share of the moves is random, since a best response leaves the solution's own paths."""


class Student:
    def __init__(self, setup: Setup) -> None:
        self.network, self.observation = agents.CardNetwork(setup), setup.observation

    def logits(self, views: Views) -> torch.Tensor:
        mask = torch.tensor(views.action_mask).bool()
        logits, _, _ = self.network(torch.tensor(views.encode(self.observation)), mask)
        return logits.masked_fill(~mask, -1e8)

    @torch.no_grad()
    def action_probabilities(self, views: Views) -> np.ndarray:
        return self.logits(views).double().softmax(1).numpy()

    def act(self, views: Views) -> np.ndarray:
        return self.action_probabilities(views).argmax(1)


def teach(solution: Any, observation: str) -> Student:
    torch.manual_seed(0)
    games = Batch("gin", GAMES, seed=0, history=solution.history, preset="mini", observation="none")
    student = Student(Setup("gin", preset="mini", observation=observation))
    optimizer, rng = agents.Soap(student.network.parameters()), np.random.default_rng(0)
    games.reset()
    for update in range(UPDATES):
        views = games.views()
        policy = solution.action_probabilities(views)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES)
        optimizer.zero_grad()
        target = torch.tensor(policy, dtype=torch.float32)
        torch.nn.functional.cross_entropy(student.logits(views), target).backward()
        torch.nn.utils.clip_grad_norm_(student.network.parameters(), 0.5)
        optimizer.step()
        uniform = views.action_mask / views.action_mask.sum(axis=1, keepdims=True)
        cumulative = ((1 - SLIPS) * policy + SLIPS * uniform).cumsum(axis=1)
        games.step((cumulative > rng.random((GAMES, 1)) * cumulative[:, -1:]).argmax(axis=1))
    return student


def main(path: str, observations: list[str]) -> None:
    torch.set_num_threads(1)
    solution = agents.load(path, Setup("gin", preset="mini"))
    print("| observation | exploitability of the copy |\n|---|---|")
    for observation in observations:
        figure = agents.exploitability(teach(solution, observation), "gin", preset="mini")
        print(f"| `{observation}` | {figure:.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or ["cards", "any_table", "any_rules"])
