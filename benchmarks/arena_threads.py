"""Time tournaments on one core and on all cores, and fail if their results differ.

python benchmarks/arena_threads.py
"""

import os
import statistics
import time

import agents

ROUNDS = 5
CORES = os.cpu_count()
CASES = [
    ("gin", ["greedy", "greedy"], 200_000),
    ("gin", ["expert", "greedy"], 60_000),
    ("gin", ["ppo", "expert"], 10_000),
    ("rummy", ["expert", "greedy"], 40_000),
]


def main() -> None:
    print(f"| game | agents | hands per second, 1 core | {CORES} cores | speed-up |")
    print("|---|---|---|---|---|")
    for game, names, hands in CASES:
        agents.evaluate(game, names, hands=4)
        seconds: list[list[float]] = [[], []]
        results = []
        for _ in range(ROUNDS):
            for times, workers in zip(seconds, (1, CORES), strict=True):
                started = time.perf_counter()
                results.append(agents.evaluate(game, names, hands=hands, seed=0, workers=workers))
                times.append(time.perf_counter() - started)
        if any(result != results[0] for result in results):
            raise SystemExit(f"{game}: the results depend on the workers")
        one, many = (hands / statistics.median(times) for times in seconds)
        print(f"| {game} | {', '.join(names)} | {one:,.0f} | {many:,.0f} | {many / one:.2f} |")


if __name__ == "__main__":
    main()
