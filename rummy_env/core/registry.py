"""The list of games. A game's code is imported when it is first asked for."""

import functools
import importlib
from typing import NamedTuple

from rummy_env.core.spec import GameSpec

GAMES = (
    "rummy",
    "gin",
    "rummy500",
    "kalooki",
    "kalooki51",
    "three_thirteen",
    "canasta",
    "indian",
)
"""The names of the games, as `Setup` and every interface take them."""

DEFAULT_GAME = "gin"


class Entry(NamedTuple):
    package: str
    """Its module `spec` has the game's `SPEC`."""
    version: int = 0
    """It rises when an observation, an action number, a reward or a seeded deal changes."""


REGISTRY = {name: Entry(f"rummy_env.games.{name}") for name in GAMES}
"""A game outside this package may add itself."""


@functools.cache
def spec_named(game: str) -> GameSpec:
    return importlib.import_module(f"{REGISTRY[game].package}.spec").SPEC
