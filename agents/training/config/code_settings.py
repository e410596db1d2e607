"""Some settings stand for a user's code. A config stores only their labels."""

import json
import os
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import tomli_w

from agents.players.importing import label_of
from agents.players.names import short_label
from rummy_env import InvalidInput
from rummy_env.errors import shown

CODE = ("policy", "optimizer", "loss", "critic", "shaping", "clone")
"""These settings may be given as objects."""
KWARG = "policy_kwargs."
"""With this prefix, one of the `policy_kwargs` can be given as a setting of its own."""


def is_own(label: str | None) -> bool:
    """Return whether the label names a user's code."""
    return label is not None and ":" in label


def stored_label(name: str, value: Any) -> Any:
    """Return what a config stores for one of the settings in `CODE`."""
    if name == "clone" and isinstance(value, os.PathLike):
        return os.fspath(value)
    if name == "clone" and (hasattr(value, "choose") or hasattr(value, "act")):
        return str(getattr(value, "name", None) or label_of(value))
    if not callable(value):
        return value
    label = label_of(value)
    is_known = label == "agents:Soap" or label.startswith("torch.optim.")
    return short_label(label).lower() if is_known and isinstance(value, type) else label


def is_same_code(name: str, label: str | None, value: Any) -> bool:
    other = stored_label(name, value)
    if label is None or not isinstance(other, str):
        return label is other
    if name == "clone":
        return label == other
    return is_own(label) == is_own(other) and short_label(label) == short_label(other)


_Plain = bool | int | float | str


def checked_kwargs(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments as they will be read back from a config or a checkpoint."""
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
