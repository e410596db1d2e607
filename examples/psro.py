"""This is PSRO (Lanctot et al., 2017, arXiv 1711.00832) on small gin, with exact best responses.

Each round adds the best response to the present mixture to the population, and solves the table
of payoffs for its Nash equilibrium. That equilibrium is safe only against the population, so plain
PSRO's exploitability jumps up and down. Here the weights move toward it only as far as makes the
mixture less exploitable.

For all of `mini`: python psro.py ROUNDS 4. Without arguments, a hand has two turns.
"""

import sys

import numpy as np
from scipy.optimize import linprog

import agents

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 4
RULES: dict = {"preset": "mini", "max_turns": int(sys.argv[2]) if sys.argv[2:] else 2}
HANDS, STEPS = 4000, (1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32)


def nash_equilibrium(payoffs: np.ndarray) -> np.ndarray:
    """Return weights that lose to no member. A symmetric zero-sum game always has some."""
    zeros, ones = np.zeros(len(payoffs)), np.ones((1, len(payoffs)))
    return linprog(zeros, A_ub=payoffs, b_ub=zeros, A_eq=ones, b_eq=[1]).x.clip(0)


def with_newest(payoffs: np.ndarray, population: list[agents.Agent]) -> np.ndarray:
    """Add the newest member's row and column to the table of payoffs."""
    *others, newest = population
    payoffs = np.pad(payoffs, (0, 1))
    for index, other in enumerate(others):
        pair = agents.tournament("gin", [newest, other], hands=HANDS, seed=0, **RULES).payoffs()
        payoffs[-1, index], payoffs[index, -1] = pair[0, 1], pair[1, 0]
    return payoffs


def best_response_to(population: list[agents.Agent], weights: np.ndarray) -> agents.BestResponse:
    mixture = agents.mixture(zip(population, weights, strict=True), "gin")
    return agents.best_response(mixture, "gin", **RULES)


population = [agents.load("random", "gin")]
weights, payoffs = np.ones(1), np.zeros((1, 1))
response = newest = best_response_to(population, weights)
print(f"round  0: exploitability {response.exploitability:.3f} points per hand")

for number in range(1, ROUNDS + 1):
    population.append(newest)
    weights, payoffs = np.append(weights, 0), with_newest(payoffs, population)
    target = nash_equilibrium(payoffs)
    for step in STEPS:
        moved = weights + step * (target - weights)
        newest = best_response_to(population, moved)
        if newest.exploitability < response.exploitability:
            weights, response = moved, newest
            break
    print(f"round {number:2}: exploitability {response.exploitability:.3f} points per hand")

print("weights:", weights.round(2))
