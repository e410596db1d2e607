"""This module is about to go: import from `names`."""

from typing import Any

from agents.players.names import (
    PRETRAINED,
    SEARCH,
    WEIGHTS,
    first_versions,
    first_word,
    newest_versions,
    parse,
    pinned,
    weights_folder,
)
from rummy_env.lowlevel import ANY_TABLE

__all__ = [
    "PRETRAINED",
    "SEARCH",
    "WEIGHTS",
    "first_versions",
    "newest_versions",
    "pinned",
    "weights_folder",
]


def split_name(name: Any) -> tuple[str, Any]:
    return first_word(name), parse(str(name), "gin").options


def policy_in(name: Any) -> tuple[str | None, Any]:
    spec = parse(str(name), "gin")
    return spec.options["policy"] if spec.policy else None, name


def is_versioned(name: Any, game: str) -> bool:
    return isinstance(name, str) and parse(name, game).builtin is not None


def version_named(name: str, game: str) -> int:
    return parse(name, game).version or 1


def stored_init(name: str, observation: str) -> str:
    spec = parse(name, "gin")
    is_bare = spec.builtin == PRETRAINED and spec.options.keys() <= {"temperature"}
    return f"{PRETRAINED}:version=1" if is_bare and observation != ANY_TABLE else name
