"""The settings that stand for a user's code, as a config keeps them."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import tomli_w

from agents.players.labels import label_of, short
from agents.players.versions import is_versioned, policy_in
from rummy_env import InvalidInput
from rummy_env.errors import shown

CODE = ("policy", "optimizer", "loss", "critic", "shaping", "clone")
"""Settings that may be given as objects. A config keeps their labels."""
KWARG = "policy_kwargs."
"""Begins the name of one of those as a setting of its own."""
_PLAIN_PATH = re.compile(r"(?!\s*sb3:)([a-z]:[\\/])?[^:]*(:\s*temperature\s*=[^:]*)?", re.I)


def is_own(label: str | None) -> bool:
    """Whether it names a user's code."""
    return label is not None and ":" in label


def may_run_code(agent: str, game: str) -> bool:
    """Whether loading the agent of that name may import a module, or open a pickle. It is true of
    every name but those of our own agents, and paths."""
    while (policy := policy_in(agent)[0]) is not None:
        agent = policy
    return not is_versioned(agent, game) and not _PLAIN_PATH.fullmatch(agent)


def labelled(name: str, value: Any) -> Any:
    """What a config keeps of one of the settings in CODE."""
    if name == "clone" and isinstance(value, os.PathLike):
        return os.fspath(value)
    if name == "clone" and (hasattr(value, "choose") or hasattr(value, "act")):
        return str(getattr(value, "name", None) or label_of(value))
    if not callable(value):
        return value
    label = label_of(value)
    is_known = label == "agents:Soap" or label.startswith("torch.optim.")
    return short(label).lower() if is_known and isinstance(value, type) else label


def is_same_code(name: str, label: str | None, named: Any) -> bool:
    other = labelled(name, named)
    if label is None or not isinstance(other, str):
        return label is other
    if name == "clone":
        return label == other
    return is_own(label) == is_own(other) and short(label) == short(other)


_Plain = bool | int | float | str


def checked_kwargs(given: Mapping[str, Any]) -> dict[str, Any]:
    """As a config and a checkpoint will give them back."""
    kwargs = {}
    for name, value in given.items():
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            text = json.dumps(msgspec.convert(plain, _Plain | list[_Plain]), allow_nan=False)
            kwargs[name] = json.loads(text)
            tomli_w.dumps({name: kwargs[name]}).encode()
        except (ValueError, OverflowError):
            raise InvalidInput(
                f"{KWARG}{name} must be a number, text, true, false or a list of those, so that a "
                f"checkpoint can keep it, not {shown(value)}"
            ) from None
    return kwargs
