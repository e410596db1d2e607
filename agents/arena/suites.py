"""A suite fixes an evaluation, so that papers are comparable. A published one never changes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agents.players.names import first_versions
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of


class SuiteConfig(NamedTuple):
    preset: str
    players: int
    hands: int | None = None
    matches: int | None = None
    opponents: tuple[str, ...] = ("greedy", "expert")
    seed: int = 1_000_001
    """This is unlikely to be a seed that people have tuned their agents on."""


_V1 = {
    "gin": SuiteConfig("standard", 2, matches=2000, opponents=("greedy", "patient", "expert")),
    "rummy": SuiteConfig("classic", 2, hands=10_000),
    "rummy500": SuiteConfig("standard", 2, hands=10_000),
    "three_thirteen": SuiteConfig("standard", 2, hands=10_000),
    "indian": SuiteConfig("standard", 2, hands=10_000),
    "kalooki51": SuiteConfig("standard", 2, hands=10_000),
    "kalooki": SuiteConfig("jamaican", 4, hands=4000),
    "canasta": SuiteConfig("classic", 4, hands=4000),
}

_V2_PRESETS = {"rummy": ("classic", "online"), "kalooki": ("jamaican", "european")}
_V2_SECOND_EXPERTS = ("rummy", "three_thirteen")
_V2_SEED = 2_000_001


def _v2_config(game: str, preset: str, players: int) -> SuiteConfig:
    first = _V1[game]
    # Version 1 of `ppo` plays only with the number of players that it trained with.
    networks = ("ppo:version=1", "ppo") if players == first.players else ("ppo",)
    hands = None if first.matches else 10_000 if players == 2 else 4000
    return SuiteConfig(
        preset, players, hands, first.matches, (*first.opponents, *networks), _V2_SEED
    )


SUITES = {
    "v1": _V1,
    "v2": {game: _v2_config(game, v1.preset, v1.players) for game, v1 in _V1.items()},
}
"""Each suite has a config for each game's default preset and number of players."""


def agent_versions(suite: str, game: str) -> dict[str, int]:
    """Return the versions that bare names mean in a suite: those from when it was published."""
    if suite == "v1":
        return first_versions(game)
    second = ["ppo", "expert", "search"] if game in _V2_SECOND_EXPERTS else ["ppo"]
    return first_versions(game) | dict.fromkeys(second, 2)


def suite_config(suite: str, game: str, given: Mapping[str, Any]) -> SuiteConfig:
    """Return a game's config. Of the user's arguments, only `v2` takes `preset` and `players`."""
    game = one_of("game", game, SUITES[suite])
    default, choices = SUITES[suite][game], ("preset", "players") if suite == "v2" else ()
    given = {name: value for name, value in given.items() if value is not None}
    if fixed := [name for name in given if name not in choices]:
        raise InvalidInput(f"the suite {suite} fixes its own settings; leave out {fixed[0]}")
    if not given:
        return default
    setup = Setup(game, **given)
    preset = one_of(
        f"preset of the suite {suite}", setup.preset, _V2_PRESETS.get(game, [default.preset])
    )
    return _v2_config(game, preset, setup.players)


def with_opponents(agents: Sequence[Any], opponents: Sequence[str]) -> list[Any]:
    """Put the opponents last and in order, so an agent's figures do not depend on the others."""
    others = [a for a in agents if not (isinstance(a, str) and a.strip().lower() in opponents)]
    return [*others, *opponents]
