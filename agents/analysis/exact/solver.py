"""`solve` improves the policy below each root in rounds, and measures and saves it in between."""

import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from agents.analysis.exact.branching import initial_states, upcards
from agents.analysis.exact.cfr import TreeSolver
from agents.analysis.exact.limits import solvable_size
from agents.analysis.exact.payoffs import deck_of
from agents.analysis.exact.tree import FIRST_CHOICE, build_trees
from agents.parallel import Parallelism
from agents.players.solved import storage
from agents.players.solved.hands import starts_of
from agents.players.solved.solution import Solution
from agents.players.solved.storage import Progress, Stored, Tables
from agents.signals import defer_signals
from rummy_env import InvalidInput, Setup
from rummy_env.cards import SUIT_BITS
from rummy_env.errors import as_path, check_memory, flag, real_number, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import States, keep_freed_memory
from rummy_env.threads import Lock, map_in_threads

Result = TypeVar("Result")

TARGET, MAX_ITERATIONS = 0.001, 10_000
_ROUND = 20
"""The exploitability is measured after so many iterations. That takes as long as about two."""
_SAVE_SECONDS = 30
_BYTES_PER_POSITION = 200


def solve(
    game: str,
    *,
    target: float = TARGET,
    max_iterations: int = MAX_ITERATIONS,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Solution:
    """Return an agent that plays a single hand almost perfectly.

    It runs discounted CFR+ on the whole game tree, so it needs small rules, such as gin's preset
    "mini". The result does not depend on the number of threads.

    Args:
        game: This is one of `rummy_env.GAMES`.
        target: Stop when the exploitability is at most this, in rewards per hand.
        max_iterations: Stop after so many iterations in all, even if the target is not reached.
        out: Save the solution in this file, about every half minute and at the end. Ctrl-C or
            SIGTERM saves it too, and then raises KeyboardInterrupt. If the file already has a
            solution of these rules, the solver goes on from there.
        workers: Use this many threads. The default is one per core.
        progress: Show a progress bar.
        **options: These are passed to `Setup`.
    """
    setup, target = Setup(game, **options), real_number("target", target, 0)
    max_iterations = whole_number("max_iterations", max_iterations, 1)
    threads, is_shown = Parallelism(workers).workers, flag("progress", progress)
    positions = solvable_size(setup).positions
    path = None if out is None else as_path("out", out)
    stored = storage.earlier_solution(path, setup) if path else None
    if stored is None or not _is_finished(stored.progress, target, max_iterations):
        with _ProgressBar(is_shown) as bar:
            run = _Run(setup, positions, threads, bar)
            if stored:
                run.restore(stored, path)
            del stored  # The solvers have their own copies.
            stored = run.finish(target, max_iterations, path)
    return Solution("solution", stored)


def _is_finished(progress: Progress, target: float, max_iterations: int) -> bool:
    return progress.exploitability <= target or min(progress.iterations) >= max_iterations


class _ProgressBar(tqdm):
    """It counts iterations. Their total is an estimate, which each round improves."""

    def __init__(self, is_shown: bool) -> None:
        super().__init__(
            desc="building the tree",
            total=10 * _ROUND,
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}, {desc}",
            mininterval=0.5 if sys.stderr.isatty() else 15,
            leave=False,
            disable=not is_shown,
        )
        self._counting = Lock()

    def advance(self, iterations: float) -> None:
        with self._counting:
            self.update(min(iterations, self.total - self.n))

    def show(self, progress: Progress, target: float, max_iterations: int) -> None:
        done, exploitability = min(progress.iterations), progress.exploitability
        # In practice, the exploitability falls about as the square of the iterations.
        needed = done * math.sqrt(exploitability / target) if target else math.inf
        rounds = math.ceil(min(max(needed, done + 1), max_iterations) / _ROUND)
        self.total = self.n + max(min(rounds * _ROUND, max_iterations) - done, 0)
        self.desc = f"exploitability {exploitability:.5f} after {done:,} iterations"


class _Run:
    """Each root is a game of its own, so threads share nothing."""

    def __init__(self, setup: Setup, positions: int, threads: int, bar: _ProgressBar) -> None:
        self._setup, self._threads, self._bar = setup, threads, bar
        groups = _root_groups(setup, positions)
        keep_freed_memory()
        built = self._map(lambda roots: list(build_trees(roots)), groups)
        self._solvers = [TreeSolver(tree) for trees in built for tree in trees]
        self._layout = self._list_choices()
        bar.desc = "solving"

    def restore(self, stored: Stored, path: Path | None) -> None:
        if not all(map(np.array_equal, self._layout, stored.tables)):
            raise InvalidInput(
                f"{path} still plays, but this release cannot improve it; name another file"
            )
        for name in ("weights", "regrets"):
            arrays = list(self._by_choice(name))
            starts = starts_of(np.array([len(array) for array in arrays]))
            parts = np.split(getattr(stored.tables, name), starts[1:-1])
            for array, part in zip(arrays, parts, strict=True):
                array[:] = part
        for solver, iterations in zip(self._solvers, stored.progress.iterations, strict=True):
            solver.iterations = iterations

    def finish(self, target: float, max_iterations: int, path: Path | None) -> Stored:
        saved_at = time.monotonic()
        with defer_signals() as stop:
            while True:
                progress = self._round(max_iterations, stop)
                self._bar.show(progress, target, max_iterations)
                is_last = stop.is_set() or _is_finished(progress, target, max_iterations)
                if path and (is_last or time.monotonic() - saved_at >= _SAVE_SECONDS):
                    storage.save(path, self._stored(progress))
                    saved_at = time.monotonic()
                if is_last:
                    break
        if stop.is_set():
            reached = f"{path} has an exploitability of {progress.exploitability:.5f}"
            raise KeyboardInterrupt(*([f"{reached}; solve again to go on"] if path else []))
        return self._stored(progress)

    def _round(self, max_iterations: int, stop: threading.Event) -> Progress:
        done = min(solver.iterations for solver in self._solvers)
        goal = min(done - done % _ROUND + _ROUND, max_iterations)

        def improve(solver: TreeSolver) -> list[float]:
            reach = solver.reach_of(solver.regrets)
            while solver.iterations < goal and not stop.is_set():
                solver.iterate(reach)
                self._bar.advance(1 / len(self._solvers))
            return solver.measure()

        shares = [len(solver.tree.swaps) for solver in self._solvers]
        value, *best = np.average(self._map(improve, self._solvers), 0, shares).tolist()
        iterations = tuple(solver.iterations for solver in self._solvers)
        return Progress(iterations, value, (best[0], best[1]))

    def _map(self, work: Callable[[Any], Result], parts: Sequence[Any]) -> list[Result]:
        tasks = map_in_threads(lambda index: work(parts[index]), range(len(parts)), self._threads)
        with contextlib.closing(tasks):
            results = dict(tasks)
        return [results[index] for index in range(len(parts))]

    def _list_choices(self) -> tuple[Array, Array, Array, Array, Array]:
        """Return the tables that say what each choice is, in the order of `Tables`."""
        parts, positions = [], 0
        for tree in (solver.tree for solver in self._solvers):
            for side in tree.sides:
                firsts = positions + side.first_positions.repeat(len(tree.swaps))
                swaps = np.tile(tree.swaps.astype(np.int8), (len(side.keys), 1))
                counts = np.diff(side.graph.choice_starts).astype(np.uint8)
                parts.append((side.keys.ravel(), firsts, swaps, counts, side.actions))
                positions += len(counts)
        keys, firsts, swaps, counts, actions = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys)
        return keys[order], firsts[order], swaps[order], counts, actions

    def _by_choice(self, name: str) -> Iterator[Array]:
        return (own[FIRST_CHOICE:] for solver in self._solvers for own in getattr(solver, name))

    def _stored(self, progress: Progress) -> Stored:
        weights, regrets = (np.concatenate([*self._by_choice(n)]) for n in ("weights", "regrets"))
        return Stored(self._setup, Tables(*self._layout, weights, regrets), progress)


def _root_groups(setup: Setup, positions: int) -> list[States]:
    """Group the roots that differ only in the up-card's suit. Raise if their trees cannot fit."""
    roots = initial_states(setup)
    kinds = roots.match["dealer"] * SUIT_BITS + upcards(roots) % SUIT_BITS
    groups = [roots.take(np.flatnonzero(kinds == kind)) for kind in np.unique(kinds)]
    hands = math.comb(deck_of(roots).bit_count(), setup.rules.hand_size)
    tree = positions // len(kinds) * _BYTES_PER_POSITION + np.float32().itemsize * hands**2
    check_memory("the solver", len(groups) * tree)
    return groups
