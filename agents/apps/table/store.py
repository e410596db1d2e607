"""The games that a server has open."""

import hashlib
import math
import secrets
import threading
import time
from pathlib import Path

from starlette.exceptions import HTTPException

from agents.apps.table.config import TableConfig
from agents.apps.table.session import Session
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


class SessionStore:
    """The open games, each under a key. Any number of tabs may show one game."""

    def __init__(self, host: TableConfig) -> None:
        self.host, self.lock = host, threading.Lock()
        self._sessions: dict[str, Session] = {}
        self._last_used: dict[str, float] = {}

    def leave(self, key: object) -> str | None:
        """Make a game the first to be closed for room; until then, another tab may be playing it.
        Returns why it cannot be saved, if it cannot."""
        if not isinstance(key, str) or key not in self._sessions:
            return None
        self._sessions[key].save()
        self._last_used[key] = -math.inf
        return self._sessions[key].saving_fault

    def open(self) -> str:
        key = secrets.token_urlsafe(12)
        self._seat(key)
        return key

    def find(self, key: object) -> Session:
        return self._sessions[self.reopen(key)]

    def reopen(self, key: object) -> str:
        """The key under which a game is open. If an earlier server had the game, or it was closed
        to make room, it opens again from its record."""
        if not isinstance(key, str) or key not in self._sessions:
            key = self._restore(key)
        self._last_used[key] = time.monotonic()
        return key

    def _restore(self, key: object) -> str:
        if not isinstance(key, str) or not (saved := self._record_under(key)):
            raise HTTPException(404, "your last game is not open any more, and has no record here")
        for other, session in self._sessions.items():
            if session.saved_to == saved:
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
        if len(self._sessions) >= MAX_GAMES:
            self._close(self._spare())
        self._sessions[key] = Session(self.host, _mark_of(key), saved)
        self._last_used[key] = time.monotonic()

    def close_all(self) -> None:
        for session in self._sessions.values():
            session.save()  # Before any is reported, since the terminal may be gone.
        for key in list(self._sessions):
            self._close(key)

    def _spare(self) -> str:
        """A game that can be closed with no loss."""
        for key in sorted(self._last_used, key=self._last_used.__getitem__):
            session = self._sessions[key]
            is_idle = time.monotonic() - self._last_used[key] > IDLE_SECONDS
            if (is_idle or session.is_over) and not session.saving_fault:
                return key
        raise HTTPException(429, f"{MAX_GAMES} games are open; finish one, or start the table anew")

    def _close(self, key: str) -> None:
        session = self._sessions.pop(key)
        del self._last_used[key]
        session.save()
        if session.farewell:
            print(session.farewell, flush=True)
