"""Measure how much faster a Batch of gin is on all cores than on one, with random play.

python benchmarks/batch_threads.py
"""

import os
import statistics
import time

import rummy_env

ROUNDS, SECONDS = 9, 0.3
CORES = os.cpu_count()


def seconds_per_step(batch: rummy_env.Batch) -> float:
    """Time only the steps, because choosing the actions is the caller's work."""
    spent, steps = 0.0, 0
    while spent < SECONDS:
        actions, started = batch.random_actions(), time.perf_counter()
        batch.step(actions)
        spent, steps = spent + time.perf_counter() - started, steps + 1
    return spent / steps


def main() -> None:
    for observation in ("features", "planes"):
        for size in (1024, 3072):
            serial, parallel = (
                rummy_env.Batch("gin", size, seed=0, observation=observation, threads=threads)
                for threads in (1, CORES)
            )
            for batch in (serial, parallel):
                batch.reset()
            gains = [seconds_per_step(serial) / seconds_per_step(parallel) for _ in range(ROUNDS)]
            print(f"{size} games, {observation}: {statistics.median(gains):.2f}x on {CORES} cores")


if __name__ == "__main__":
    main()
