"""Reading and writing the files that users keep."""

import contextlib
import importlib.metadata
import json
import os
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import rummy_env
from rummy_env import InvalidInput
from rummy_env._files import check_format as check_format
from rummy_env._files import replacing

_PACKAGES = (
    "numpy",
    "numba",
    "gymnasium",
    "pettingzoo",
    "torch",
    "stable_baselines3",
    "sb3_contrib",
)


def versions(*more_packages: str) -> dict[str, str]:
    """The installed versions that a result depends on."""
    found = {"rummy_env": rummy_env.__version__, "python": platform.python_version()}
    for package in (*_PACKAGES, *more_packages):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def write_atomically(path: Path, content: bytes | str) -> None:
    """Whenever the process dies, `path` holds either the old content or the new."""
    content = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        path.write_bytes(content)
        return
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def check_writable(path: Path) -> None:
    """Fail before the work, not after it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InvalidInput(f"cannot write the file {path}")


def read_text(path: Path) -> str:
    """Text as editors save it: UTF-8 with or without a mark, UTF-16, or Windows' old encoding."""
    content = path.read_bytes()
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = content.decode("utf-16")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextlib.contextmanager
def reading(what: str, path: Path) -> Iterator[None]:
    """Turn whatever a missing or damaged file raises into one line that names it."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    except OSError as error:
        raise InvalidInput(f"cannot read the {what} {path}: {error.strerror or error}") from None
    except KeyError as error:
        raise InvalidInput(f"{path} is not a valid {what}: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a valid {what}: {error}") from None
