"""This module reads and writes the files that users keep."""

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
"""This limits an agent's name, or a path, in a config or a checkpoint."""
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
    """Return the installed versions of the packages that a result depends on."""
    found = {"rummy_env": rummy_env.__version__, "python": platform.python_version()}
    for package in (*_PACKAGES, *more_packages):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def as_bytes(content: bytes | str) -> bytes:
    """Encode text as UTF-8. A lone surrogate in a name is written as an escape sequence."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


@contextlib.contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write to. If the process dies, `path` holds the old content or the new."""
    with writing(path):
        is_device = path.exists() and not path.is_file()  # /dev/stdout must not be replaced.
        with contextlib.nullcontext(path) if is_device else replacing(path) as draft:
            yield draft


def write_atomically(path: Path, content: bytes | str) -> None:
    with output_file(path) as draft:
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
    """Parse TOML. A long dotted key is refused, since tomllib takes quadratic time and memory."""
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
    """Read a JSON object that has a `format`. Read 3.0 as 3, since some tools rewrite numbers."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() else value

    content = json.loads(read_text(path), parse_float=number)
    check_format(msgspec.convert(content, _Versioned)["format"], newest_format)
    return msgspec.convert(content, model)


@contextlib.contextmanager
def reading(what: str, path: Path) -> Iterator[None]:
    """Turn any error from a missing or damaged file into one line that names the file."""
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
