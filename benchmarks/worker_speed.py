"""Compare the speed and strength of one run on two workers with those of two separate runs.

python benchmarks/worker_speed.py

Each run makes a million steps in its own process, and the two variants alternate. Start-up and
evaluations are not timed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import agents

STEPS, HANDS = 1_000_000, 20_000
TRAIN = "import agents, json, sys; agents.train(**json.loads(sys.argv[1]))"

Trial = tuple[float, Path]
"""A trial gives the steps per second and the run folder."""


def train_run(scratch: str, steps: int = STEPS, **settings: Any) -> Trial:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    settings |= {"out": str(folder), "steps": steps, "evaluations": 1, "eval_hands": 2}
    command = [sys.executable, "-c", TRAIN, json.dumps(settings)]
    subprocess.run(command, cwd=scratch, check=True, capture_output=True)
    (end,) = json.loads((folder / "progress.json").read_text())["evaluations"]
    return end["steps"] / end["seconds"], folder


def compare(game: str, variants: dict[str, Callable[[int], Trial]], seeds: int) -> None:
    trials = [[variant(seed) for variant in variants.values()] for seed in range(seeds)]
    for name, runs in zip(variants, zip(*trials, strict=True), strict=True):
        results = [
            agents.evaluate(game, [run, "greedy"], hands=HANDS, seed=0)[0] for _, run in runs
        ]
        speeds = ", ".join(f"{speed:,.0f}" for speed, _ in runs)
        points = ", ".join(f"{result.mean_points:+.2f}" for result in results)
        margin = max(result.mean_points_ci[1] - result.mean_points for result in results)
        print(
            f"{game}, {name}: {speeds} steps per second; {points} (± {margin:.2f}) points per hand"
        )
    ratio = statistics.median(new / old for (old, _), (new, _) in trials)
    print(f"{game}: {ratio:.2f} times the steps per second", flush=True)


def on_two_workers(scratch: str) -> None:
    def separate(seed: int) -> Trial:
        with ThreadPoolExecutor(2) as pool:
            both = pool.map(lambda n: train_run(scratch, threads=1, seed=n), [seed, seed + 9])
            (first, run), (second, _) = both
        return first + second, run

    def together(seed: int) -> Trial:
        return train_run(scratch, threads=1, workers=2, seed=seed)

    train_run(scratch, steps=1)
    compare("gin", {"two separate runs": separate, "two workers": together}, seeds=6)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        on_two_workers(scratch)
