"""The games that a server has open."""

import hashlib
import math
import secrets
import threading
import time
from pathlib import Path

from starlette.exceptions import HTTPException

from agents.apps.table.host import Host
from agents.apps.table.sitting import Sitting
from rummy_env import InvalidInput

MAX_GAMES = 16
_MARK_LENGTH = 12
IDLE_SECONDS = 3600
"""After this long, a game may be saved and closed to make room for another."""


def _mark_of(key: str) -> str:
    """For a record's name, by which a later server finds the game."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:_MARK_LENGTH]


def key_of(record: Path) -> str:
    """Opens a record of the table's folder, for a page that has not got the game's own key."""
    return _mark_of(record.name)


class Room:
    """The open games, each under a key. Any number of tabs may show one game."""

    def __init__(self, host: Host) -> None:
        self.host, self.lock = host, threading.Lock()
        self._sittings: dict[str, Sitting] = {}
        self._last_used: dict[str, float] = {}

    def leave(self, key: object) -> str | None:
        """Make a game the first to be closed for room; until then, another tab may be playing it.
        Returns why it cannot be saved, if it cannot."""
        if not isinstance(key, str) or key not in self._sittings:
            return None
        self._sittings[key].save()
        self._last_used[key] = -math.inf
        return self._sittings[key].saving_fault

    def open(self) -> str:
        key = secrets.token_urlsafe(12)
        self._seat(key)
        return key

    def find(self, key: object) -> Sitting:
        return self._sittings[self.reopen(key)]

    def reopen(self, key: object) -> str:
        """The key under which a game is open. If an earlier server had the game, or it was closed
        to make room, it opens again from its record."""
        if not isinstance(key, str) or key not in self._sittings:
            key = self._restore(key)
        self._last_used[key] = time.monotonic()
        return key

    def _restore(self, key: object) -> str:
        if not isinstance(key, str) or not (saved := self._record_under(key)):
            raise HTTPException(404, "your last game is not open any more, and has no record here")
        for other, sitting in self._sittings.items():
            if sitting.saved_to == saved:
                return other
        try:
            self._seat(key, saved)
        except InvalidInput as error:
            raise HTTPException(404, str(error)) from None
        return key

    def _record_under(self, key: str) -> Path | None:
        """The latest, if two tables went on with one game."""
        records = filter(Path.is_file, self.host.records.glob("*.jsonl"))
        own = (path for path in records if _mark_of(key) in path.name or key_of(path) == key)
        return max(own, key=lambda path: path.stat().st_mtime, default=None)

    def _seat(self, key: str, saved: Path | None = None) -> None:
        if len(self._sittings) >= MAX_GAMES:
            self._close(self._spare())
        self._sittings[key] = Sitting(self.host, _mark_of(key), saved)
        self._last_used[key] = time.monotonic()

    def close_all(self) -> None:
        for sitting in self._sittings.values():
            sitting.save()  # Before any is reported, since the terminal may be gone.
        for key in list(self._sittings):
            self._close(key)

    def _spare(self) -> str:
        """A game that can be closed with no loss."""
        for key in sorted(self._last_used, key=self._last_used.__getitem__):
            sitting = self._sittings[key]
            is_idle = time.monotonic() - self._last_used[key] > IDLE_SECONDS
            if (is_idle or sitting.is_over) and not sitting.saving_fault:
                return key
        raise HTTPException(429, f"{MAX_GAMES} games are open; finish one, or start the table anew")

    def _close(self, key: str) -> None:
        sitting = self._sittings.pop(key)
        del self._last_used[key]
        sitting.save()
        if sitting.farewell:
            print(sitting.farewell, flush=True)
