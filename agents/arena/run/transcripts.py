"""This module keeps the calls of language models: to count them, to show them and to resume."""

import json
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.players.adapters.text.completions import Reply

Usage = dict[str, int]
"""This holds the counts of one role, under the names that the results give them."""


@dataclass
class SavedGame:
    """This holds a game up to its last reply.

    The actions are saved as well, since an opponent that ignores its seed would otherwise leave
    the line for which the replies were paid.
    """

    actions: list[int] = field(default_factory=list)
    replies: dict[tuple[int, int], Reply] = field(default_factory=dict)
    """The keys are the number of earlier actions, and that of earlier replies for this one."""

    def add(self, start: int, actions: list[int], attempt: int, reply: Sequence[Any]) -> None:
        """Add an entry that `GameLog` saved, unless an earlier one is missing."""
        if start == len(self.actions):
            self.actions += actions
            self.replies[len(self.actions), attempt] = Reply(*reply)


class GameLog:
    """This is the `CallLog` of one game. Only one thread uses it at a time."""

    def __init__(
        self, saved: SavedGame, save: Callable[[list[Any]], None], stopped: threading.Event
    ) -> None:
        self._saved, self._save, self.stopped = saved, save, stopped
        self._actions: list[int] = []
        self._attempt, self._actions_saved = 0, len(saved.actions)
        self.seat = 0
        """This seat is being asked."""
        self.calls: dict[int, list[dict[str, Any]]] = {}
        """Each seat that called a model has its calls here."""

    def reply(self, call: Callable[[], Reply]) -> Reply:
        reply = self._saved.replies.get((len(self._actions), self._attempt))
        if reply is None:
            reply, start = call(), self._actions_saved
            if start <= len(self._actions):
                self._save([start, self._actions[start:], self._attempt, reply])
                self._actions_saved = len(self._actions)
        self._attempt += 1
        return reply

    def note(self, prompt: str, reply: Reply, refusal: str | None) -> None:
        call = {"prompt": prompt, "reply": reply.text, "refusal": refusal, **reply._asdict()}
        del call["text"]
        self.calls.setdefault(self.seat, []).append(call)

    def play(self, chosen: int) -> int:
        """Note a move, and return its action: the saved one if there is one, or else `chosen`."""
        count, saved = len(self._actions), self._saved.actions
        self._actions.append(saved[count] if count < len(saved) else chosen)
        self._attempt = 0
        return self._actions[-1]


def usage_of(calls: Sequence[dict[str, Any]]) -> Usage:
    """Count some calls. A count of tokens is left out if no reply gave one."""
    refused = sum(call["refusal"] is not None for call in calls)
    usage = {"calls": len(calls), "refused_replies": refused, "failed_calls": 0}
    for name in ("prompt_tokens", "completion_tokens", "failed_calls"):
        if counts := [call[name] for call in calls if call[name] is not None]:
            usage[name] = sum(counts)
    return usage


def total_usage(parts: Iterable[Usage]) -> dict[str, Any]:
    total: Usage = {}
    for usage in parts:
        total |= {name: total.get(name, 0) + count for name, count in usage.items()}
    return total


def packed(transcripts: list[dict[str, Any]]) -> bytes:
    """Compress a block's transcripts, in which every prompt repeats the rules."""
    return zlib.compress(json.dumps(transcripts).encode(), 1)


def unpacked(content: bytes) -> list[dict[str, Any]]:
    return json.loads(zlib.decompress(content))
