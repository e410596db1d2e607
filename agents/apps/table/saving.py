"""The saved games that a table can go on with."""

import contextlib
import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agents.apps.table.config import TableConfig
from agents.files import reading
from rummy_env import InvalidInput, Setup
from rummy_env.files import opened_text
from rummy_env.records.entries import Entry


class UnfinishedGame(NamedTuple):
    saved_at: datetime
    path: Path
    hand: int
    totals: list[int]
    """One for each side."""

    def __str__(self) -> str:
        score = f", {' to '.join(map(str, self.totals))}" if any(self.totals) else ""
        return f"Hand {self.hand}{score}, saved {self.saved_at:%d %b %H:%M}"


def unfinished_games(host: TableConfig) -> list[UnfinishedGame]:
    """Those with the table's rules and players, the latest first."""
    found = []
    for path in filter(Path.is_file, host.records.glob("*.jsonl")):
        with contextlib.suppress(InvalidInput), reading("record", path):
            found.append(_unfinished_in(path, host))
    return sorted(filter(None, found), reverse=True)


def _unfinished_in(path: Path, host: TableConfig) -> UnfinishedGame | None:
    """It plays no moves, since `load_records` on a folder of long matches would take minutes."""
    with opened_text(path) as file:
        entries = map(json.loads, filter(str.strip, file))
        heading: Entry = next(entries, {})
        if heading["names"] != host.names:
            return None
        if Setup(heading["game"], **heading["options"]) != host.setup:
            return None
        hand = 1
        for entry in entries:
            hand = entry.get("hand", hand)
            if entry.get("result") == "unfinished" and next(entries, None) is None:
                saved_at = datetime.fromtimestamp(path.stat().st_mtime)
                return UnfinishedGame(saved_at, path, hand, entry["totals"][: host.setup.sides])
            if "result" in entry:
                break
    return None
