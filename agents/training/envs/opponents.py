"""A run's outside opponents are loaded by name, or were given as objects."""

from collections.abc import Mapping
from typing import Any

from agents.players.entrants import Entrant, enter, repeatable
from agents.training.config.opponents import is_label
from agents.training.config.settings import Config
from rummy_env import InvalidInput


def enter_opponents(config: Config, objects: Mapping[str, Any], other_rules: bool) -> list[Entrant]:
    """Load all opponents except the learner and its snapshots. `objects` go by their labels."""
    names = config.outside_opponents
    if missing := [name for name in names if is_label(name) and name not in objects]:
        setting = "as a key of mix" if config.mix else "as opponent"
        raise InvalidInput(
            f"the opponent {missing[0]} stands for a Python object, which no file holds; call "
            f"agents.train, and give the object again {setting}"
        )
    entries = [(name, objects.get(name, name)) for name in names]
    entrants = enter(config.setup, entries, other_rules=other_rules, versions=config.agent_versions)
    return [repeatable(each) if each.name in objects else each for each in entrants]
