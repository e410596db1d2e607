"""The games that a server has open."""

import secrets
import threading
import time

from starlette.exceptions import HTTPException

from agents.apps.table.host import Host
from agents.apps.table.sitting import Sitting

MOST_GAMES = 16
IDLE_SECONDS = 3600
"""After this long, a game may be saved and closed to make room for another."""


class Room:
    """The open games, each under a key that cannot be guessed."""

    def __init__(self, host: Host) -> None:
        self.host, self.lock = host, threading.Lock()
        self._sittings: dict[str, Sitting] = {}
        self._last_used: dict[str, float] = {}

    def open(self, leaving: object) -> str:
        """`leaving` may be the key of a game that the person gives up for the new one."""
        if isinstance(leaving, str) and leaving in self._sittings:
            self._close(leaving)
        if len(self._sittings) >= MOST_GAMES:
            self._close(self._spare())
        key = secrets.token_urlsafe(12)
        self._sittings[key], self._last_used[key] = Sitting(self.host), time.monotonic()
        return key

    def find(self, key: object) -> Sitting:
        if not isinstance(key, str) or key not in self._sittings:
            raise HTTPException(404, "this game is not open any more; start a new one")
        self._last_used[key] = time.monotonic()
        return self._sittings[key]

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
