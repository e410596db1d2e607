"""Print what a search gains against its own network, by the adjusted score, as a Markdown table.

python benchmarks/search_gains.py [VERSION] [GAME...]
"""

import sys
import time

import agents
from rummy_env import Setup

SEED, PPO = 2029, "ppo:version=2"
HANDS = {
    "gin": 1200,
    "rummy": 320,
    "rummy500": 200,
    "three_thirteen": 500,
    "indian": 600,
    "kalooki51": 320,
    "kalooki": 48,
    "canasta": 60,
}


def row(game: str, version: int) -> list[str]:
    names, start = [f"search:version={version},policy={PPO}", PPO], time.process_time()
    result = agents.evaluate(game, names, hands=HANDS[game], seed=SEED, judge=PPO, workers=1)[0]
    assert result.adjusted_points is not None and result.adjusted_points_ci is not None
    low, high = result.adjusted_points_ci
    gain = f"{result.adjusted_points:+.2f} ({low:.2f} to {high:.2f})"
    seconds = f"{(time.process_time() - start) / result.n:.2f}"
    return [game, str(Setup(game).players), str(version), f"{result.n:,}", gain, seconds]


def main(arguments: list[str]) -> None:
    version = int(arguments.pop(0)) if arguments and arguments[0].isdecimal() else 2
    print("| game | players | version | hands | points per hand | s a hand |")
    print("|---" * 6 + "|")
    for game in arguments or HANDS:
        print(f"| {' | '.join(row(game, version))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
