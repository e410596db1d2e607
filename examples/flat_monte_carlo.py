"""This flat Monte Carlo search plays any game. It tries each move in the same sampled worlds.

rummy evaluate examples/flat_monte_carlo.py:FlatMonteCarlo expert --hands 200
"""

import numpy as np

import agents
import rummy_env


class FlatMonteCarlo(agents.Agent):
    def __init__(self, worlds: int = 128, seed: int | None = None) -> None:
        self.worlds, self.rng = worlds, np.random.default_rng(seed)

    def with_seed(self, seed: int | None) -> "FlatMonteCarlo":
        return FlatMonteCarlo(self.worlds, seed)

    def choose(self, view: rummy_env.View) -> int:
        moves, seed = view.legal_actions(), int(self.rng.integers(2**32))
        if len(moves) == 1:
            return moves[0]
        # `agents.plausible_worlds` would also use what the opponents took and discarded.
        worlds = rummy_env.Views.of([view]).sample_worlds(self.worlds, seed, observation="none")
        trials = worlds.take(np.tile(np.arange(self.worlds), len(moves)))
        step = trials.step(np.repeat(moves, self.worlds))
        expert = agents.load("expert", view.setup, seed=seed)
        points = step.reward + trials.play_out(expert, where=step.end_reason == 0)
        return moves[points[:, view.seat].reshape(len(moves), -1).mean(axis=1).argmax()]


if __name__ == "__main__":
    result, _ = agents.evaluate("gin", [FlatMonteCarlo(32), "greedy"], hands=40)
    low, high = result.mean_points_ci
    print(f"Against greedy: {result.mean_points:+.1f} points per hand, {low:+.1f} to {high:+.1f}")
