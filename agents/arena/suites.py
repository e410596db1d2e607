"""Fixed terms of play, so that two papers' figures compare. A published suite never changes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agents.players.versions import first_versions
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of


class Terms(NamedTuple):
    preset: str
    players: int
    hands: int | None = None
    matches: int | None = None
    opponents: tuple[str, ...] = ("greedy", "expert")
    seed: int = 1_000_001
    """Not one that people try their agents on."""


_V1 = {
    "gin": Terms("standard", 2, matches=2000, opponents=("greedy", "patient", "expert")),
    "rummy": Terms("classic", 2, hands=10_000),
    "rummy500": Terms("standard", 2, hands=10_000),
    "three_thirteen": Terms("standard", 2, hands=10_000),
    "indian": Terms("standard", 2, hands=10_000),
    "kalooki51": Terms("standard", 2, hands=10_000),
    "kalooki": Terms("jamaican", 4, hands=4000),
    "canasta": Terms("classic", 4, hands=4000),
}

_V2_TABLES = {
    "gin": {"standard": (2,)},
    "rummy": {"classic": (2, 3, 4, 5, 6), "online": (2, 3, 4)},
    "rummy500": {"standard": (2, 3, 4, 5, 6, 7, 8)},
    "three_thirteen": {"standard": (2, 3, 4, 5, 6)},
    "indian": {"standard": (2, 3, 4, 5, 6)},
    "kalooki51": {"standard": (2, 3, 4)},
    "kalooki": {"jamaican": (3, 4, 5, 6), "european": (2, 3, 4, 5)},
    "canasta": {"classic": (2, 4)},
}
_V2_SEED = 2_000_001
_V2_SECOND_VERSIONS = {"three_thirteen": ("ppo", "expert", "search")}


def _v2_terms(game: str) -> Iterator[Terms]:
    """The first `ppo` plays only at the table size that it trained at."""
    first = _V1[game]
    for preset, sizes in _V2_TABLES[game].items():
        for players in sizes:
            opponents = (*first.opponents, *["ppo:version=1"] * (players == first.players), "ppo")
            hands = None if first.matches else 10_000 if players == 2 else 4000
            yield Terms(preset, players, hands, first.matches, opponents, _V2_SEED)


SUITES = {
    "v1": {game: [terms] for game, terms in _V1.items()},
    "v2": {game: list(_v2_terms(game)) for game in _V2_TABLES},
}


def agent_versions(suite: str, game: str) -> dict[str, int]:
    """What bare names mean in a suite: the agents as they were when it was published."""
    later = _V2_SECOND_VERSIONS.get(game, ("ppo",)) if suite == "v2" else ()
    return first_versions(game) | dict.fromkeys(later, 2)


def terms_of(suite: str, game: str, given: Mapping[str, Any]) -> Terms:
    """Of the user's other arguments, a suite of several tables takes `preset` and `players`."""
    tables = SUITES[suite][one_of("game", game, SUITES[suite])]
    given = {name: value for name, value in given.items() if value is not None}
    choices = ("preset", "players") if suite != "v1" else ()
    if fixed := [name for name in given if name not in choices]:
        raise InvalidInput(f"the suite {suite} fixes its own terms; leave out {fixed[0]}")
    setup = Setup(game, **given)
    for terms in tables:
        if (terms.preset, terms.players) == (setup.preset, setup.players):
            return terms
    presets = ", ".join(dict.fromkeys(terms.preset for terms in tables))
    raise InvalidInput(f"the suite {suite} has no {setup.preset} {setup.game}; it has {presets}")
