"""An opponent may be given as an object. A config stores only its label, such as "<Bot>"."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from agents.players.adapters.own import name_of
from rummy_env.errors import printable

OPPONENTS = ("opponent", "mix")
"""These settings hold the opponents."""
_MAX_LABEL_LENGTH = 80


def is_label(name: str) -> bool:
    """Return whether this stands for an object, and so can never be loaded."""
    return name.startswith("<") and name.endswith(">")


def _first_seat(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value  # OpenSpiel's go by seat.


def _is_object(value: Any) -> bool:
    player = _first_seat(value)
    has_method = any(hasattr(player, method) for method in ("choose", "act", "step"))
    return (has_method or callable(player)) and not isinstance(player, np.ndarray | np.generic)


def _stored_names(agents: Iterable[Any]) -> list[Any]:
    """Return a label for each object, numbered if need be, and any other value as it is."""
    stored: list[Any] = []
    for agent in agents:
        if _is_object(agent):
            name = printable(str(name_of(_first_seat(agent)))).strip("<>")[:_MAX_LABEL_LENGTH]
            labels = (f"<{name}>" if n == 1 else f"<{name} ({n})>" for n in itertools.count(1))
            stored.append(next(label for label in labels if label not in stored))
        else:
            stored.append(os.fspath(agent) if isinstance(agent, os.PathLike) else agent)
    return stored


def with_labels(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings with a label in place of each opponent that is an object."""
    labelled = dict(settings)
    if "opponent" in settings:
        (labelled["opponent"],) = _stored_names([settings["opponent"]])
    if isinstance(mix := settings.get("mix"), Mapping):
        labelled["mix"] = dict(zip(_stored_names(mix), mix.values(), strict=True))
    return labelled


def objects_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the opponents that are objects, by their labels."""
    agents = [*(settings.get("mix") or ()), settings.get("opponent")]
    pairs = zip(_stored_names(agents), agents, strict=True)
    return {label: agent for label, agent in pairs if _is_object(agent)}
