"""What each part of the training recipe is worth in self-play at gin, three seeds a row.

python benchmarks/ablation.py [STEPS]

Finished runs are kept in runs/ablation-STEPS.json, so that it goes on after a stop.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import agents

IDEAS = Path(__file__).parents[1] / "examples" / "guess_the_hand.py"
SEEDS, MATCHES, RIVALS = range(3), 1500, ("ppo:version=1", "greedy", "patient")
BASE: dict[str, Any] = {"opponent": "self", "episode": "match", "reward": "win"}
ROWS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "the defaults, for 1.5 times the steps": {"steps": 1.5},
    "a critic that sees the opponent's hand": {"critic": f"{IDEAS}:SeesAll"},
    "guessing the opponent's hand as a side task": {
        "policy": f"{IDEAS}:Guesser",
        "loss": f"{IDEAS}:guessing",
    },
    "constant entropy weight, 0.01": {"ent_coef": 0.01, "final_ent_coef": 0.01},
    "a larger net, widths 96 and 192": {"card_width": 96, "trunk_width": 192},
    "Adam for SOAP": {"optimizer": "adam"},
    "no entropy over kinds of play": {"kind_entropy": 0},
    "learning from whole rollouts": {"train_share": 1},
}


def trial(row: str, seed: int, steps: int) -> dict[str, float]:
    settings: dict[str, Any] = (
        BASE | ROWS[row] | {"seed": seed, "steps": int(steps * ROWS[row].get("steps", 1))}
    )
    with tempfile.TemporaryDirectory() as folder:
        run = agents.train(out=folder, evaluations=1, eval_hands=8, **settings)
        (end,) = json.loads((run / "progress.json").read_text())["evaluations"]
        agent = agents.load(run, "gin", policy=settings.get("policy"))
    return {"seconds": end["seconds"]} | {
        rival: agents.evaluate("gin", [agent, rival], matches=MATCHES, seed=seed)[0].win_rate
        for rival in RIVALS
    }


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
            kept.write_text(json.dumps(done))
        cells = [row, f"{statistics.mean(found['seconds'] for found in trials):.0f}"]
        for rival in RIVALS:
            rates = [100 * found[rival] for found in trials]
            cells.append(f"{statistics.mean(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
