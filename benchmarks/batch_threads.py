"""How much faster a Batch is on all cores than on one, at gin in random play.

python benchmarks/batch_threads.py
"""

import statistics

import rummy_env
from agents._speed import Loop, _rate
from rummy_env._threads import cores

ROUNDS, SECONDS = 9, 0.3


def stepping(size: int, observation: str, threads: int) -> Loop:
    batch = rummy_env.Batch("gin", size, seed=0, observation=observation, threads=threads)
    batch.reset()
    while True:
        yield len(batch.step(batch.random_actions()).seat)


def main() -> None:
    for observation in ("features", "planes"):
        for size in (1024, 8192):
            one, every = (stepping(size, observation, threads) for threads in (1, cores()))
            gains = [_rate(every, SECONDS) / _rate(one, SECONDS) for _ in range(ROUNDS)]
            print(
                f"{size} games, {observation}: {statistics.median(gains):.2f}x on {cores()} cores"
            )


if __name__ == "__main__":
    main()
