"""Fixed terms of play, so that two papers' figures compare. A published suite never changes."""

from typing import NamedTuple

from agents.players.versions import first_versions
from rummy_env.errors import one_of


class Terms(NamedTuple):
    preset: str
    players: int
    hands: int | None = None
    matches: int | None = None
    opponents: tuple[str, ...] = ("greedy", "expert")
    seed: int = 1_000_001
    """Not one that people try their agents on."""


SUITES = {
    "v1": {
        "gin": Terms("standard", 2, matches=2000, opponents=("greedy", "patient", "expert")),
        "rummy": Terms("classic", 2, hands=10_000),
        "rummy500": Terms("standard", 2, hands=10_000),
        "three_thirteen": Terms("standard", 2, hands=10_000),
        "indian": Terms("standard", 2, hands=10_000),
        "kalooki51": Terms("standard", 2, hands=10_000),
        "kalooki": Terms("jamaican", 4, hands=4000),
        "canasta": Terms("classic", 4, hands=4000),
    }
}


def agent_versions(suite: str, game: str) -> dict[str, int]:
    """What bare names mean in a suite: the agents as they were when it was published."""
    return {"v1": first_versions}[suite](game)


def terms_of(suite: str, game: str) -> Terms:
    return SUITES[suite][one_of("game", game, SUITES[suite])]
