"""This module applies the user's settings to those of a config file, which may be anyone's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.players.names import Kind, parse
from agents.training.config.settings import overlay, read_settings
from rummy_env import InvalidInput
from rummy_env.lowlevel import DEFAULT_GAME


def overlay_on_file(path: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the merged settings. Only the user can name a program or a server."""
    settings = overlay(read_settings(path), given)
    for setting in {"opponent", "clone", "mix"} & settings.keys() - given.keys():
        value = settings[setting]
        for name in value if isinstance(value, Mapping) else [value]:
            kind = parse(name, DEFAULT_GAME).kind if isinstance(name, str) else None
            if kind is Kind.LLM:
                raise InvalidInput(
                    f"{path} names a language model, and a file never chooses where your key is "
                    f"sent; give it with --{setting}, or in Python as the argument {setting}"
                )
            if kind is Kind.PROGRAM:
                raise InvalidInput(
                    f"{path} names the program {name!r:.200}, and a file never starts one; if you "
                    f"trust it, give it with --{setting}, or in Python as the argument {setting}"
                )
    return settings
