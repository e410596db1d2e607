"""Measure the training examples' strength at gin against `greedy`, with three seeds each.

python benchmarks/example_strength.py [EXAMPLE...]

Two examples run at a time, and torch has one thread in each.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "examples"
SEEDS = range(3)
STEPS = {
    "card_policy": 1_500_000,
    "history_transformer": 1_000_000,
    "deep_monte_carlo": 1_000_000,
    "magnetic_mirror_descent": 1_000_000,
}


def run_example(name: str, seed: int) -> str:
    command = [sys.executable, str(FOLDER / f"{name}.py"), str(STEPS[name]), str(seed)]
    environment, started = os.environ | {"OMP_NUM_THREADS": "1"}, time.monotonic()
    process = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return f"{name}, seed {seed}: {process.stdout.strip()}, in {time.monotonic() - started:.0f} s"


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        trials = [
            pool.submit(run_example, name, s) for name in sys.argv[1:] or STEPS for s in SEEDS
        ]
        for each in trials:
            print(each.result(), flush=True)


if __name__ == "__main__":
    main()
