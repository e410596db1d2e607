"""This reads and writes records as files of JSON lines."""

import contextlib
import json
import os
import tempfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from rummy_env.core.game import Game
from rummy_env.errors import IllegalMove, InvalidInput, as_path, flag
from rummy_env.files import append_whole, check_format, opened_text, replacing, writing
from rummy_env.records.entries import (
    FORMAT,
    Entry,
    GameRecord,
    Replay,
    entries_of_move,
    lower_case,
    opening_entries,
    result_entry,
)

_LONGER_THAN_A_RESULT = 4096
_LONGEST_LINE = 10**7


def save_records(
    path: str | os.PathLike[str],
    games: Game | GameRecord | Iterable[Game | GameRecord],
    *,
    append: bool = False,
) -> None:
    """Write one game or many, one at a time.

    A file of records is replaced once all are written, and any other file is refused. With
    `append`, the games follow those that the file has.
    """
    path, append = as_path("path", path), flag("append", append)
    is_many = isinstance(games, Iterable) and getattr(games, "ndim", 1) > 0
    many: Any = games if is_many else [games]
    texts = (as_lines(game if isinstance(game, GameRecord) else GameRecord(game)) for game in many)
    with writing(path):
        if append and path.exists():
            # Gathered first, so that `games` may read from `path`.
            with tempfile.TemporaryFile(dir=path.parent) as gathered:
                gathered.write(_gap_before_appending(path))
                gathered.writelines(texts)
                gathered.seek(0)
                append_whole(path, gathered)
        else:
            with replacing(path) as draft, draft.open("wb") as file:
                file.writelines(texts)
                _check_replaceable(path)


def load_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """Replay a file's games, one at a time.

    At a line that is cut off, edited or against the rules, it raises `InvalidInput` with the line's
    number, having given every whole game before it.
    """
    lines = _lines_in(path := as_path("path", path))
    next(lines)  # Opens it, so that a missing file is reported now.
    return _records_in(path, lines)


def _lines_in(path: Path) -> Generator[str, None, None]:
    try:
        with opened_text(path) as file:
            yield ""
            yield from iter(lambda: file.readline(_LONGEST_LINE), "")
    except OSError as error:
        raise InvalidInput(f"cannot read the records {path}: {error.strerror}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


class Transcript:
    """This holds a game's lines so far. As the game goes on, only its new moves are worked out."""

    def __init__(self, record: GameRecord) -> None:
        self._game, self._lines, self._check = record._opening(), list[str](), ""
        self._add(opening_entries(self._game, record.names))
        self.follow(record._game)

    def follow(self, game: Game) -> None:
        for _, action in game.moves[len(self._game.moves) :]:
            self._add(entries_of_move(self._game, action))

    def _add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            line, self._check = _line(entry, self._check)
            self._lines.append(line)

    def content(self) -> bytes:
        last, _ = _line(result_entry(self._game), self._check)
        return "".join([*self._lines, last]).encode()


def as_lines(record: GameRecord) -> bytes:
    return Transcript(record).content()


def _line(entry: Entry, previous: str) -> tuple[str, str]:
    check = _checksum(lower_case(entry), previous)
    return json.dumps(entry | {"check": check}) + "\n", check


def _checksum(entry: Entry, previous: str) -> str:
    """Hash a line's content, but not its spacing. It includes the previous checksum, so a lost line
    shows."""
    text = previous + json.dumps(entry, sort_keys=True, separators=(",", ":"))
    return f"{zlib.crc32(text.encode()):08x}"


def _check_replaceable(path: Path) -> None:
    with contextlib.closing(_lines_in(path)) as lines:
        first = next(filter(str.strip, lines), "") if path.exists() else ""
    if first and not _has_key(first, "start"):
        raise InvalidInput(f"{path} exists and is not a file of records; name another file")


def _has_key(line: str, key: str) -> bool:
    try:
        return key in _parse(line)
    except ValueError:
        return False


def _gap_before_appending(path: Path) -> bytes:
    """Games that followed a damaged one could never be loaded."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LONGER_THAN_A_RESULT))
        tail = file.read()
    lines = tail.strip().splitlines()
    if lines and not _has_key(lines[-1].decode(errors="replace"), "result"):
        raise InvalidInput(f"cannot append to {path}: it does not end with a whole UTF-8 record")
    return b"\n" if lines and not tail.endswith(b"\n") else b""


def _records_in(path: Path, lines: Iterable[str]) -> Iterator[GameRecord]:
    replay, check, first, last = None, "", 0, 0
    for number, line in enumerate(lines, start=1):
        # Joined files may have a byte order mark on any line.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        record, last = None, number
        with _errors_at_line(path, number):
            entry = _parse(line)
            if replay is None:
                _check_format(entry)
                check, first = _verify(entry, ""), number
                replay = Replay(entry)
            elif "format" in entry:
                raise InvalidInput(f"a game begins, but that of line {first} is cut off")
            else:
                check = _verify(entry, check)
                record = replay.follow(entry)
        if record:
            replay = None
            yield record
    if not last:
        raise InvalidInput(f"{path}, line 1: the file is empty")
    if replay:
        raise InvalidInput(f"{path}, line {last}: the game of line {first} is cut off after this")


def _parse(line: str) -> Entry:
    try:
        found = json.loads(line, parse_float=_number)
        if not isinstance(found, dict):
            raise InvalidInput("it is not a JSON object")
        found = {key.casefold(): value for key, value in found.items()}
        return {key: value if key == "names" else lower_case(value) for key, value in found.items()}
    except (json.JSONDecodeError, RecursionError):
        raise InvalidInput("it is cut off, or is not one whole JSON object") from None


def _number(text: str) -> float:
    """Some tools write 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _check_format(heading: Entry) -> None:
    if type(heading.get("format")) is not int:
        raise InvalidInput("expected the first line of a game's record, with a format number")
    check_format(heading["format"], FORMAT)


def _verify(entry: Entry, previous: str) -> str:
    check = entry.pop("check", None)
    if check != _checksum(lower_case(entry), previous):
        lost = ", or a line before it is missing" if previous else ""
        raise InvalidInput(f"it was edited{lost}: its check does not match")
    return check


@contextlib.contextmanager
def _errors_at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, IllegalMove) as error:
        raise InvalidInput(f"{path}, line {number}: {error}") from None
    except KeyError as error:
        raise InvalidInput(f"{path}, line {number}: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InvalidInput(f"{path}, line {number}: it is not valid: {error}") from None
