"""How much faster the observation "cards" is than release 0.1.0's features with their packing.

python benchmarks/cards_speed.py RELEASE [--agent NAME] [GAME:PRESET ...]

RELEASE is a checkout of that release, as from `git worktree add ../release 3d20ac7`.
Each version runs in a process of its own. They take turns, for the same steps of the same games,
so that a busy spell slows both alike. A figure is the median over those rounds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import agents
import rummy_env

SIZE, OPENING_STEPS, STEPS_A_ROUND, ROUNDS = 1024, 60, 6, 41
VARIANTS = [
    *(f"{game}:{rummy_env.Setup(game).preset}" for game in rummy_env.GAMES),
    "kalooki:european",
]

Steps = Iterator[tuple[float, float]]
"""For each step of a batch, the seconds of the observation alone, and with move and mask."""

Player = Callable[[rummy_env.Views], np.ndarray]

clock = time.process_time


def random_player() -> Player:
    """Unlike the agent of that name, it needs no compiling."""
    rng = np.random.default_rng(0)
    return lambda views: ((1 + rng.random(views.action_mask.shape)) * views.action_mask).argmax(1)


def our_steps(game: str, preset: str, choose: Player) -> Steps:
    bare, full = (
        rummy_env.Batch(game, SIZE, seed=0, threads=1, preset=preset, observation=observation)
        for observation in ("none", "cards")
    )
    bare.reset(), full.reset()
    while True:
        actions = choose(bare.views())
        bare.step(actions)
        started = clock()
        bare.views().encode("cards")
        encoded = clock()
        full.step(actions)
        yield encoded - started, clock() - encoded


def released_steps(game: str, preset: str, choose: Player) -> Steps:
    """As that release's trainer did it, for which it had no public names."""
    from agents._ppo.inputs import Architecture, Inputs  # type: ignore[import-not-found]

    batch = rummy_env.Batch(game, SIZE, seed=0, threads=1, preset=preset)
    batch.reset()
    inputs = Inputs(batch.setup, Architecture("cards", "features", True, 2, 1))
    states, rows, views = batch._states, np.arange(SIZE), batch.views()
    playing = states.match["status"][0]
    while True:
        actions = choose(views)
        started = clock()
        states.deal(rows[states.advance(rows, actions).statuses != playing])
        views = states.look(rows)
        moved = clock()
        inputs.read(views)
        yield clock() - moved, clock() - started


def serve(variant: str, agent: str, is_release: bool) -> None:
    """Answer each line with a round's nanoseconds a decision."""
    game, preset = variant.split(":")
    is_random = agent == "random"
    player = random_player() if is_random else agents.load(agent, game, preset=preset, seed=0).act
    steps = (released_steps if is_release else our_steps)(game, preset, player)
    for _ in range(OPENING_STEPS):
        next(steps)
    for _ in sys.stdin:
        seconds = np.mean([next(steps) for _ in range(STEPS_A_ROUND)], axis=0)
        print(json.dumps((1e9 * seconds / SIZE).tolist()), flush=True)


def start(checkout: Path, *words: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, __file__, str(checkout), *words],
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def a_round(worker: subprocess.Popen[str]) -> list[float]:
    assert worker.stdout
    print(file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def compare(release: Path, variant: str, agent: str) -> str:
    words, here = (variant, "--agent", agent, "--serve"), Path(__file__).resolve().parents[1]
    with start(release, *words, "release") as theirs, start(here, *words, "ours") as ours:
        rounds = np.array([(a_round(theirs), a_round(ours)) for _ in range(ROUNDS)])
    cells = [variant]
    for before, now in rounds.transpose(2, 1, 0):
        cells += [f"{statistics.median(each):,.0f}" for each in (before, now)]
        cells.append(f"{statistics.median(before / now):.2f}x")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="a checkout of release 0.1.0")
    parser.add_argument("variants", nargs="*", default=VARIANTS, metavar="GAME:PRESET")
    parser.add_argument("--agent", default="random", help="who plays, off the clock")
    parser.add_argument("--serve", choices=["release", "ours"], help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if arguments.serve:
        serve(arguments.variants[0], arguments.agent, arguments.serve == "release")
        return
    if not (arguments.release / "agents" / "_ppo").is_dir():
        parser.error(f"{arguments.release} is not a checkout of release 0.1.0")
    print("Nanoseconds a decision: the observation alone, and then the whole step")
    print("| game | 0.1.0 | cards | gain | 0.1.0 | cards | gain |\n" + "|---" * 7 + "|")
    for variant in arguments.variants:
        print(compare(arguments.release.resolve(), variant, arguments.agent), flush=True)


if __name__ == "__main__":
    main()
