"""Fixed terms of play, so that two papers' figures compare. A published suite never changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agents.players.names import first_versions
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

_V2_PRESETS = {"rummy": ("classic", "online"), "kalooki": ("jamaican", "european")}
_V2_SECOND_EXPERTS = ("rummy", "three_thirteen")
_V2_SEED = 2_000_001


def _v2_terms(game: str, preset: str, players: int) -> Terms:
    """The first `ppo` plays only at the table size that it trained at."""
    first = _V1[game]
    opponents = (*first.opponents, *["ppo:version=1"] * (players == first.players), "ppo")
    hands = None if first.matches else 10_000 if players == 2 else 4000
    return Terms(preset, players, hands, first.matches, opponents, _V2_SEED)


SUITES = {
    "v1": _V1,
    "v2": {game: _v2_terms(game, terms.preset, terms.players) for game, terms in _V1.items()},
}
"""Each game's terms at its usual table."""


def agent_versions(suite: str, game: str) -> dict[str, int]:
    """What bare names mean in a suite: the agents as they were when it was published."""
    second = ["ppo", *["expert", "search"] * (game in _V2_SECOND_EXPERTS)] * (suite == "v2")
    return first_versions(game) | dict.fromkeys(second, 2)


def terms_of(suite: str, game: str, given: Mapping[str, Any]) -> Terms:
    """Of the user's other arguments, `v2` takes `preset` and `players`, and `v1` none."""
    game = one_of("game", game, SUITES[suite])
    usual, choices = SUITES[suite][game], ("preset", "players") if suite == "v2" else ()
    given = {name: value for name, value in given.items() if value is not None}
    if fixed := [name for name in given if name not in choices]:
        raise InvalidInput(f"the suite {suite} fixes its own terms; leave out {fixed[0]}")
    if not given:
        return usual
    setup = Setup(game, **given)
    preset = one_of(
        f"preset of the suite {suite}", setup.preset, _V2_PRESETS.get(game, [usual.preset])
    )
    return _v2_terms(game, preset, setup.players)
