"""An unfinished tournament's blocks on disk, one a line, so that it can go on."""

import base64
import contextlib
import json
import time
import warnings
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from agents.arena.entrants import Entrant, Team, unwrapped
from agents.arena.run.fingerprints import digest, file_digest, files_behind, fingerprint
from agents.arena.run.play import EPISODE, Forfeit, Outcome
from agents.arena.run.schedule import AnyBlock, Block, SeatedBlock
from agents.arena.run.seeds import given_or_fresh
from agents.files import check_format, read_text, reading
from agents.players.loading import temperature_of
from rummy_env import InvalidInput
from rummy_env.files import opened_text

FORMAT = 1
_NOT_TERMS = {"format", "seed", "is_seed_given", "contents", "files"}
SAVE_SECONDS = 2.0
"""A tournament that ends sooner than this writes nothing."""


class Journal:
    def __init__(
        self, folder: Path, terms: Mapping[str, Any], teams: Sequence[Team], resume: bool
    ) -> None:
        """The `terms` name the file, so that a tournament finds its own and no other. Without a
        seed among them, it takes that of the same tournament if one was begun, or a fresh one."""
        names = [[str(team.name), *map(_versioned_name, team.members)] for team in teams]
        terms, is_seed_given = {**terms, "agents": names}, terms["seed"] is not None
        self.seed = terms["seed"] = given_or_fresh(
            terms["seed"] if is_seed_given else _drawn_seed(folder, terms)
        )
        self.path = folder / f"tournament-{digest(json.dumps(terms).encode())}.jsonl"
        members = [member for team in teams for member in team.members]
        self._head = {
            "format": FORMAT,
            **terms,
            "is_seed_given": is_seed_given,
            "contents": list(map(fingerprint, members)),
            "files": list(map(files_behind, members)),
        }
        self._unsaved: list[tuple[AnyBlock, Outcome]] = []
        self._saved_at, self._is_broken = time.monotonic(), False
        self.earlier: dict[AnyBlock, Outcome] = {}
        if self.path.exists() and self.path.stat().st_size:
            if not resume:
                raise InvalidInput(
                    f"this tournament was begun before; add --resume, or delete {self.path}"
                )
            self._read(members)
        elif resume:
            warnings.warn(f"{folder} holds nothing of this tournament; starting it", stacklevel=1)

    def _read(self, members: Sequence[Entrant]) -> None:
        with reading("unfinished tournament", self.path):
            first, *lines = read_text(self.path).strip().split("\n")
            head = json.loads(first)
            check_format(head["format"], FORMAT)
            for member, then, now in zip(
                members, head["contents"], self._head["contents"], strict=True
            ):
                if then != now:
                    raise InvalidInput(f"{member.name} has changed since; delete this file")
            for member, files in zip(members, head.get("files", ()), strict=False):
                for name, then in files.items():
                    if file_digest(Path(name)) != then:
                        raise InvalidInput(
                            f"{member.name} has changed since, in {name}; restore that, "
                            "or delete this file"
                        )
        lines = [line for line in lines if line.strip()]
        entries = [entry for line in lines if (entry := _parsed(line))]
        self.earlier = dict(entries)
        if damaged := len(lines) - len(entries):
            message = f"{self.path}: playing again the blocks of {damaged} damaged line(s)"
            warnings.warn(message, stacklevel=1)

    def add(self, block: AnyBlock, outcome: Outcome) -> None:
        self._unsaved.append((block, outcome))
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> bool:
        """Whether there is something to resume from. A full disk does not stop the play."""
        if self._unsaved and not self._is_broken:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("a") as file:
                    # A line's end comes with the next, which so never joins one that was cut off.
                    head = "" if file.tell() else json.dumps(self._head)
                    file.write("\n".join([head, *(_line(*entry) for entry in self._unsaved)]))
            except OSError as error:
                self._is_broken = True
                warnings.warn(f"cannot save the progress to {self.path}: {error}", stacklevel=1)
        self._unsaved, self._saved_at = [], time.monotonic()
        return self.path.is_file()

    def discard(self) -> None:
        with contextlib.suppress(OSError):  # It must not cost the result.
            self.path.unlink()


def _drawn_seed(folder: Path, terms: Mapping[str, Any]) -> int | None:
    """The seed of an unfinished tournament on these terms that was begun without one."""
    wanted = json.loads(json.dumps({name: terms[name] for name in terms if name != "seed"}))
    for path in sorted(folder.glob("tournament-*.jsonl")):
        with contextlib.suppress(OSError, ValueError, KeyError, AttributeError):  # Another's file.
            with opened_text(path) as file:
                head = json.loads(next(filter(str.strip, file), ""))
            theirs = {name: head[name] for name in head.keys() - _NOT_TERMS}
            if theirs == wanted and not head.get("is_seed_given"):
                return head["seed"]
    return None


def _versioned_name(entrant: Entrant) -> str:
    name = str(entrant.name) + ("" if entrant.version in (None, 1) else f" {entrant.version}")
    temperature = temperature_of(unwrapped(entrant.agent))
    return f"{name} at {temperature}" if temperature else name


def _checksum(entry: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(entry, sort_keys=True).encode())


def _line(block: AnyBlock, outcome: Outcome) -> str:
    entry = vars(outcome) | {
        "block": block,
        "episodes": base64.b64encode(outcome.episodes.tobytes()).decode(),
        "endings": outcome.endings.tolist(),
        "moves": outcome.moves.tolist(),
    }
    return json.dumps(entry | {"checksum": _checksum(entry)}, separators=(",", ":"))


def _parsed(line: str) -> tuple[AnyBlock, Outcome] | None:
    try:
        entry = json.loads(line)
        if entry.pop("checksum") != _checksum(entry):
            return None
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    fields: list[Any] = [tuple(f) if isinstance(f, list) else f for f in entry.pop("block")]
    block = Block(*fields) if len(fields) == len(Block._fields) else SeatedBlock(*fields)
    entry |= {
        "episodes": np.frombuffer(base64.b64decode(entry["episodes"]), EPISODE),
        "endings": np.array(entry["endings"]),
        "moves": np.array(entry["moves"]),
        "forfeits": [Forfeit(*forfeit) for forfeit in entry["forfeits"]],
    }
    return block, Outcome(**entry)
