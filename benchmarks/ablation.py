"""Measure what each part of the training algorithm contributes, in self-play at gin.

python benchmarks/ablation.py [STEPS]

Each row has three seeds. Results are saved in runs/ablation-STEPS.json, so the script can resume.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import agents

EXAMPLE = Path(__file__).parents[1] / "examples" / "guess_the_hand.py"
SEEDS, MATCHES, OPPONENTS = range(3), 1500, ("ppo:version=1", "greedy", "patient")
BASE: dict[str, Any] = {
    "opponent": "self",
    "episode": "match",
    "reward": "win",
    "observation": "features",  # The example's network reads `cards`, so every row does.
    "mix": {"self": 0.45, "snapshots": 0.15, "greedy": 0.2, "patient": 0.2},
}
ROWS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "the defaults, for 1.5 times the steps": {"steps": 1.5},
    "a critic that sees the opponent's hand": {"critic": f"{EXAMPLE}:OracleCritic"},
    "guessing the opponent's hand as an auxiliary task": {
        "policy": f"{EXAMPLE}:Guesser",
        "loss": f"{EXAMPLE}:guessing",
    },
    "constant entropy weight, 0.01": {"ent_coef": 0.01, "final_ent_coef": 0.01},
    "a larger net, widths 96 and 192": {"card_width": 96, "trunk_width": 192},
    "Adam instead of SOAP": {"optimizer": "adam"},
    "no entropy over kinds of move": {"kind_entropy": 0},
    "learning from whole rollouts": {"train_share": 1},
}


def run_trial(row: str, seed: int, steps: int) -> dict[str, float]:
    settings: dict[str, Any] = (
        BASE | ROWS[row] | {"seed": seed, "steps": int(steps * ROWS[row].get("steps", 1))}
    )
    with tempfile.TemporaryDirectory() as folder:
        run = agents.train(out=folder, evaluations=1, eval_hands=8, **settings)
        (end,) = json.loads((run / "progress.json").read_text())["evaluations"]
        agent = agents.load(run, "gin", policy=settings.get("policy"))
    return {"seconds": end["seconds"]} | {
        opponent: agents.evaluate("gin", [agent, opponent], matches=MATCHES, seed=seed)[0].win_rate
        for opponent in OPPONENTS
    }


def main() -> None:
    steps = int(float(sys.argv[1])) if sys.argv[1:] else 1_000_000
    cache = Path("runs") / f"ablation-{steps}.json"
    cache.parent.mkdir(exist_ok=True)
    done = json.loads(cache.read_text()) if cache.exists() else {}
    print(f"| recipe | seconds | {' | '.join(OPPONENTS)} |\n|---|---|{'---|' * len(OPPONENTS)}")
    for row in ROWS:
        trials = done.setdefault(row, [])
        for seed in SEEDS[len(trials) :]:
            trials.append(run_trial(row, seed, steps))
            cache.write_text(json.dumps(done))
        cells = [row, f"{statistics.mean(found['seconds'] for found in trials):.0f}"]
        for opponent in OPPONENTS:
            rates = [100 * result[opponent] for result in trials]
            cells.append(f"{statistics.mean(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
