"""The games that a server has open."""

import hashlib
import secrets
import threading
import time
from pathlib import Path

from starlette.exceptions import HTTPException

from agents.apps.table.host import Host
from agents.apps.table.sitting import Sitting
from rummy_env import InvalidInput

MOST_GAMES = 16
_MARK_LENGTH = 12
IDLE_SECONDS = 3600
"""After this long, a game may be saved and closed to make room for another."""


def _mark_of(key: str) -> str:
    """For a record's name, by which a later server finds the game. It keeps the key secret."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:_MARK_LENGTH]


class Room:
    """The open games, each under a key that cannot be guessed."""

    def __init__(self, host: Host) -> None:
        self.host, self.lock = host, threading.Lock()
        self._sittings: dict[str, Sitting] = {}
        self._last_used: dict[str, float] = {}
        self._left: set[str] = set()

    def leave(self, key: object) -> str | None:
        """For the key of a game that the person gives up. If that cannot be saved, it stays open,
        to be tried again at the end, and this says why."""
        if not isinstance(key, str) or key not in self._sittings:
            return None
        self._sittings[key].save()
        if fault := self._sittings[key].saving_fault:
            return fault
        self._close(key)
        self._left.add(key)
        return None

    def open(self) -> str:
        key = secrets.token_urlsafe(12)
        self._seat(key)
        return key

    def find(self, key: object) -> Sitting:
        """A game that an earlier server had, or that was closed to make room, opens again."""
        gone = HTTPException(404, "that game is not open any more")
        if not isinstance(key, str) or key in self._left:
            raise gone
        if key not in self._sittings:
            if not (saved := self.host.saved_under(_mark_of(key))):
                raise gone
            try:
                self._seat(key, saved)
            except InvalidInput as error:
                raise HTTPException(404, str(error)) from None
        self._last_used[key] = time.monotonic()
        return self._sittings[key]

    def _seat(self, key: str, saved: Path | None = None) -> None:
        if len(self._sittings) >= MOST_GAMES:
            self._close(self._spare())
        self._sittings[key] = Sitting(self.host, _mark_of(key), saved)
        self._last_used[key] = time.monotonic()

    def close_all(self) -> None:
        for sitting in self._sittings.values():
            sitting.save()  # Before any is reported, since the terminal may be gone.
        for key in list(self._sittings):
            self._close(key)

    def _spare(self) -> str:
        for key in sorted(self._last_used, key=self._last_used.__getitem__):
            is_idle = time.monotonic() - self._last_used[key] > IDLE_SECONDS
            if is_idle or self._sittings[key].is_over:
                return key
        raise HTTPException(
            429, f"{MOST_GAMES} games are open; finish one, or start the table anew"
        )

    def _close(self, key: str) -> None:
        sitting = self._sittings.pop(key)
        del self._last_used[key]
        sitting.save()
        if sitting.farewell:
            print(sitting.farewell, flush=True)
