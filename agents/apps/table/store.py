"""The session store holds the games that a server has open."""

import hashlib
import math
import secrets
import threading
import time
from pathlib import Path

from starlette.exceptions import HTTPException

from agents.apps.table.config import TableConfig
from agents.apps.table.saving import record_paths
from agents.apps.table.session import Session
from rummy_env import InvalidInput
from rummy_env.errors import printable

MAX_GAMES = 16
IDLE_SECONDS = 3600
"""After this long, a game may be saved and closed to make room for another."""


def _tag(key: str) -> str:
    """Return the part of a record's name by which a later server finds the game of this key."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:12]


def key_of(record: Path) -> str:
    """Return a key that opens this record, for a page that lacks the game's own key."""
    return _tag(record.name)


class SessionStore:
    """Each open session has a key. Any number of browser tabs may show one session."""

    def __init__(self, config: TableConfig) -> None:
        self.config, self.lock = config, threading.Lock()
        self._sessions: dict[str, Session] = {}
        self._last_used: dict[str, float] = {}

    def open(self) -> str:
        key = secrets.token_urlsafe(12)
        self._add(key)
        return key

    def find(self, key: object) -> Session:
        return self._sessions[self.reopen(key)]

    def reopen(self, key: object) -> str:
        """Return the key under which a game is open, loading it from its record if it is closed."""
        if not isinstance(key, str) or key not in self._sessions:
            key = self._restore(key)
        self._last_used[key] = time.monotonic()
        return key

    def leave(self, key: object) -> str | None:
        """Save a game, put it first in line for eviction, and return any error in saving.

        It is not closed yet, since another tab may be playing it.
        """
        if not isinstance(key, str) or key not in self._sessions:
            return None
        self._sessions[key].save()
        self._last_used[key] = -math.inf
        return self._sessions[key].file.error

    def close_all(self) -> None:
        for session in self._sessions.values():
            session.save()  # All are saved before any printing, since the terminal may be gone.
        for key in list(self._sessions):
            self._close(key)

    def _restore(self, key: object) -> str:
        if not isinstance(key, str) or not (path := self._find_record(key)):
            raise HTTPException(404, "your last game is not open any more, and has no record here")
        for other, session in self._sessions.items():
            if session.file.path == path:
                return other
        try:
            self._add(key, path)
        except InvalidInput as error:
            raise HTTPException(404, str(error)) from None
        return key

    def _find_record(self, key: str) -> Path | None:
        """Return the latest record of a game. It has several if two tables resumed it."""
        paths = record_paths(self.config)
        own = (path for path in paths if _tag(key) in path.name or key_of(path) == key)
        return max(own, key=lambda path: path.stat().st_mtime, default=None)

    def _add(self, key: str, resume: Path | None = None) -> None:
        if len(self._sessions) >= MAX_GAMES:
            self._evict()
        self._sessions[key] = Session(self.config, _tag(key), resume)
        self._last_used[key] = time.monotonic()

    def _evict(self) -> None:
        """Close the least recently used game that can be closed with no loss."""
        for key in sorted(self._last_used, key=self._last_used.__getitem__):
            session = self._sessions[key]
            is_idle = time.monotonic() - self._last_used[key] > IDLE_SECONDS
            if (is_idle or session.is_over) and not session.file.error:
                return self._close(key)
        raise HTTPException(429, f"{MAX_GAMES} games are open; finish one, or restart the table")

    def _close(self, key: str) -> None:
        session = self._sessions.pop(key)
        del self._last_used[key]
        session.save()
        session.close()
        is_saved = session.file.path and not session.file.error
        if message := f"Saved {session.file.path}" if is_saved else session.error:
            print(printable(message), flush=True)
