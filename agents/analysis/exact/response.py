"""`exploitability` and `best_response` walk the public tree once for each seat and root."""

import contextlib
import copy
import itertools
import math
import sys
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from agents.analysis.exact.branching import initial_states
from agents.analysis.exact.limits import checked_size
from agents.analysis.exact.policy import CheckedPolicy
from agents.analysis.exact.walk import BestActions, TreeWalk
from agents.parallel import Parallelism
from agents.players.entrants import Entrant, enter, repeatable
from agents.players.loading import load
from agents.players.solved.hands import hand_indices, hidden_cards, starts_of
from agents.players.solved.public_keys import KeyedAgent, find_keys, max_events
from rummy_env import CannotPlay, Setup, View, Views
from rummy_env.errors import flag
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    keep_freed_memory,
    records_of,
    with_history,
)
from rummy_env.threads import Lock, map_in_threads


def exploitability(
    agent: Any,
    game: str,
    *,
    other_rules: bool = False,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> float:
    """Return the exact points per hand that a best response wins from an agent.

    This is the mean over the two seats, which is NashConv / 2. It is 0 for an agent that cannot be
    beaten. It needs small rules, such as gin's preset "mini".

    Args:
        agent: Give anything that `load` takes. Its policy is its `action_probabilities(views)`.
            If it has no such method, it must be deterministic. It may read a `history`, but may
            keep no memory. A `mixture` of such agents is judged exactly too.
        game: This is one of `rummy_env.GAMES`.
        other_rules: Let checkpoints play under rules that they were not trained on.
        workers: Use this many threads. The default is one per core. An agent of your own gets
            one, unless it sets `thread_safe = True`.
        progress: Show a progress bar.
        **options: These are passed to `Setup`.
    """
    setup, entrant = _load(agent, game, other_rules, options)
    return float(np.mean(seat_values(setup, entrant, workers, progress)))


def best_response(
    agent: Any,
    game: str,
    *,
    other_rules: bool = False,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> "BestResponse":
    """Return the agent that wins the most from `agent`. The arguments are those of
    `exploitability`."""
    setup, entrant = _load(agent, game, other_rules, options)
    best_actions: list[BestActions] = []
    values = seat_values(setup, entrant, workers, progress, best_actions)
    return BestResponse(entrant.name, setup, values, best_actions)


def _load(agent: Any, game: str, other_rules: bool, options: Any) -> tuple[Setup, Entrant]:
    setup = Setup(game, **options)
    checked_size(setup)
    return setup, enter(setup, [agent], other_rules=other_rules)[0]


def seat_values(
    setup: Setup,
    entrant: Entrant,
    workers: int | None = None,
    progress: bool = False,
    best_actions: list[BestActions] | None = None,
) -> tuple[float, ...]:
    """Return the best response's value in each seat, and append its moves to `best_actions`."""
    threads = Parallelism(workers).workers
    is_quiet = not flag("progress", progress)
    policies = [CheckedPolicy(repeatable(each)) for each in entrant.players]
    reader = max(policies, key=lambda policy: policy.history)
    checked_size(setup, reader.name if reader.history else "")
    keep_freed_memory()
    roots, lock = initial_states(setup, min(reader.history, max_events(setup))), Lock()
    parts = list(itertools.product(range(setup.players), range(len(roots.records))))
    entrant.warm_up(setup)
    bar = tqdm(
        total=len(parts),
        bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}",
        mininterval=0.5 if sys.stderr.isatty() else 15,
        leave=False,
        disable=is_quiet,
    )
    is_cancelled = False

    def report(fraction: float) -> None:
        if is_cancelled:
            raise CancelledError
        with lock:
            bar.update(min(fraction, len(parts) - bar.n))

    def work(part: tuple[int, int]) -> float:
        seat, root = part
        return TreeWalk(roots.take([root]), seat, policies, report, best_actions).value()

    try:
        if entrant.is_thread_safe and threads > 1:
            with contextlib.closing(map_in_threads(work, parts, threads)) as finished:
                values = dict(finished)
        else:
            values = {part: work(part) for part in parts}
    finally:
        is_cancelled = True
        bar.close()
    return tuple(
        math.fsum(value for (own, _), value in values.items() if own == seat) / len(roots.records)
        for seat in range(setup.players)
    )


class BestResponse(KeyedAgent):
    """`best_response` returns this agent. It plays either seat, but only under the same rules.

    In a state that the exploited agent's policy never reaches, it plays as `greedy`.
    """

    thread_safe = True

    def __init__(
        self,
        exploited: str,
        setup: Setup,
        values: tuple[float, ...],
        best_actions: Sequence[BestActions],
    ) -> None:
        self.name, self._setup = f"best response to {exploited}", setup
        self.values = values
        """It wins these points per hand from the exploited agent, in each seat."""
        self.exploitability = float(np.mean(values))
        """This is the mean of `values`."""
        self.history = max_events(setup)
        keys, counts, self._actions = map(np.concatenate, zip(*best_actions, strict=True))
        order = np.argsort(keys)
        self._keys, self._starts = keys[order], starts_of(counts)[order]
        self._fallback: Any = load("greedy", setup)

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view."""
        views = with_history(Views.of(views), self.history)
        actions, is_known = self._look_up(views, self._keys_of(views))
        if not is_known.all():
            actions[~is_known] = self._fallback.act(views[~is_known])
        return actions

    def _probabilities_at(self, views: Views, keys: Array) -> Array:
        actions, is_known = self._look_up(views, keys)
        probabilities = np.eye(len(views.setup.actions))[actions]
        if not is_known.all():
            probabilities[~is_known] = self._fallback.action_probabilities(views[~is_known])
        return probabilities

    def with_seed(self, seed: int | None) -> Self:
        """Return a copy that has its own generator for the states in which it plays as `greedy`."""
        clone = copy.copy(self)
        clone._fallback = self._fallback.with_seed(seed)
        return clone

    def _check_rules(self, setup: Setup) -> None:
        if setup.rules != self._setup.rules:
            raise CannotPlay(f"the {self.name} is for {self._setup}, not {setup}")

    def _look_up(self, views: Views, keys: Array) -> tuple[Array, Array]:
        """Return an action for each view, and whether the walk reached its node."""
        self._check_rules(views.setup)
        (nodes, is_known), records = find_keys(self._keys, keys), records_of(views)
        indices = self._starts[nodes] + hand_indices(records["hand"], hidden_cards(records))
        return self._actions[indices * is_known].astype(np.int64), is_known
