"""A suite fixes an evaluation, so that papers are comparable. A published one never changes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agents.players.names import NETWORK_SEARCH, first_versions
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

_PRESETS = {"rummy": ("classic", "online"), "kalooki": ("jamaican", "european")}


class _Edition(NamedTuple):
    """From `v2` on, a suite has every table, and its own `ppo` and the one before it play."""

    seed: int
    ppo: int
    second_experts: tuple[str, ...]
    """In these games, `expert` and `search` mean version 2."""
    network_search: int = 1

    def config(self, game: str, preset: str, players: int) -> SuiteConfig:
        first, earlier = _V1[game], self.ppo - 1
        # Version 1 of `ppo` plays only with the number of players that it trained with.
        can_play = earlier > 1 or players == first.players
        networks = (f"ppo:version={earlier}", "ppo") if can_play else ("ppo",)
        hands = None if first.matches else 10_000 if players == 2 else 4000
        opponents = (*first.opponents, *networks)
        return SuiteConfig(preset, players, hands, first.matches, opponents, self.seed)


_EDITIONS = {
    "v2": _Edition(2_000_001, ppo=2, second_experts=("rummy", "three_thirteen")),
    "v3": _Edition(
        3_000_001, ppo=3, second_experts=("rummy", "three_thirteen", "canasta"), network_search=2
    ),
}

SUITES = {"v1": _V1} | {
    suite: {game: each.config(game, _V1[game].preset, _V1[game].players) for game in _V1}
    for suite, each in _EDITIONS.items()
}
"""Each suite has a config for each game's default preset and number of players."""


def agent_versions(suite: str, game: str) -> dict[str, int]:
    """Return the versions that bare names mean in a suite: those from when it was published."""
    versions = first_versions(game)
    if edition := _EDITIONS.get(suite):
        versions["ppo"] = edition.ppo
        if game in edition.second_experts:
            versions |= {"expert": 2, "search": 2}
        if edition.network_search > 1:
            versions[NETWORK_SEARCH] = edition.network_search
    return versions


def suite_config(suite: str, game: str, given: Mapping[str, Any]) -> SuiteConfig:
    """Return a game's config. From `v2` on, the user may give `preset` and `players`."""
    game = one_of("game", game, SUITES[suite])
    default, choices = SUITES[suite][game], ("preset", "players") if suite in _EDITIONS else ()
    given = {name: value for name, value in given.items() if value is not None}
    if fixed := [name for name in given if name not in choices]:
        raise InvalidInput(f"the suite {suite} fixes its own settings; leave out {fixed[0]}")
    if not given:
        return default
    setup = Setup(game, **given)
    preset = one_of(
        f"preset of the suite {suite}", setup.preset, _PRESETS.get(game, [default.preset])
    )
    return _EDITIONS[suite].config(game, preset, setup.players)


def with_opponents(agents: Sequence[Any], opponents: Sequence[str]) -> list[Any]:
    """Put the opponents last and in order, so an agent's figures do not depend on the others."""
    others = [a for a in agents if not (isinstance(a, str) and a.strip().lower() in opponents)]
    return [*others, *opponents]
