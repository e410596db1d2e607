"""`exploitability` and `best_response`."""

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

from agents.analysis.exact.hands import places_of, starts_of
from agents.analysis.exact.limits import checked_size
from agents.analysis.exact.policy import Policy
from agents.analysis.exact.walk import Answers, Walk, key_after, opening_key, openings
from agents.arena.entrants import Entrant, enter, repeatable
from agents.players.loading import load
from rummy_env import Agent, Event, InvalidInput, Setup, View, Views
from rummy_env.errors import flag, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    TreeSize,
    history_requested,
    keep_freed_memory,
    mover_masks,
    records_of,
    with_history,
)
from rummy_env.threads import Lock, cores, each_in_threads

_KIND, _SEAT, _ACTION, _CARD = map(Event.FIELDS.index, ("kind", "seat", "action", "card"))
_DEAL, _TURN_UP, _MOVE = map(Event.KINDS.index, ("deal", "turn_up", "move"))
_OTHER_EVENTS = 6
"""Of a hand, beside the cards dealt and two moves a turn."""


def exploitability(
    agent: Any,
    game: str,
    *,
    other_rules: bool = False,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> float:
    """What the best possible opponent wins from an agent, exactly, in points a hand.

    That is half the sum of what the best responses in the two seats win, and is 0 for an agent
    that cannot be beaten. It needs small rules, such as gin's preset "mini".

    Args:
        agent: Anything that `load` takes. It is judged by its `action_probabilities(views)`. If it
            has no such method it must be deterministic.
        game: One of `rummy_env.GAMES`.
        other_rules: As in `load`.
        workers: Threads; by default one a core. An agent of your own gets one, unless it sets
            `thread_safe = True`.
        progress: Show a progress bar.
        **options: Those of `Setup`.
    """
    setup, entrant = _entered(agent, game, other_rules, options)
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
    """The agent that wins the most from `agent`. The arguments are those of `exploitability`."""
    setup, entrant = _entered(agent, game, other_rules, options)
    answers: list[Answers] = []
    values = seat_values(setup, entrant, workers, progress, answers)
    return BestResponse(entrant.name, setup, values, answers)


def _max_events(setup: Setup, size: TreeSize) -> int:
    """That a seat has seen when it is to move."""
    return setup.rules.hand_size + 2 * size.turns + _OTHER_EVENTS


def _entered(agent: Any, game: str, other_rules: bool, options: Any) -> tuple[Setup, Entrant]:
    setup = Setup(game, **options)
    checked_size(setup)
    return setup, enter(setup, [agent], other_rules=other_rules)[0]


def seat_values(
    setup: Setup,
    entrant: Entrant,
    workers: int | None = None,
    progress: bool = False,
    answers: list[Answers] | None = None,
) -> tuple[float, ...]:
    """What the best response wins in each seat. Its moves are added to `answers`."""
    threads = cores() if workers is None else whole_number("workers", workers, 1, 1024)
    is_quiet, history = not flag("progress", progress), history_requested(entrant.agent)
    history = min(history, _max_events(setup, checked_size(setup, entrant.name * (history > 0))))
    keep_freed_memory()
    deals, policy, lock = openings(setup, history), Policy(repeatable(entrant)), Lock()
    parts = list(itertools.product(range(setup.players), range(len(deals.records))))
    entrant.warm_up(setup)
    bar = tqdm(
        total=len(parts),
        bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}",
        mininterval=0.5 if sys.stderr.isatty() else 15,
        leave=False,
        disable=is_quiet,
    )
    is_given_up = False

    def report(share: float) -> None:
        if is_given_up:
            raise CancelledError
        with lock:
            bar.update(min(share, len(parts) - bar.n))

    def work(part: tuple[int, int]) -> float:
        seat, deal = part
        return Walk(deals.take([deal]), seat, policy, report, answers).value()

    try:
        if entrant.is_thread_safe and threads > 1:
            with contextlib.closing(each_in_threads(work, parts, threads)) as finished:
                won = dict(finished)
        else:
            won = {part: work(part) for part in parts}
    finally:
        is_given_up = True
        bar.close()
    return tuple(
        math.fsum(value for (own, _), value in won.items() if own == seat) / len(deals.records)
        for seat in range(setup.players)
    )


class BestResponse(Agent):
    """What `best_response` gives. It plays either seat, under the rules that it was made for.

    Where its opponent does what the exploited agent never would, it plays as `greedy`.
    """

    thread_safe = True

    def __init__(
        self, exploited: str, setup: Setup, values: tuple[float, ...], answers: Sequence[Answers]
    ) -> None:
        self.name, self._setup = f"best response to {exploited}", setup
        self.values = values
        """What it wins a hand from the exploited agent, in each seat."""
        self.exploitability = float(np.mean(values))
        """Their mean."""
        self.history = _max_events(setup, checked_size(setup))
        keys, counts, self._actions = map(np.concatenate, zip(*answers, strict=True))
        order = np.argsort(keys)
        self._keys, self._starts = keys[order], starts_of(counts)[order]
        self._stand_in: Any = load("greedy", setup)

    def act(self, views: Views | Sequence[View]) -> Array:
        """One legal action for each view."""
        views, actions, is_known = self._answers(views)
        if not is_known.all():
            actions[~is_known] = self._stand_in.act(views[~is_known])
        return actions

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """float64 [views, actions]: the chance that `act` gives each action."""
        views, actions, is_known = self._answers(views)
        chances = np.eye(len(views.setup.actions))[actions]
        if not is_known.all():
            chances[~is_known] = self._stand_in.action_probabilities(views[~is_known])
        return chances

    def with_seed(self, seed: int | None) -> Self:
        """The same, with a generator of its own for where it plays as `greedy`."""
        twin = copy.copy(self)
        twin._stand_in = self._stand_in.with_seed(seed)
        return twin

    def _answers(self, views: Views | Sequence[View]) -> tuple[Views, Array, Array]:
        """The views, an action for each, and whether the walk came by there."""
        views = with_history(Views.of(views), self.history)
        if views.setup.rules != self._setup.rules:
            raise InvalidInput(f"the {self.name} is for {self._setup}, not {views.setup}")
        mover_masks(views)
        keys, seats = np.zeros(len(views), np.uint64), views.seat
        dealers = np.zeros(len(views), np.int16)
        for events in views.history.transpose(1, 2, 0):
            kinds = events[_KIND]
            dealers = np.where(kinds == _DEAL, events[_SEAT], dealers)
            opened = opening_key(self._setup, seats, dealers, events[_CARD])
            moved = key_after(keys, events[_ACTION])
            keys = np.select([kinds == _TURN_UP, kinds == _MOVE], [opened, moved], keys)
        nodes = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        is_known = self._keys[nodes] == keys
        places = (self._starts[nodes] + places_of(records_of(views))) * is_known
        return views, self._actions[places].astype(np.int64), is_known
