"""The registry of games. Each game's folder is private: reach it through `rummy_env`."""

import functools
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rummy_env.core.spec import GameSpec

__all__ = ["GAMES"]

_VERSIONS = {
    "rummy": 0,
    "gin": 0,
    "rummy500": 0,
    "kalooki": 0,
    "kalooki51": 0,
    "three_thirteen": 0,
    "canasta": 0,
    "indian": 0,
}
"""A game's version rises when an observation, an action number or a reward changes."""

GAMES = tuple(_VERSIONS)


@functools.cache
def _spec(game: str) -> "GameSpec":
    return importlib.import_module(f"rummy_env.games.{game}").SPEC
