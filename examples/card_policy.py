"""Stock MaskablePPO with our network. For real: python card_policy.py 1500000 [SEED]"""

import sys
import tempfile

from sb3_contrib import MaskablePPO

import agents

steps = int(sys.argv[1]) if sys.argv[1:] else 2048
seed = int(sys.argv[2]) if sys.argv[2:] else 0
size, matches = (64, 4) if steps < 100_000 else (512, 2000)

games = agents.RummyVecEnv("gin", size, observation="cards", opponent=agents.load("greedy", "gin"))
terms: dict = {"n_steps": 24, "batch_size": 1024, "n_epochs": 1, "gamma": 1, "gae_lambda": 0.8}
model = MaskablePPO(
    agents.CardPolicy, games, lambda left: 5e-3 * left, ent_coef=0.03, seed=seed, **terms
)
model.learn(steps)

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model.zip")
    result, _ = agents.evaluate("gin", [f"sb3:{folder}/model.zip", "greedy"], matches=matches)
print(f"{result.win_rate:.1%} of matches, {result.mean_points:+.1f} points a match")
