"""This module reads games from any file that holds them: records, transcripts or typed hands."""

import json
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.arena.results.transcripts import games_in_transcripts
from agents.files import read_text, reading
from rummy_env import Follower, GameRecord, InvalidInput, load_records, read_hands
from rummy_env.files import opened_text
from rummy_env.following.parser import LONGEST_TEXT

ONLY_FOR_TYPED_HANDS = "the game and its rules can be given only for files of typed hands"

_LONGEST_LINE = 10**8


def games_in(
    path: Path, seat: int | None = None, options: Mapping[str, Any] | None = None
) -> Iterator[GameRecord | Follower]:
    """Yield a file's games. Only typed hands take the `seat`, and the `options` of `read_hands`."""
    keys = _first_keys(path) if path.is_file() else set()  # A pipe can be read only once.
    if keys is None:
        with reading("file of typed hands", path):
            return iter(read_hands(read_text(path, LONGEST_TEXT), seat=seat, **options or {}))
    return games_in_transcripts(path) if "calls" in keys else load_records(path)


def files_in(folder: Path) -> list[Path]:
    """Return the .jsonl and .txt files in and below a folder, without JSON of other kinds."""
    found = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if is_hidden or path.suffix.lower() not in (".jsonl", ".txt") or not path.is_file():
            continue
        if (keys := _first_keys(path)) and not keys & {"start", "calls"}:
            warnings.warn(f"{path} holds no games, so it is left out", stacklevel=1)
        else:
            found.append(path)
    if not found:
        raise InvalidInput(f"the folder {folder} has no .jsonl or .txt file of games")
    return found


def _first_keys(path: Path) -> set[str] | None:
    """Return the keys of the first line's object, or None if the file is text of another kind."""
    with reading("file", path), opened_text(path) as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), "")
        first = next(filter(None, (line.lstrip("\ufeff").strip() for line in lines)), "{")
    if not first.startswith("{") and path.suffix.lower() != ".jsonl":
        return None
    try:
        return {key.casefold() for key in json.loads(first)}
    except (ValueError, RecursionError, TypeError, AttributeError):
        return set()  # The reader of records says what is wrong.
