"""This module holds the agent that gets its moves from a program."""

import contextlib
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from agents.players.adapters.own import _action_named
from agents.players.adapters.program import messages
from agents.players.adapters.program.conversation import Conversation
from agents.players.adapters.program.launching import Command
from agents.players.adapters.program.messages import Message
from agents.players.adapters.program.process import ProgramError, StderrEcho
from agents.players.importing import digest, file_digest
from rummy_env import Agent, CannotPlay, IllegalMove, InvalidInput, Setup, View, Views
from rummy_env.following.seat_log import HISTORY, SeatLog, views_without_events
from rummy_env.jit import Array
from rummy_env.lowlevel import FailedViews, mover_masks

MOVE_SECONDS = 30.0
"""This is the time limit for a move, unless a tournament sets one."""
MIN_START_SECONDS = 10.0
MAX_FAILED_STARTS = 10
"""A program that fails so often before its first legal move is not started again."""
_ATTEMPTS_WITHOUT_FORFEITS = 3


@dataclass
class _Episode:
    id: int
    log: SeatLog = field(default_factory=SeatLog)


class _Turn(NamedTuple):
    episode: _Episode
    view: View
    legal: dict[str, int]
    facts: Message

    @classmethod
    def of(cls, episode: _Episode, view: View) -> "_Turn":
        legal = {view.action_name(action): action for action in view.legal_actions()}
        return cls(episode, view, legal, messages.turn(view, legal))


class ProgramAgent(Agent):
    """This agent starts its program at the first view, and again after each failure.

    It keeps the events of every episode in progress, so that a new process can be told them all.
    """

    history = HISTORY
    thread_safe = True
    attempts = 1
    """A turn fails once this many processes have failed at it."""

    def __init__(self, name: str, command: Command, seconds: float = MOVE_SECONDS) -> None:
        self.name, self._command, self._seconds = name, command, seconds
        self._episodes: dict[int, _Episode] = {}
        self._last_id = self._last_lost_id = 0
        """Episodes up to the second id were in progress when a process was stopped."""
        self._conversation: Conversation | None = None
        self._lock, self._echo = threading.RLock(), StderrEcho()
        self._start_seconds = max(seconds, MIN_START_SECONDS)
        """A reply gets this much more time if the process must first start or catch up."""
        self._has_moved, self._failures = False, list[str]()
        """The failures are those before its first legal move."""
        self._instances, self._is_interrupted = weakref.WeakSet[ProgramAgent](), False

    def act(self, views: Views | Sequence[View]) -> Array:
        views, errors = Views.of(views), dict[int, BaseException]()
        mover_masks(views)
        actions = np.zeros(len(views), np.int64)
        with self._lock:
            # This is much faster in one go than between the switches to the program.
            turns = [_Turn.of(episode, view) for episode, view in self._read(views)]
            for index, turn in enumerate(turns):
                try:
                    actions[index] = self._ask_again_if_allowed(turn)
                except ProgramError as error:
                    errors[index] = error.with_traceback(None)
        if errors:
            raise FailedViews(actions, errors)
        return actions

    def episode_ended(self, views: View | Views) -> None:
        """Tell the program. If that fails, the next turn reports it."""
        views = Views.of([views] if isinstance(views, View) else views)
        with self._lock:
            for key, (episode, view) in zip(views.key.tolist(), self._read(views), strict=True):
                del self._episodes[key]
                if self._is_interrupted:
                    continue
                with contextlib.suppress(ProgramError):
                    conversation = self._conversation_for(view.setup)
                    end = self._message("end", episode, view) | messages.end(view)
                    del conversation.told[episode.id]
                    conversation.tell(end, self._seconds + self._start_seconds)

    def keep_events(self, views: Views) -> None:
        """Copy these seats' events, before their logs overwrite them."""
        with self._lock:
            list(self._read(views))

    def close(self) -> None:
        """End the program, and all that it started. Another view would start it again."""
        self._stop(is_polite=True)

    def interrupt(self) -> None:
        """Kill the programs of this agent's seatings for good, though threads may wait for them."""
        for instance in list(self._instances):
            instance._is_interrupted = True
            instance._stop()

    def digest(self) -> str:
        """Digest the command and the files that it names."""
        parts = [*self._command.words, *map(file_digest, self._command.files())]
        return digest(ascii(parts).encode())

    def _read(self, views: Views) -> Iterator[tuple[_Episode, View]]:
        keys = views.key.tolist()
        for index, view in enumerate(views_without_events(views)):
            episode = self._episodes.get(keys[index])
            # A copy of a game has the same key, and may have gone another way.
            if episode is None or not episode.log.follow(views, index):
                self._last_id += 1
                episode = _Episode(self._last_id)
                episode.log.follow(views, index)
                self._episodes[keys[index]] = episode
            yield episode, view

    def _message(self, kind: str, episode: _Episode, view: View) -> Message:
        told, events = self._conversation_for(view.setup).told, episode.log.events
        news, told[episode.id] = events[told.get(episode.id, 0) :], len(events)
        return {"type": kind, "id": episode.id, "seat": view.seat, "events": news}

    def _ask_again_if_allowed(self, turn: _Turn) -> int:
        for _ in range(self.attempts - 1):
            try:
                return self._ask(*turn)
            except ProgramError as error:
                warnings.warn(f"{self.name} is started again, since {error}", stacklevel=1)
        return self._ask(*turn)

    def _ask(self, episode: _Episode, view: View, legal: dict[str, int], facts: Message) -> int:
        conversation = self._conversation_for(view.setup)
        seconds = self._time_limit(conversation, episode)
        turn = self._message("turn", episode, view) | facts
        try:
            move = conversation.ask(turn, seconds)
            action = legal[move] if move in legal else _other_spelling(view, move)
        except BaseException as error:  # After Ctrl-C too, a late reply must not be read.
            if conversation.process.is_stopped:  # Another thread is shutting down.
                raise CannotPlay(f"{self.name} was closed during a move") from None
            self._stop()
            if isinstance(error, ProgramError) and not self._has_moved:
                self._note_failed_start(str(error))
            raise
        if not self._has_moved:
            self._has_moved = True
            # A restart is about as fast, so a program that hangs often need not be waited for.
            usual = 1 + 3 * (conversation.start_seconds or 0)
            self._start_seconds = min(self._start_seconds, usual)
        return action

    def _time_limit(self, conversation: Conversation, episode: _Episode) -> float:
        """Allow for the work that the program has to do before it can think about this turn."""
        is_repeated = episode.id not in conversation.told and episode.id <= self._last_lost_id
        if conversation.start_seconds is None or is_repeated:
            return self._seconds + self._start_seconds
        return self._seconds + min(len(conversation.ended) * self._seconds, MIN_START_SECONDS)

    def _note_failed_start(self, reason: str) -> None:
        self._failures.append(reason)
        if len(self._failures) == 1 and "no move within" in reason:
            advice = "it must end each reply with a newline, and flush its output"
            warnings.warn(f"{self.name} has never answered; {advice}", stacklevel=1)

    def _conversation_for(self, setup: Setup) -> Conversation:
        conversation = self._conversation
        if conversation and conversation.can_play(setup):
            return conversation
        self.close()
        if self._is_interrupted:
            raise CannotPlay(f"{self.name} was interrupted")
        if not self._has_moved and len(self._failures) >= MAX_FAILED_STARTS:
            raise ProgramError(f"it failed {len(self._failures)} starts; {self._failures[-1]}")
        conversation = Conversation(self._command, setup, self._echo)
        self._finalizer = weakref.finalize(self, conversation.process.stop, True)
        self._conversation = conversation
        return conversation

    def _stop(self, is_polite: bool = False) -> None:
        conversation, self._conversation = self._conversation, None
        if conversation:
            self._last_lost_id = self._last_id
            conversation.process.stop(is_polite)
            self._finalizer.detach()

    def _own_instance(self, seed: int, copies: bool) -> Self:
        instance = type(self)(self.name, self._command, self._seconds)
        self._instances.add(instance)
        return instance

    def _release(self) -> None:
        self.close()

    def _with_move_seconds(self, seconds: float) -> Self:
        self._seconds, self._start_seconds = seconds, max(seconds, MIN_START_SECONDS)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy goes on with the same episodes, in a process of its own."""
        state = {"_episodes": self._episodes, "_last_id": self._last_id}
        return type(self), (self.name, self._command, self._seconds), state


def without_forfeits(agent: Agent) -> Agent:
    """Let a program try a turn again in a new process, where a failure would stop everything."""
    if isinstance(agent, ProgramAgent):
        agent.attempts = _ATTEMPTS_WITHOUT_FORFEITS
    return agent


def _other_spelling(view: View, move: str) -> int:
    try:
        return _action_named(view, move)
    except (IllegalMove, InvalidInput) as error:
        raise ProgramError(f"it played {move!r:.80}: {error}") from None
