"""Noticing that a run's code or its opponents have changed since it was saved."""

import contextlib
import inspect
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from agents.arena import Entrant
from agents.arena.run.fingerprints import digest, file_digest, fingerprint
from agents.players.importing import Source, files_read, found
from agents.players.network.checkpoint import Checkpoint
from agents.training.config.code_settings import CODE, is_own
from agents.training.config.settings import Config
from rummy_env import InvalidInput

_ROOT = Path(__file__).parents[3]
_LIBRARIES = (Path(sys.prefix), _ROOT / "agents", _ROOT / "rummy_env")

Digests = dict[str, str | None]
"""By what each is a digest of, in words for a message."""


def digests_of(
    config: Config, settings: Mapping[str, Any], opponents: Iterable[Entrant]
) -> Digests:
    """Digest the user's code, and the opponents. `settings` has the code as the user gave it."""
    digests: Digests = {}
    for name in CODE:
        if name != "clone" and is_own(getattr(config, name)):
            code = settings[name]
            digests |= _code_digests(f"the {name}", found(name, code))
            digests |= _file_digests(Source.parse(code) if isinstance(code, str) else None)
    for entrant in opponents:
        digests[f"the opponent {entrant.name}"] = fingerprint(entrant)
        digests |= _file_digests(entrant.source)
    return digests


def digests_in(saved: Checkpoint) -> Digests:
    return msgspec.convert(saved.progress.get("digests", {}), Digests)


def check_unchanged(folder: Path, saved: Digests, current: Digests) -> None:
    for what, then in saved.items():
        if current.get(what, then) != then:
            raise InvalidInput(
                f"{what} has changed since {folder} was trained; restore it, choose another "
                "--out, or go on regardless with --allow-changes (allow_changes=True)"
            )


def _code_digests(what: str, code: Any) -> Digests:
    """The running script is not digested whole, since it also holds the budget, which may change.
    For the same reason a lambda is left out: its source is the call that it stands in."""
    code, digests = getattr(code, "func", code), Digests()
    code = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    with contextlib.suppress(OSError, TypeError):  # It was typed at a prompt, or compiled.
        if _is_users(path := Path(inspect.getfile(code))):
            if code.__name__ != "<lambda>":
                digests[what] = digest(inspect.getsource(code).encode())
            if code.__module__ != "__main__":
                digests[f"the file of {what}"] = file_digest(path)
    return digests


def _file_digests(source: Source | None) -> Digests:
    """Files are named from the folder of the code, which may move."""
    if source is None:
        return {}
    digests = {}
    for path in filter(_is_users, sorted(files_read(source))):
        name = path.relative_to(source.folder) if path.is_relative_to(source.folder) else path
        digests[f"the file {name.as_posix()} that {source.attributes} uses"] = file_digest(path)
    return digests


def _is_users(path: Path) -> bool:
    return not any(map(path.is_relative_to, _LIBRARIES))
