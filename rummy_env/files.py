"""All stored formats check their version, read text and write files through this module."""

import contextlib
import io
import json
import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TextIO

from rummy_env.errors import InvalidInput, shown

_WAITS = (0.05, 0.1, 0.2, 0.4)
"""Windows refuses to replace a file while a viewer or a virus scanner has it open."""


class WriteError(InvalidInput, OSError):
    """A file could not be written. It is as it was before."""


def check_format(found: object, newest: int) -> None:
    if type(found) is not int or not 1 <= found <= newest:
        raise InvalidInput(
            f"it has format {shown(found)}, and this release reads up to format {newest}; "
            "upgrade rummy-env"
        )


@contextlib.contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    """Open a file of UTF-8 or UTF-16 text. It is read as it comes, so it may be a pipe."""
    with path.open("rb") as file:
        try:
            yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
        except UnicodeError:
            raise InvalidInput(
                "it is not text in the encoding UTF-8 or UTF-16; save it as UTF-8"
            ) from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in an error, which for a full disk the system does not."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        failure = WriteError(f"cannot write {path}: {error.strerror or error}")
        failure.errno = error.errno
        raise failure from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` if the block succeeds, and is removed if it does
    not."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise WriteError(f"cannot write {path}: it is not a plain file")
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
        try:
            # What is private must not be readable even as a draft.
            draft.touch(stat.S_IRUSR | stat.S_IWUSR if target.exists() else 0o666)
            yield draft
            with draft.open("ab") as file:
                os.fsync(file.fileno())
            put_in_place(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def put_in_place(draft: Path, target: Path) -> None:
    """Replace the target with the draft, and keep the target's permissions."""
    if target.exists():
        shutil.copymode(target, draft)
    for seconds in _WAITS:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    draft.replace(target)


def append_whole(path: Path, content: IO[bytes]) -> None:
    """Add a binary file's content to the end of `path`; on any failure, cut it off again."""
    with writing(path):
        size = path.stat().st_size
        try:
            with path.open("ab") as file:
                shutil.copyfileobj(content, file)
        except BaseException:
            if path.stat().st_size > size:
                os.truncate(path, size)
            raise
