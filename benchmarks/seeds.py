"""Whether training learns on every seed, as Markdown tables.

python benchmarks/seeds.py [locks] [gin] [self] [GAME...]

locks  100 seeds of gin for 150,000 steps: how often each takes the up-card.
gin    24 seeds for a million steps: matches of `eaai` won against `greedy`.
self   8 seeds of gin in self-play for a million steps: points a hand against `greedy`.
GAME   6 seeds of another game for a million steps: the same.

Runs are kept in runs/seeds, so that it goes on after a stop. It exits 1 if a target is missed.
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
"""The last one is prone to lock in."""
LOCKED = 0.02
"""A seed has locked in if it takes, or leaves, less than this share of the up-cards."""
WORST_WON, MEAN_WON = 0.74, 0.78


def trained(part: str, seed: int, **settings: Any) -> Path:
    folder = FOLDER / part / f"seed-{seed}"
    settings |= {"seed": seed, "threads": 1, "evaluations": 1, "eval_hands": 8}
    with contextlib.redirect_stderr(io.StringIO()):
        return agents.train(out=folder, resume=folder.exists(), **settings)


def upcards_taken(seed: int) -> float:
    """Of those that it could take or leave, playing its likeliest moves against itself."""
    agent = agents.load(trained("locks", seed, steps=EARLY_STEPS), "gin")
    batch, names = rummy_env.Batch("gin", 256, seed=0), ["draw stock", "draw discard"]
    stock, pile = ([action.name for action in batch.setup.actions].index(name) for name in names)
    step, takes = batch.reset(), []
    for _ in range(60):
        actions = agent.act(batch.views())
        takes.append(actions[step.action_mask[:, [stock, pile]].all(axis=1)] == pile)
        step = batch.step(actions)
    return float(np.concatenate(takes).mean())


def matches_won(seed: int) -> float:
    run = trained("gin", seed, preset="eaai", steps=STEPS)
    terms: dict[str, Any] = {"preset": "eaai", "matches": MATCHES, "seed": 1, "workers": 1}
    return agents.evaluate("gin", [run, "greedy"], **terms)[0].win_rate


def points(part: str, seed: int) -> float:
    game, opponent = ("gin", "self") if part == "self" else (part, "greedy")
    run = trained(part, seed, game=game, opponent=opponent, steps=STEPS)
    return agents.evaluate(game, [run, "greedy"], hands=HANDS, seed=1, workers=1)[0].mean_points


def row(label: str, found: Iterable[float], form: str) -> list[float]:
    values = list(found)
    figures = [min(values), statistics.mean(values), max(values)]
    cells = [label, str(len(values)), *(format(figure, form) for figure in figures)]
    print(f"| {' | '.join(cells)} |", flush=True)
    return values


def main() -> None:
    parts = sys.argv[1:] or ["locks", "gin", "self", *(g for g in rummy_env.GAMES if g != "gin")]
    missed = []
    print("| measure | seeds | least | mean | most |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for part in parts:
            if part == "locks":
                shares = row("gin: up-cards taken", pool.map(upcards_taken, range(100)), ".1%")
                locked = [seed for seed, x in enumerate(shares) if min(x, 1 - x) < LOCKED]
                missed += [f"the seeds {locked} locked in"] * bool(locked)
            elif part == "gin":
                won = row("gin, `eaai`: matches won", pool.map(matches_won, GIN_SEEDS), ".1%")
                missed += [f"a seed won less than {WORST_WON:.0%}"] * (min(won) < WORST_WON)
                missed += [f"the mean is below {MEAN_WON:.0%}"] * (statistics.mean(won) < MEAN_WON)
            else:
                seeds = range(8 if part == "self" else 6)
                label = "gin, self-play" if part == "self" else part
                row(f"{label}: points a hand", pool.map(points, [part] * len(seeds), seeds), "+.1f")
    sys.exit("; ".join(missed) or None)


if __name__ == "__main__":
    main()
