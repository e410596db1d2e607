"""Measure how long `search` takes for a move, when it is asked about one view at a time.

python benchmarks/search_time.py [AGENT [GAME...]]
"""

import sys
import time

import numpy as np

import agents
import rummy_env

HANDS = 20
"""These hands follow one that is not timed, because it compiles."""


def main() -> None:
    for name in sys.argv[2:] or ("gin", "rummy"):
        searcher = agents.load(sys.argv[1] if sys.argv[1:] else "search", name, seed=0)
        expert, times = agents.load("expert", name, seed=0), []
        for seed in range(HANDS + 1):
            game = rummy_env.Game(name, seed=seed)
            while not game.is_over:
                started, is_ours = time.perf_counter(), game.to_move == 0
                action = (searcher if is_ours else expert).choose(game.view())
                if is_ours and seed > 0:
                    times.append(1000 * (time.perf_counter() - started))
                game.step(action)
        print(
            f"{name}: {len(times)} moves, mean {np.mean(times):.1f} ms, "
            f"95% within {np.quantile(times, 0.95):.1f} ms, longest {max(times):.1f} ms"
        )


if __name__ == "__main__":
    main()
