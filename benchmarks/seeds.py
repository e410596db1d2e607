"""Check that training learns with every seed, and print a Markdown table.

python benchmarks/seeds.py [locks] [gin] [self] [GAME...]

locks  trains 100 seeds of gin for 150,000 steps, and counts how often each takes the up-card.
gin    trains 24 seeds for a million steps, and counts the `eaai` matches won against `greedy`.
self   trains 8 seeds of gin in self-play for a million steps, and scores them against `greedy`.
GAME   trains 6 seeds of another game for a million steps, and scores them in the same way.

Runs are saved in runs/seeds, so the script can resume. It exits with 1 if a target is missed.
"""

import contextlib
import io
import statistics
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import agents
import rummy_env

FOLDER = Path("runs/seeds")
STEPS, EARLY_STEPS = 1_000_000, 150_000
MATCHES, HANDS = 10_000, 8000
GIN_SEEDS = [*range(23), 4711]
"""The last seed tends to stop exploring."""
LOCKED = 0.02
"""A seed has stopped exploring if it takes, or leaves, less than this share of the up-cards."""
MIN_WIN_RATE, MIN_MEAN_WIN_RATE = 0.74, 0.78


def train_run(part: str, seed: int, **settings: Any) -> Path:
    folder = FOLDER / part / f"seed-{seed}"
    settings |= {"seed": seed, "threads": 1, "evaluations": 1, "eval_hands": 8}
    with contextlib.redirect_stderr(io.StringIO()):
        return agents.train(out=folder, resume=folder.exists(), **settings)


def upcards_taken(seed: int) -> float:
    """Return the share of optional up-cards that the agent takes in deterministic self-play."""
    agent = agents.load(train_run("locks", seed, steps=EARLY_STEPS), "gin")
    batch, names = rummy_env.Batch("gin", 256, seed=0), ["draw stock", "draw discard"]
    stock, pile = ([action.name for action in batch.setup.actions].index(name) for name in names)
    step, takes = batch.reset(), []
    for _ in range(60):
        actions = agent.act(batch.views())
        takes.append(actions[step.action_mask[:, [stock, pile]].all(axis=1)] == pile)
        step = batch.step(actions)
    return float(np.concatenate(takes).mean())


def matches_won(seed: int) -> float:
    run = train_run("gin", seed, preset="eaai", steps=STEPS)
    options: dict[str, Any] = {"preset": "eaai", "matches": MATCHES, "seed": 1, "workers": 1}
    return agents.evaluate("gin", [run, "greedy"], **options)[0].win_rate


def points(part: str, seed: int) -> float:
    game, opponent = ("gin", "self") if part == "self" else (part, "greedy")
    run = train_run(part, seed, game=game, opponent=opponent, steps=STEPS)
    return agents.evaluate(game, [run, "greedy"], hands=HANDS, seed=1, workers=1)[0].mean_points


def print_row(label: str, results: Iterable[float], form: str) -> list[float]:
    values = list(results)
    figures = [min(values), statistics.mean(values), max(values)]
    cells = [label, str(len(values)), *(format(figure, form) for figure in figures)]
    print(f"| {' | '.join(cells)} |", flush=True)
    return values


def main() -> None:
    parts = sys.argv[1:] or ["locks", "gin", "self", *(g for g in rummy_env.GAMES if g != "gin")]
    missed = []
    print("| measure | seeds | minimum | mean | maximum |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for part in parts:
            if part == "locks":
                taken = pool.map(upcards_taken, range(100))
                shares = print_row("gin: up-cards taken", taken, ".1%")
                locked = [seed for seed, x in enumerate(shares) if min(x, 1 - x) < LOCKED]
                if locked:
                    missed.append(f"the seeds {locked} stopped exploring")
            elif part == "gin":
                won = print_row("gin, `eaai`: matches won", pool.map(matches_won, GIN_SEEDS), ".1%")
                if min(won) < MIN_WIN_RATE:
                    missed.append(f"a seed won less than {MIN_WIN_RATE:.0%}")
                if statistics.mean(won) < MIN_MEAN_WIN_RATE:
                    missed.append(f"the mean is below {MIN_MEAN_WIN_RATE:.0%}")
            else:
                seeds = range(8 if part == "self" else 6)
                label = "gin, self-play" if part == "self" else part
                scores = pool.map(points, [part] * len(seeds), seeds)
                print_row(f"{label}: points per hand", scores, "+.1f")
    sys.exit("; ".join(missed) or None)


if __name__ == "__main__":
    main()
