"""This is magnetic mirror descent (Sokota et al., 2023, arXiv 2206.05825) as a self-play loss.

One KL term keeps each update near the previous policy. Another pulls it toward the magnet, which
is the uniform policy, and its coefficient decays during the run.

For a full run: python magnetic_mirror_descent.py 1000000 [SEED], or
rummy train --loss examples/magnetic_mirror_descent.py:mirror_descent --opponent self
"""

import sys
import tempfile

from torch import Tensor

import agents

STEP_COEF, FIRST_MAGNET_COEF, FINAL_MAGNET_COEF = 0.1, 0.1, 0.005


def mirror_descent(batch: agents.Minibatch) -> dict[str, Tensor]:
    def kl_divergence(other: Tensor) -> Tensor:
        return batch.mean((batch.log_policy.exp() * (batch.log_policy - other)).sum(1))

    assert batch.old_log_policy is not None
    log_magnet = -batch.mask.sum(1, keepdim=True).log()
    ppo = agents.ppo_loss(batch)
    magnet_coef = FIRST_MAGNET_COEF * (FINAL_MAGNET_COEF / FIRST_MAGNET_COEF) ** batch.progress
    return {
        "policy": ppo["policy"],
        "value": ppo["value"],
        "step": STEP_COEF * kl_divergence(batch.old_log_policy),
        "magnet": magnet_coef * kl_divergence(log_magnet),
    }


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_short = steps < 100_000
    with tempfile.TemporaryDirectory() as folder:
        small: dict = {"n_envs": 64, "eval_hands": 8} if is_short else {}
        settings: dict = {"opponent": "self", "evaluations": 1, **small}
        run = agents.train(
            "gin", out=folder, loss=mirror_descent, steps=steps, seed=seed, **settings
        )
        result, _ = agents.evaluate("gin", [run, "greedy"], matches=4 if is_short else 2000)
    print(f"{result.win_rate:.1%} of matches won, {result.mean_points:+.1f} points per match")
