"""These functions check the names in the settings that are tables of names and values."""

from collections.abc import Mapping
from typing import Any

from rummy_env import InvalidInput
from rummy_env.errors import of_kind

OPTIONS = ("preset", "episode", "reward", "observation")


def checked_mapping(name: str, value: Any) -> dict[str, Any]:
    table = of_kind(name, value, Mapping, "a table of names and values")  # type: ignore[type-abstract]
    return {of_kind(f"a name in {name}", key, str, "text"): item for key, item in table.items()}


def normalize_keys(name: str, value: Any) -> dict[str, Any]:
    table = checked_mapping(name, value)
    normalized = {key.strip().lower().replace("-", "_"): item for key, item in table.items()}
    if len(normalized) < len(table):
        raise InvalidInput("a name is given twice, in different spellings")
    return normalized


def checked_rules(rules: Any) -> dict[str, Any]:
    """Refuse a rule whose name would clash with another keyword argument of `Setup`."""
    checked = checked_mapping("rules", rules)
    for name in checked:
        if name in ("self", "game", *OPTIONS):
            raise InvalidInput(f"{name} is not a rule; give it as a setting of its own")
    return checked
