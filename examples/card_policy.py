"""This trains our network with sb3-contrib's MaskablePPO, unchanged.

For a full run: python card_policy.py 1500000 [SEED]
"""

import sys
import tempfile

from sb3_contrib import MaskablePPO

import agents

steps = int(sys.argv[1]) if sys.argv[1:] else 2048
seed = int(sys.argv[2]) if sys.argv[2:] else 0
n_envs, matches = (64, 4) if steps < 100_000 else (512, 2000)

env = agents.RummyVecEnv("gin", n_envs, observation="cards", opponent=agents.load("greedy", "gin"))
settings: dict = {"n_steps": 24, "batch_size": 1024, "n_epochs": 1, "gamma": 1, "gae_lambda": 0.8}
model = MaskablePPO(
    agents.CardPolicy, env, lambda remaining: 5e-3 * remaining, ent_coef=0.03, seed=seed, **settings
)
model.learn(steps)

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.zip")
    result, _ = agents.evaluate("gin", [f"sb3:{folder}/model.zip", "greedy"], matches=matches)
print(f"{result.win_rate:.1%} of matches won, {result.mean_points:+.1f} points per match")
