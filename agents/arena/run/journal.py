"""A journal stores an unfinished tournament's blocks, one a line, so that it can resume.

It also stores each reply of a language model, at once, since that has been paid for.
A judge is no part of a tournament's identity, so the same games can be resumed with another one.
"""

import base64
import contextlib
import functools
import json
import time
import warnings
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from agents.arena.run.counting import ACTION, EPISODE, BlockResult, Forfeit
from agents.arena.run.fingerprints import fingerprint
from agents.arena.run.judging import JUDGED
from agents.arena.run.schedule import AnyBlock, Block, SeatedBlock, given_or_fresh
from agents.arena.run.transcripts import SavedGame
from agents.files import check_format, read_text, reading
from agents.players.adapters.own import unwrapped
from agents.players.entrants import Competitor, Entrant
from agents.players.importing import digest, file_digest
from agents.players.loading import temperature_of
from agents.players.names import without_connection
from rummy_env import CannotPlay, InvalidInput
from rummy_env.files import opened_text
from rummy_env.jit import Array
from rummy_env.threads import Lock

FORMAT = 1
_NOT_IDENTITY = {"format", "seed", "is_seed_given", "contents", "files"}
SAVE_SECONDS = 2.0
"""A tournament that ends sooner than this writes no block."""


class Journal(contextlib.AbstractContextManager["Journal"]):
    """The file is named by a digest of `identity`, so a tournament finds its own and no other.

    If the identity has no seed, the journal reuses that of an unfinished tournament with the same
    identity, or else draws a fresh one.
    """

    def __init__(
        self,
        folder: Path,
        identity: Mapping[str, Any],
        competitors: Sequence[Competitor],
        resume: bool,
        judge: Entrant | None = None,
    ) -> None:
        names = [
            [without_connection(str(each.name)), *map(_versioned_name, each.members)]
            for each in competitors
        ]
        identity, is_seed_given = {**identity, "agents": names}, identity["seed"] is not None
        self.seed = identity["seed"] = given_or_fresh(
            identity["seed"] if is_seed_given else _earlier_seed(folder, identity)
        )
        self.path = folder / f"tournament-{digest(json.dumps(identity).encode())}.jsonl"
        members = [member for competitor in competitors for member in competitor.members]
        self._digest_file = functools.cache(file_digest)  # A file of weights may be large.
        files = [[path for own in member.sources for path in own.files()] for member in members]
        self._header = {
            "format": FORMAT,
            **identity,
            "is_seed_given": is_seed_given,
            "contents": [fingerprint(member, self._digest_file) for member in members],
            "files": [{str(path): self._digest_file(path) for path in own} for own in files],
        }
        self._judge = judge and self._digest_of(judge)
        self.judged: dict[str, Array] = {}
        """This has the saved figures of this very judge, by the key of their part."""
        self._unsaved: list[Callable[[], str]] = []
        self._saved_at, self._is_broken = time.monotonic(), False
        self.resumed: dict[AnyBlock, BlockResult] = {}
        self._games: dict[tuple[AnyBlock, int], SavedGame] = {}
        self._lock = Lock()
        if self.path.exists() and self.path.stat().st_size:
            if not resume:
                raise InvalidInput(
                    f"this tournament was started before; add --resume, or delete {self.path}"
                )
            self._read(members)
        elif resume:
            warnings.warn(f"{folder} holds nothing of this tournament; starting it", stacklevel=1)

    def _digest_of(self, entrant: Entrant) -> str:
        files = [self._digest_file(path) for own in entrant.sources for path in own.files()]
        contents = (_versioned_name(entrant), fingerprint(entrant, self._digest_file), files)
        return digest(repr(contents).encode())

    def _read(self, members: Sequence[Entrant]) -> None:
        with reading("unfinished tournament", self.path):
            first, *lines = read_text(self.path).strip().split("\n")
            header = json.loads(first)
            check_format(header["format"], FORMAT)
            fingerprints = zip(members, header["contents"], self._header["contents"], strict=True)
            for member, saved, current in fingerprints:
                if saved != current:
                    raise InvalidInput(f"{member.name} has changed since; delete this file")
            for member, files in zip(members, header.get("files", ()), strict=False):
                for name, saved in files.items():
                    if self._digest_file(Path(name)) != saved:
                        raise InvalidInput(
                            f"{member.name} has changed since, in {name}; restore that, "
                            "or delete this file"
                        )
        lines = [line for line in lines if line.strip()]
        entries = [entry for line in lines if (entry := _checked_entry(line))]
        for entry in entries:
            if "judge" in entry:
                if entry["judge"] == self._judge:
                    self.judged[entry["part"]] = _array(entry["judged"], JUDGED)
                continue
            block = _block_from(entry.pop("block"))
            if "reply" in entry:
                self._games.setdefault((block, entry["row"]), SavedGame()).add(*entry["reply"])
            else:
                self.resumed[block] = _decode(entry)
        if damaged := len(lines) - len(entries):
            message = f"{self.path}: playing again the blocks of {damaged} damaged line(s)"
            warnings.warn(message, stacklevel=1)

    def add(self, block: AnyBlock, result: BlockResult) -> None:
        self._add(lambda: _encode(block, result))

    def add_judged(self, key: str, judged: Array) -> None:
        self._add(lambda: _line({"judge": self._judge, "part": key, "judged": _text(judged)}))

    def _add(self, line: Callable[[], str]) -> None:
        self._unsaved.append(line)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def game(self, block: AnyBlock, row: int) -> tuple[SavedGame, Callable[[list[Any]], None]]:
        """Return what is saved of a game with a language model, and a function to save a reply."""

        def save_reply(reply: list[Any]) -> None:
            self._append([_line({"block": block, "row": row, "reply": reply})])

        return self._games.pop((block, row), SavedGame()), save_reply

    def save(self) -> bool:
        """Append the new blocks, and return whether there is something to resume from."""
        self._append([line() for line in self._unsaved])
        self._unsaved, self._saved_at = [], time.monotonic()
        return self.path.is_file()

    def _append(self, lines: list[str]) -> None:
        with self._lock:
            if self._is_broken or not lines:
                return
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("a") as file:
                    # Each line starts with its newline, so it never joins one that was cut off.
                    header = "" if file.tell() else json.dumps(self._header)
                    file.write("\n".join([header, *lines]))
            except OSError as error:  # A full disk does not stop the play.
                self._is_broken = True
                warnings.warn(f"cannot save the progress to {self.path}: {error}", stacklevel=1)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Delete the file after a success, and save the progress after an error."""
        if error is None:
            with contextlib.suppress(OSError):  # It must not cost the result.
                self.path.unlink()
        elif self.save():
            advice = "saved; continue by adding --resume"
            if isinstance(error, KeyboardInterrupt):
                raise KeyboardInterrupt(advice) from None
            if isinstance(error, CannotPlay):
                error.args = (f"{error}; the progress is {advice}",)


def _earlier_seed(folder: Path, identity: Mapping[str, Any]) -> int | None:
    """Return the seed that an unfinished tournament with this identity drew for itself."""
    wanted = json.loads(json.dumps({key: identity[key] for key in identity if key != "seed"}))
    for path in sorted(folder.glob("tournament-*.jsonl")):
        with contextlib.suppress(OSError, ValueError, KeyError, AttributeError):  # It is not ours.
            with opened_text(path) as file:
                header = json.loads(next(filter(str.strip, file), ""))
            saved = {key: header[key] for key in header.keys() - _NOT_IDENTITY}
            if saved == wanted and not header.get("is_seed_given"):
                return header["seed"]
    return None


def _versioned_name(entrant: Entrant) -> str:
    name = without_connection(str(entrant.name))
    name += "" if entrant.version in (None, 1) else f" {entrant.version}"
    temperature = temperature_of(unwrapped(entrant.agent))
    return f"{name} at {temperature}" if temperature else name


def _checksum(entry: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(entry, sort_keys=True).encode())


def _text(array: Array) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _array(text: str, dtype: np.dtype[Any]) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype)


def _encode(block: AnyBlock, result: BlockResult) -> str:
    entry = vars(result) | {
        "block": block,
        "episodes": _text(result.episodes),
        "endings": result.endings.tolist(),
        "moves": result.moves.tolist(),
    }
    for name in ("actions", "usage", "transcripts", "dealers", "judged"):
        del entry[name]
    if result.actions is not None:
        entry["actions"] = _text(result.actions)
    if result.transcripts is not None:
        entry |= {
            "usage": result.usage,
            "transcripts": base64.b64encode(result.transcripts).decode(),
        }
    return _line(entry)


def _line(entry: dict[str, Any]) -> str:
    return json.dumps(entry | {"checksum": _checksum(entry)}, separators=(",", ":"))


def _checked_entry(line: str) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
        return entry if entry.pop("checksum") == _checksum(entry) else None
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _block_from(saved: list[Any]) -> AnyBlock:
    fields: list[Any] = [tuple(f) if isinstance(f, list) else f for f in saved]
    return Block(*fields) if len(fields) == len(Block._fields) else SeatedBlock(*fields)


def _decode(entry: dict[str, Any]) -> BlockResult:
    entry |= {
        "episodes": _array(entry["episodes"], EPISODE),
        "endings": np.array(entry["endings"]),
        "moves": np.array(entry["moves"]),
        "forfeits": [Forfeit(*forfeit) for forfeit in entry["forfeits"]],
    }
    if "actions" in entry:
        entry["actions"] = _array(entry["actions"], ACTION)
    if "transcripts" in entry:
        entry["transcripts"] = base64.b64decode(entry["transcripts"])
    return BlockResult(**entry)
