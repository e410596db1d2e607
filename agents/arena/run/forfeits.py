"""This module asks an agent that may raise, break the rules or hang, and finds where it does."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from timed_threads import async_raise

from agents.arena.entrants import unwrapped
from agents.players.adapters.own import ArrayFunction, OwnAgent
from agents.players.importing import describe_error
from agents.players.network.agent import OtherRules
from rummy_env import Agent, IllegalMove, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    as_action,
    as_actions,
    history_requested,
    illegal_actions,
    illegal_move,
)

_FAILURES = (Exception, SystemExit)
_MAX_ERROR_LENGTH = 300


def ask(agent: Agent, views: Views) -> tuple[Array, dict[int, str]]:
    """Return the actions, and an error for the index of each view that got no legal action."""
    if isinstance(agent, OwnAgent):
        with agent.seeded():  # This is done once for the batch, and not for each move.
            return ask(agent.player, views)
    actions, errors = np.zeros(len(views), np.int64), dict[int, str]()
    if _acts_one_by_one(agent):
        for index, view in enumerate(views):
            try:
                actions[index] = as_action(agent.choose(view))
            except _FAILURES as error:
                errors[index] = _forfeit_reason(error)
    else:
        _ask_batch(agent, views, np.arange(len(views)), actions, errors)
    for index in np.flatnonzero(illegal_actions(views, actions)).tolist():
        if index not in errors:
            errors[index] = _forfeit_reason(illegal_move(views, actions, index))
    return actions, errors


def _acts_one_by_one(agent: Agent) -> bool:
    """Return whether `act` is a plain loop. If so, each view can be asked about just once."""
    player = unwrapped(agent)
    loops = (None, Agent.act, ArrayFunction.act)
    return getattr(type(player), "act", getattr(player, "act", None)) in loops


def _ask_batch(
    agent: Agent, views: Views, indices: Array, actions: Array, errors: dict[int, str]
) -> None:
    """Ask about a batch. If that fails, halve it until the games at fault stand alone."""
    try:
        actions[indices] = as_actions(agent.act(views[indices]), len(indices))
        return
    except _FAILURES as error:
        failure, known = _forfeit_reason(error), len(errors)
    if len(indices) > 1:
        for half in np.array_split(indices, 2):
            _ask_batch(agent, views, half, actions, errors)
    if len(errors) == known:  # A failure that does not recur still costs one game.
        errors[int(indices[0])] = failure


def _forfeit_reason(error: BaseException) -> str:
    if isinstance(error, OtherRules):  # It would forfeit every game, and say nothing of the agent.
        raise error
    return describe_error(error)[:_MAX_ERROR_LENGTH]


@contextlib.contextmanager
def timed(agent: Agent, seconds: float) -> Iterator[Agent]:
    """Wrap an agent so that a move that takes longer than `seconds` is illegal."""
    if isinstance(agent, OwnAgent):  # It holds a lock, which must not go to a thread that hangs.
        with timed(agent.player, seconds) as player:
            yield agent.around(player)
    else:
        with contextlib.closing(_TimedAgent(agent, seconds)) as player:
            yield player


class _TimedAgent(Agent):
    """This asks about one game at a time, on a thread that can be abandoned if the agent hangs."""

    def __init__(self, agent: Agent, seconds: float) -> None:
        self._agent, self._seconds, self.history = agent, seconds, history_requested(agent)
        self._start_thread()

    def _start_thread(self) -> None:
        self._views: SimpleQueue[View | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Any, BaseException | None, float]] = SimpleQueue()
        queues = (self._views, self._replies)
        self._thread = threading.Thread(target=self._serve, args=queues, daemon=True)
        self._thread.start()

    def _serve(self, views: SimpleQueue[Any], replies: SimpleQueue[Any]) -> None:
        for view in iter(views.get, None):
            started = time.perf_counter()
            try:
                replies.put((self._agent.choose(view), None, time.perf_counter() - started))
            except BaseException as error:
                replies.put((None, error, 0.0))

    def choose(self, view: View) -> int:
        self._views.put(view)
        try:
            action, error, seconds = self._replies.get(timeout=self._seconds)
        except Empty:
            # A Python loop must be ended, or it would slow all later play. A wait does no harm.
            async_raise(self._thread.ident, SystemExit)
            self.close()
            self._start_thread()
            action, error, seconds = None, None, math.inf
        if error is not None:
            raise error
        if seconds > self._seconds:  # Code that holds the GIL keeps our own wait from timing out.
            raise IllegalMove(f"no move within {self._seconds:g} s")
        return action

    def close(self) -> None:
        self._views.put(None)
