"""A tournament cut into blocks. The cut never depends on who plays them, so nor do the results."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from agents.arena.entrants import Entrant, Team
from agents.arena.run.seatings import Seating
from rummy_env import Game, InvalidInput, Setup
from rummy_env.errors import whole_number
from rummy_env.lowlevel import States, deal_events, game_from_states, generators

MAX_EPISODES = 10**8
USUAL_HANDS = 10_000
SMALL_BLOCK = 256
_LARGE_BLOCK = 2048

Member = tuple[int, int]
"""A team's number, and a place in that team."""

AGENT, RIVAL = 0, 1
"""The two roles in a pair's block."""


class Block(NamedTuple):
    """The deals from `start` to `stop`, with `agent` on one side and `rival` on all others."""

    agent: Member
    rival: Member
    side: int
    start: int
    stop: int
    number: int
    """Its place among this pair's blocks, which picks the agents' seeds."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def members(self) -> tuple[Member, ...]:
        """By role."""
        return self.agent, self.rival

    def roles(self, setup: Setup) -> Sequence[int]:
        """By seat."""
        seats = range(setup.players)
        return [AGENT if seat % setup.sides == self.side else RIVAL for seat in seats]


class SeatedBlock(NamedTuple):
    """The deals from `start` to `stop` in one seating of a table. A team's number is its role."""

    seating: Seating
    start: int
    stop: int
    number: int
    """Its place among the table's blocks, which take the seatings in turn."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def members(self) -> tuple[Member, ...]:
        return tuple((team, 0) for team in range(max(self.seating) + 1))

    def roles(self, setup: Setup) -> Sequence[int]:
        return self.seating


AnyBlock = Block | SeatedBlock


def setup_for(
    game: str, hands: int | None, matches: int | None, options: dict[str, Any]
) -> tuple[Setup, int]:
    """The setup and the number of episodes that an evaluation's arguments ask for."""
    for name, count in [("hands", hands), ("matches", matches)]:
        if count is not None:
            whole_number(name, count, 1, MAX_EPISODES)
    if hands is not None and matches is not None:
        raise InvalidInput("give hands or matches, not both")
    if "episode" in options or "reward" in options:
        raise InvalidInput("an evaluation counts points, over hands or over matches; name one")
    if matches is not None:
        return Setup(game, episode="match", **options), matches
    return Setup(game, **options), USUAL_HANDS if hands is None else hands


def count_deals(setup: Setup, episodes: int, seatings: int | None = None) -> int:
    """Each deal is played in every seating, or else from every side. An interval needs two."""
    what = "matches" if setup.episode == "match" else "hands"
    return max(2, -(-whole_number(what, episodes, 1, MAX_EPISODES) // (seatings or setup.sides)))


def dealt_game(setup: Setup, seed: int, deal: int) -> Game:
    """One of a tournament's deals, before its first move."""
    deal = whole_number("deal", deal, 0, MAX_EPISODES)
    states = States.undealt(setup, 1, generators(seed, deal + 1)[deal:])
    states.deal(states.all_rows)
    return game_from_states(states, deal_events)


def pairings(setup: Setup, count: int) -> list[tuple[int, int]]:
    """With two sides, one duel gives the results of both."""
    pairs = itertools.combinations if setup.sides == 2 else itertools.permutations
    return list(pairs(range(count), 2))


def blocks_of(
    setup: Setup, teams: Sequence[Team], first: int, second: int, deals: int
) -> Iterator[Block]:
    """Every member of one team meets every member of the other, on the same deals."""
    for (one, agent), (other, rival) in itertools.product(
        enumerate(teams[first].members), enumerate(teams[second].members)
    ):
        size = _block_size([agent, rival])
        parts = itertools.product(range(0, deals, size), range(setup.sides))
        for number, (start, side) in enumerate(parts):
            yield Block(
                (first, one), (second, other), side, start, min(start + size, deals), number
            )


def seated_blocks(
    teams: Sequence[Team], seatings: Sequence[Seating], deals: int
) -> Iterator[SeatedBlock]:
    size = _block_size([team.members[0] for team in teams])
    for number, (start, seating) in enumerate(itertools.product(range(0, deals, size), seatings)):
        yield SeatedBlock(seating, start, min(start + size, deals), number)


def _block_size(entrants: Sequence[Entrant]) -> int:
    """Slow agents get small blocks, so that an interruption loses little."""
    return _LARGE_BLOCK if all(entrant.is_compiled for entrant in entrants) else SMALL_BLOCK
