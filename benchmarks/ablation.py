"""What each part of the training recipe is worth in self-play at gin, three seeds a row.

python benchmarks/ablation.py [STEPS]

Finished runs are kept in runs/ablation-STEPS.json, so that it goes on after a stop.
"""

import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ablation_variants import AdamLearner, HiddenCriticLearner, SideTaskLearner
from stable_baselines3.common.logger import Logger

import agents
from agents.files import write_json
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Checkpoint
from agents.training.learner import Learner
from agents.training.settings import Config

SEEDS, MATCHES, RIVALS = range(3), 1500, ("ppo", "greedy", "patient")
BASE = {"opponent": "self", "episode": "match", "reward": "win"}
ROWS: dict[str, tuple[type[Learner], dict[str, Any]]] = {
    "the defaults": (Learner, {}),
    "the defaults, for 1.5 times the steps": (Learner, {"steps": 1.5}),
    "a critic that sees the opponent's hand": (HiddenCriticLearner, {}),
    "guessing the opponent's hand as a side task": (SideTaskLearner, {}),
    "constant entropy weight, 0.01": (Learner, {"ent_coef": 0.01, "final_ent_coef": 0.01}),
    "a larger net, widths 96 and 192": (Learner, {"card_width": 96, "trunk_width": 192}),
    "Adam for SOAP": (AdamLearner, {}),
    "no entropy over kinds of play": (Learner, {"kind_entropy": 0}),
    "learning from whole rollouts": (Learner, {"train_share": 1}),
}


def trial(row: str, seed: int, steps: int) -> dict[str, float]:
    learner_class, changes = ROWS[row]
    steps = int(steps * changes.get("steps", 1))
    config = Config.of(BASE | changes | {"seed": seed, "steps": steps})
    learner = learner_class(config, Logger(None, []))
    learner.update(0)
    started = time.monotonic()
    while learner.steps < steps:
        learner.update(learner.steps / steps)
    seconds = time.monotonic() - started
    agent = PPOAgent(row, Checkpoint(config.setup, config.architecture, learner.weights()))

    def won_against(rival: str) -> float:
        return agents.evaluate("gin", [agent, rival], matches=MATCHES, seed=seed)[0].win_rate

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(RIVALS, pool.map(won_against, RIVALS), strict=True)) | {"seconds": seconds}


def main() -> None:
    steps = int(float(sys.argv[1])) if sys.argv[1:] else 1_000_000
    kept = Path("runs") / f"ablation-{steps}.json"
    kept.parent.mkdir(exist_ok=True)
    done = json.loads(kept.read_text()) if kept.exists() else {}
    print(f"| recipe | seconds | {' | '.join(RIVALS)} |\n|---|---|{'---|' * len(RIVALS)}")
    for row in ROWS:
        trials = done.setdefault(row, [])
        for seed in SEEDS[len(trials) :]:
            trials.append(trial(row, seed, steps))
            write_json(kept, done)
        cells = [row, f"{statistics.mean(found['seconds'] for found in trials):.0f}"]
        for rival in RIVALS:
            rates = [100 * found[rival] for found in trials]
            cells.append(f"{statistics.mean(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
