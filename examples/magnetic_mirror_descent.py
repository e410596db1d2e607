"""Magnetic mirror descent (Sokota et al., 2023, arXiv 2206.05825) as a loss, in self-play.

Each update is held near the last policy, and drawn towards a magnet, ever more weakly. The magnet
gives each legal action the same chance.

For real: python magnetic_mirror_descent.py 1000000 [SEED], or
rummy train --loss examples/magnetic_mirror_descent.py:mirror_descent --opponent self
"""

import sys
import tempfile

from torch import Tensor

import agents

STEP, FIRST_PULL, LAST_PULL = 0.1, 0.1, 0.005


def mirror_descent(batch: agents.Minibatch) -> dict[str, Tensor]:
    def distance_to(other: Tensor) -> Tensor:
        return batch.mean((batch.log_policy.exp() * (batch.log_policy - other)).sum(1))

    assert batch.old_log_policy is not None
    log_magnet = -batch.mask.sum(1, keepdim=True).log()
    ppo, pull = agents.ppo_loss(batch), FIRST_PULL * (LAST_PULL / FIRST_PULL) ** batch.progress
    return {
        "policy": ppo["policy"],
        "value": ppo["value"],
        "step": STEP * distance_to(batch.old_log_policy),
        "magnet": pull * distance_to(log_magnet),
    }


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_trial = steps < 100_000
    with tempfile.TemporaryDirectory() as folder:
        small: dict = {"n_envs": 64, "eval_hands": 8} if is_trial else {}
        terms: dict = {"opponent": "self", "evaluations": 1, **small}
        run = agents.train("gin", out=folder, loss=mirror_descent, steps=steps, seed=seed, **terms)
        result, _ = agents.evaluate("gin", [run, "greedy"], matches=4 if is_trial else 2000)
    print(f"{result.win_rate:.1%} of matches, {result.mean_points:+.1f} points a match")
