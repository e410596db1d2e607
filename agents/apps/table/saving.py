"""The table saves each game after every move, and finds the saved games that can be resumed."""

import contextlib
import itertools
import json
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from agents.apps.table.config import TableConfig
from agents.arena.results.tables import heading
from agents.files import reading, write_atomically
from rummy_env import Game, GameRecord, InvalidInput, Setup, load_records
from rummy_env.display.words import join_words
from rummy_env.files import opened_text
from rummy_env.records.files import Transcript


class RecordFile:
    """This file holds one game. A new file has `tag` in its name."""

    def __init__(self, config: TableConfig, tag: str) -> None:
        self._config, self._tag = config, tag
        self.path: Path | None = None
        self.error: str | None = None
        """This says why the last save failed. Play goes on, and each move tries again."""
        self._transcript: Transcript | None = None
        self._saved_moves, self._saved_content = 0, b""

    def load(self, path: Path) -> GameRecord:
        """Return the game in a file that fits this table, and save to that file from here on."""
        record, *others = itertools.islice(load_records(path), 2)
        if others:
            raise InvalidInput(f"{path} holds several games, and a table saves only one in a file")
        if record.setup != self._config.setup or record.names != self._config.names:
            opponents = join_words((record.names or ["", "others"])[1:])
            raise InvalidInput(
                f"your {record.setup.episode} of {heading(record.setup)} against {opponents} has "
                f"other rules or players than this table. It is kept in {path}, and rummy play "
                "resumes it when you give the same flags as before"
            )
        self.path, self._saved_content = path, path.read_bytes()
        self._saved_moves = len(record.replay().moves)
        return record

    def save(self, game: Game) -> None:
        if len(game.moves) <= self._saved_moves:
            return
        # Ctrl-C in `follow` can leave a transcript half updated, so it is kept only afterwards.
        transcript, self._transcript = self._transcript, None
        transcript = transcript or Transcript(GameRecord(game, self._config.names))
        transcript.follow(game)
        self._transcript = transcript
        path, content = self.path, transcript.content()
        try:
            # If another table has resumed the same record and changed it, both games are kept.
            if path and path.exists() and path.read_bytes() in (self._saved_content, content):
                write_atomically(path, content)
            else:
                self.path = self._create(content)
            self._saved_moves, self._saved_content, self.error = len(game.moves), content, None
        except OSError as error:
            self.error = f"The record could not be saved: {error}"

    def _create(self, content: bytes) -> Path:
        """Write a file under an unused name. The file is never seen empty."""
        folder = self._config.records
        stem = f"{self._config.setup.game}-{datetime.now():%Y%m%d-%H%M%S}-{self._tag}".rstrip("-")
        folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):
            path = folder / (f"{stem}.jsonl" if copy == 1 else f"{stem}-{copy}.jsonl")
            lock = path.with_name(f".{path.name}.claim")  # Another process may want this name.
            with contextlib.suppress(FileExistsError), contextlib.ExitStack() as locked:
                lock.touch(exist_ok=False)
                locked.callback(lock.unlink)
                if not path.exists():
                    write_atomically(path, content)
                    break
        return path


class UnfinishedGame(NamedTuple):
    saved_at: datetime
    path: Path
    hand: int
    side_totals: list[int]

    def __str__(self) -> str:
        score = f", {' to '.join(map(str, self.side_totals))}" if any(self.side_totals) else ""
        return f"Hand {self.hand}{score}, saved {self.saved_at:%d %b %H:%M}"


def record_paths(config: TableConfig) -> list[Path]:
    return [path for path in config.records.glob("*.jsonl") if path.is_file()]


def unfinished_games(config: TableConfig) -> list[UnfinishedGame]:
    """Return the unfinished games that have this table's rules and players, the latest first."""
    found = []
    for path in record_paths(config):
        with contextlib.suppress(InvalidInput), reading("record", path):
            found.append(_read_unfinished(path, config))
    return sorted(filter(None, found), reverse=True)


def _read_unfinished(path: Path, config: TableConfig) -> UnfinishedGame | None:
    """Skim the file, since `load_records` would take minutes on a folder of long matches."""
    with opened_text(path) as file:
        entries = map(json.loads, filter(str.strip, file))
        first, hand = next(entries, dict[str, Any]()), 1
        if first["names"] != config.names:
            return None
        if Setup(first["game"], **first["options"]) != config.setup:
            return None
        for entry in entries:
            hand = entry.get("hand", hand)
            if entry.get("result") == "unfinished" and next(entries, None) is None:
                saved_at = datetime.fromtimestamp(path.stat().st_mtime)
                return UnfinishedGame(saved_at, path, hand, entry["totals"][: config.setup.sides])
            if "result" in entry:
                break
    return None
