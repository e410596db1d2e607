"""The registry lists the games. A game's code is imported when it is first asked for."""

import functools
import importlib
import importlib.metadata
import re
import warnings
from typing import Any, NamedTuple

from rummy_env.engine.spec import GameSpec
from rummy_env.errors import InvalidInput, of_kind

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
"""These are the names of this package's games, as `Setup` and every interface take them."""

DEFAULT_GAME = "gin"

_GROUP = "rummy_env.games"
_NAME_AND_VERSION = re.compile(r"([a-z][a-z0-9_]*)(?:-v([0-9]+))?")


class Entry(NamedTuple):
    package: str
    """Its module `spec` has the game's `SPEC`."""
    version: int = 0
    """It rises when an observation, an action number, a reward or a seeded deal changes."""


def _installed_games() -> dict[str, Entry]:
    """Return the games that other packages declare as entry points, without importing them.

    A wrong declaration only warns, since it must not stop the programs that play other games.
    """
    claims: dict[str, set[Entry]] = {}
    for point in importlib.metadata.entry_points(group=_GROUP):
        if (found := _NAME_AND_VERSION.fullmatch(point.name)) and found[1] not in GAMES:
            claims.setdefault(found[1], set()).add(Entry(point.value, int(found[2] or 0)))
        else:
            warnings.warn(
                f"the game {point.name!r} of {point.value} is left out; it needs a name of its "
                "own, in lower-case letters, digits and underscores",
                stacklevel=1,
            )
    games = {}
    for name, (entry, *others) in sorted(claims.items()):
        if others:
            packages = " and ".join(sorted(each.package for each in (entry, *others)))
            warnings.warn(f"the game {name!r} is left out; {packages} both claim it", stacklevel=1)
        else:
            games[name] = entry
    return games


REGISTRY = {name: Entry(f"rummy_env.games.{name}") for name in GAMES} | _installed_games()
"""This has every game that can be played. A game that is not installed may add itself."""


def game_module(game: str, module: str, needs: str) -> Any:
    """Import a module of a game's package, which must define the name `needs`."""
    path = f"{REGISTRY[game].package}.{module}"
    try:
        found = importlib.import_module(path)
        getattr(found, needs)
    except Exception as error:  # Another package's code may raise anything.
        raise InvalidInput(
            f"the game {game} cannot be loaded from {path}: {type(error).__name__}: {error}"
        ) from error
    return found


@functools.cache
def spec_named(game: str) -> GameSpec:
    spec = game_module(game, "spec", needs="SPEC").SPEC
    return of_kind(f"the SPEC of the game {game}", spec, GameSpec, "a GameSpec")
