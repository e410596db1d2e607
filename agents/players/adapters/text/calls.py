"""This module calls a model: only so many calls at once, and again after a failure."""

import contextlib
import itertools
import random
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Protocol, Self

from agents.players.adapters.text.completions import CallFailed, Reply, reply_from
from agents.players.adapters.text.redaction import redacted
from agents.players.importing import describe_error
from rummy_env import CannotPlay, IllegalMove

FIRST_DELAY, _MAX_DELAY, _MAX_RETRY_AFTER = 0.5, 30.0, 120.0
_MAX_REASON_LENGTH = 400
_jitter = random.SystemRandom()  # The global generator belongs to the user's seeded code.


class CallLog(Protocol):
    """A tournament keeps one of these for each game. No agent or model is ever given it."""

    stopped: threading.Event
    """Once this is set, no further call starts."""

    def reply(self, call: Callable[[], Reply]) -> Reply:
        """Return the next reply from the saved progress, or else call for it and save it."""

    def note(self, prompt: str, reply: Reply, refusal: str | None) -> None:
        """Add a reply to the transcript, with the reason if it was refused."""


call_log: ContextVar[CallLog | None] = ContextVar("call_log", default=None)


class Traffic:
    """All the copies of an agent in one process share this limit on the calls in flight."""

    def __init__(self, concurrency: int) -> None:
        self.concurrency, self.slots = concurrency, threading.BoundedSemaphore(concurrency)
        self.last_reply_at, self.has_warned = 0.0, False

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.concurrency,)


@dataclass(frozen=True)
class Caller:
    """A caller gets a reply to a prompt, or raises `CannotPlay` once the failures have lasted."""

    model: Callable[[str], Any]
    traffic: Traffic
    retries: int
    seconds: float | None = None
    """A call that takes longer than this has failed."""

    def __call__(self, prompt: str, stopped: threading.Event | None = None) -> Reply:
        stopped, traffic = stopped or threading.Event(), self.traffic
        in_a_row, failed_at = 0, 0.0
        # The slot is kept during a delay, so that a struggling server gets fewer calls.
        with traffic.slots:
            for failures in itertools.count():
                if stopped.is_set():
                    break
                outcome = self._try(prompt)
                if isinstance(outcome, Reply):
                    traffic.last_reply_at = time.monotonic()
                    return outcome._replace(failed_calls=failures)
                # While other calls get replies, the server is busy and not down.
                in_a_row = 1 if traffic.last_reply_at > failed_at else in_a_row + 1
                failed_at = time.monotonic()
                if in_a_row > self.retries:
                    raise CannotPlay(
                        f"the model gave no reply in {failures + 1} call(s): {outcome}"
                    )
                if not traffic.has_warned:
                    traffic.has_warned = True
                    warnings.warn(f"a call failed, and will be repeated: {outcome}", stacklevel=1)
                stopped.wait(_delay(failures, outcome.retry_after))
        raise CannotPlay("the tournament has stopped")

    def _try(self, prompt: str) -> Reply | CallFailed:
        """Return a failure in a new exception, since its traceback or its causes may show a key."""
        try:
            return reply_from(self._in_time(prompt) if self.seconds else self.model(prompt))
        except (CannotPlay, IllegalMove):
            raise
        except CallFailed as error:
            return CallFailed(str(error)[:_MAX_REASON_LENGTH], error.retry_after)
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            reason = redacted(describe_error(error))[:_MAX_REASON_LENGTH]
            return CallFailed(f"{reason} (at {frame.filename}:{frame.lineno})")

    def _in_time(self, prompt: str) -> Any:
        outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

        def call() -> None:
            try:
                outcomes.put((self.model(prompt), None))
            except BaseException as error:
                outcomes.put((None, error))

        threading.Thread(target=call, daemon=True).start()
        with contextlib.suppress(Empty):
            answer, error = outcomes.get(timeout=self.seconds)
            if error is not None:
                raise error
            return answer
        raise CallFailed(f"no reply within {self.seconds:g} s")


def _delay(failures: int, retry_after: float) -> float:
    backoff = min(FIRST_DELAY * 2 ** min(failures, 30), _MAX_DELAY) * _jitter.uniform(0.75, 1.25)
    return max(backoff, min(retry_after, _MAX_RETRY_AFTER))
