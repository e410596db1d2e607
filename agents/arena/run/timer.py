"""This module enforces a time limit for each move on an agent that may hang."""

import contextlib
import functools
import math
import threading
import time
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

from timed_threads import async_raise

from agents.players.adapters.own import OwnAgent
from agents.players.entrants import Entrant
from agents.players.mixture import Mixture
from rummy_env import Agent, IllegalMove, View
from rummy_env.lowlevel import episode_ended_of, history_requested, self_timed


@contextlib.contextmanager
def timed(agent: Agent, seconds: float) -> Iterator[Agent]:
    """Wrap an agent so that a move that takes longer than `seconds` is illegal."""
    if (own := self_timed(agent, seconds)) is not None:
        yield own
    elif isinstance(agent, OwnAgent):  # It holds a lock, which must not go to a thread that hangs.
        with timed(agent.player, seconds) as player:
            yield agent.around(player)
    elif isinstance(agent, Mixture):  # Each member is timed as it would be alone.
        with contextlib.ExitStack() as stack:
            yield agent.around(
                each if Entrant("", each).is_compiled else stack.enter_context(timed(each, seconds))
                for each in agent.members
            )
    else:
        with contextlib.closing(_TimedAgent(agent, seconds)) as player:
            yield player


class _TimedAgent(Agent):
    """This asks about one game at a time, on a thread that can be abandoned if the agent hangs."""

    def __init__(self, agent: Agent, seconds: float) -> None:
        self._agent, self._seconds, self.history = agent, seconds, history_requested(agent)
        self._start_thread()

    def _start_thread(self) -> None:
        self._calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Any, BaseException | None, float]] = SimpleQueue()
        queues = (self._calls, self._replies)
        self._thread = threading.Thread(target=self._serve, args=queues, daemon=True)
        self._thread.start()

    def _serve(self, calls: SimpleQueue[Any], replies: SimpleQueue[Any]) -> None:
        for call in iter(calls.get, None):
            started = time.perf_counter()
            try:
                replies.put((call(), None, time.perf_counter() - started))
            except BaseException as error:
                replies.put((None, error, 0.0))

    def choose(self, view: View) -> int:
        return self._in_time(self._agent.choose, "no move", view)

    @property
    def episode_ended(self) -> Callable[[View], None]:
        method = episode_ended_of(self._agent)
        return functools.partial(self._in_time, method, "episode_ended did not return")

    def _in_time(self, method: Callable[[View], Any], failure: str, view: View) -> Any:
        self._calls.put(functools.partial(method, view))
        try:
            answer, error, seconds = self._replies.get(timeout=self._seconds)
        except Empty:
            # A Python loop must be ended, or it would slow all later play. A wait does no harm.
            async_raise(self._thread.ident, SystemExit)
            self.close()
            self._start_thread()
            answer, error, seconds = None, None, math.inf
        if error is not None:
            raise error
        if seconds > self._seconds:  # Code that holds the GIL keeps our own wait from timing out.
            raise IllegalMove(f"{failure} within {self._seconds:g} s")
        return answer

    def close(self) -> None:
        self._calls.put(None)
