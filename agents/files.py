"""Reading and writing the files that users keep."""

import contextlib
import importlib.metadata
import json
import platform
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import msgspec

import rummy_env
from rummy_env import InvalidInput
from rummy_env.files import check_format as check_format
from rummy_env.files import opened_text, replacing, writing

Model = TypeVar("Model")

_MAX_CHARACTERS = 10**9
MAX_CONFIG_CHARACTERS = 250_000
"""A run's config has about 2,000. This leaves room for a mix of a thousand opponents."""
MAX_NAME_CHARACTERS = 4096
"""Of an agent's name or a path in a config or a checkpoint."""
_MAX_KEY_PARTS = 16
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MAX_KEY_PARTS}}}", re.MULTILINE)
_PACKAGES = (
    "numpy",
    "numba",
    "gymnasium",
    "pettingzoo",
    "torch",
    "stable_baselines3",
    "sb3_contrib",
)


class _Versioned(TypedDict):
    format: int


def versions(*more_packages: str) -> dict[str, str]:
    """The installed versions that a result depends on."""
    found = {"rummy_env": rummy_env.__version__, "python": platform.python_version()}
    for package in (*_PACKAGES, *more_packages):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def as_bytes(content: bytes | str) -> bytes:
    """A name may hold half a character, which UTF-8 cannot carry."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_atomically(path: Path, content: bytes | str) -> None:
    """Whenever the process dies, `path` holds either the old content or the new."""
    with writing(path):
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(as_bytes(content))
            return
    with replacing(path) as draft:
        draft.write_bytes(as_bytes(content))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2, default=str) + "\n")


def read_text(path: Path, max_characters: int = _MAX_CHARACTERS) -> str:
    with opened_text(path) as file:
        text = file.read(max_characters + 1)
    _check_length(text, max_characters)
    return text


def _check_length(text: str, max_characters: int) -> None:
    if len(text) > max_characters:
        raise InvalidInput(f"it has more than {max_characters:,} characters")


def parse_toml(text: str) -> dict[str, Any]:
    """The time and memory of tomllib grow with the square of the parts of a dotted key."""
    _check_length(text, MAX_CONFIG_CHARACTERS)
    if _DEEP_KEY.search(text):
        raise InvalidInput(f"it has a dotted key of more than {_MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InvalidInput("its lists or tables are nested too deeply") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, MAX_CONFIG_CHARACTERS))


def read_json(path: Path, model: type[Model], newest_format: int) -> Model:
    """A JSON object with a `format`. Tools that rewrite JSON may turn 3 into 3.0, so both are 3."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() else value

    content = json.loads(read_text(path), parse_float=number)
    check_format(msgspec.convert(content, _Versioned)["format"], newest_format)
    return msgspec.convert(content, model)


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
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InvalidInput(f"{path} is not a valid {what}: {error}") from None
