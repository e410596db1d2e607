"""A limit on an agent's time for a move."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from typing import Any

from agents.players.adapters.own import OwnAgent
from rummy_env import Agent, IllegalMove, View
from rummy_env.lowlevel import history_requested


class _Timed(Agent):
    """Asks a player about one game at a time, on a thread that can be left behind if it hangs."""

    def __init__(self, player: Agent, seconds: float) -> None:
        self._asked, self._seconds, self.history = player, seconds, history_requested(player)
        self._start()

    def _start(self) -> None:
        self._questions: SimpleQueue[View | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Any, BaseException | None, float]] = SimpleQueue()
        queues = (self._questions, self._replies)
        self._thread = threading.Thread(target=self._serve, args=queues, daemon=True)
        self._thread.start()

    def _serve(self, questions: SimpleQueue[Any], replies: SimpleQueue[Any]) -> None:
        for view in iter(questions.get, None):
            started = time.perf_counter()
            try:
                replies.put((self._asked.choose(view), None, time.perf_counter() - started))
            except BaseException as error:
                replies.put((None, error, 0.0))

    def choose(self, view: View) -> int:
        self._questions.put(view)
        try:
            action, error, seconds = self._replies.get(timeout=self._seconds)
        except Empty:
            self.stop()
            self._start()
            action, error, seconds = None, None, float("inf")
        if error is not None:
            raise error
        if seconds > self._seconds:  # Code that holds the interpreter keeps the wait from ending.
            raise IllegalMove(f"no move within {self._seconds:g} s")
        return action

    def stop(self) -> None:
        """A loop of Python is ended, or it would slow all later play. Other waits are let be."""
        thread, ending = ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ending)
        self._questions.put(None)


@contextlib.contextmanager
def timed(agent: Agent, seconds: float) -> Iterator[Agent]:
    """The same agent, but a move that takes longer is illegal."""
    if isinstance(agent, OwnAgent):  # It holds a lock, which must not go to a thread that hangs.
        with timed(agent.player, seconds) as player:
            yield agent.around(player)
        return
    clocked = _Timed(agent, seconds)
    try:
        yield clocked
    finally:
        clocked._questions.put(None)
