"""This runs sb3-contrib's MaskablePPO, unchanged, on our VecEnv.

For a full run: python stock_maskable_ppo.py 1000000
"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

import agents

env = agents.RummyVecEnv("gin", 64, opponent=agents.load("greedy", "gin"), seed=0)
model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=512, n_epochs=2, gamma=1, seed=0)
model.learn(steps := int(sys.argv[1]) if sys.argv[1:] else 4096)
points, _ = evaluate_policy(model, env, n_eval_episodes=128, warn=False)
print(f"{points:+.1f} points per hand against greedy, after {steps:,} steps")
