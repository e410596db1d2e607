"""What all stored formats share: a version, and a file that is written whole or not at all."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

from rummy_env._errors import InvalidInput


def check_format(found: object, newest: int) -> None:
    if type(found) is not int or not 1 <= found <= newest:
        raise InvalidInput(
            f"it has format {found!r}, and this release reads up to format {newest}; "
            "upgrade rummy-env"
        )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that becomes `path` if the block succeeds, and is removed if it does not."""
    if path.exists() and not path.is_file():
        raise InvalidInput(f"cannot write {path}: it is not a plain file")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
