"""A run saves digests of its code and its opponents, to notice a change when it resumes."""

import contextlib
import inspect
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agents.arena import Entrant
from agents.arena.run.fingerprints import fingerprint
from agents.players.importing import Source, file_digest, resolve, source_digest
from agents.training.config.code_settings import CODE, is_own
from agents.training.config.settings import Config
from rummy_env import InvalidInput

_ROOT = Path(__file__).parents[3]
_LIBRARIES = (Path(sys.prefix), _ROOT / "agents", _ROOT / "rummy_env")

Digests = dict[str, str | None]
"""A key says what was digested, in words for a message. Checkpoints store these keys."""


def digests_of(
    config: Config, settings: Mapping[str, Any], opponents: Iterable[Entrant]
) -> Digests:
    """Digest the user's code and the opponents. `settings` has the code as the user gave it."""
    digests: Digests = {}
    for name in CODE:
        if name != "clone" and is_own(getattr(config, name)):
            code = settings[name]
            digests |= _code_digests(f"the {name}", resolve(name, code))
            digests |= _file_digests(Source.of(name, code)) if isinstance(code, str) else {}
    for entrant in opponents:
        if digest := fingerprint(entrant):
            digests[f"the opponent {entrant.name}"] = digest
        for source in entrant.sources:
            digests |= _file_digests(source)
    return digests


def check_unchanged(folder: Path, saved: Digests, current: Digests) -> None:
    for what, digest in saved.items():
        if current.get(what, digest) != digest:
            raise InvalidInput(
                f"{what} has changed since {folder} was trained; restore it, choose another "
                "--out, or go on regardless with --allow-changes (allow_changes=True)"
            )


def _code_digests(what: str, code: Any) -> Digests:
    """Leave out the rest of the running script, since it also holds the budget, which may change.

    A lambda is left out for the same reason: its source is the whole call that contains it.
    """
    code, digests = getattr(code, "func", code), Digests()
    code = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    with contextlib.suppress(OSError, TypeError):  # Compiled code has no file.
        if _is_users_file(path := Path(inspect.getfile(code))):
            if code.__name__ != "<lambda>" and (digest := source_digest(code)):
                digests[what] = digest
            if code.__module__ != "__main__":
                digests[f"the file of {what}"] = file_digest(path)
    return digests


def _file_digests(source: Source) -> Digests:
    """Name the files relative to the folder of the code, which may move."""
    digests = {}
    for path, digest in source.file_digests().items():
        name = path.relative_to(source.folder) if path.is_relative_to(source.folder) else path
        if _is_users_file(path):
            digests[f"the file {name.as_posix()} that {source.attributes} uses"] = digest
    return digests


def _is_users_file(path: Path) -> bool:
    return not any(map(path.is_relative_to, _LIBRARIES))
