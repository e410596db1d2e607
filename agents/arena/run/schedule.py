"""This module plans a tournament: its deals, its seatings, and its blocks of work.

The blocks never depend on how many workers play them, so neither do the results.
"""

import functools
import itertools
import math
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.players.entrants import Competitor, Entrant
from rummy_env import Game, InvalidInput, Setup
from rummy_env.errors import whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import States, deal_events, game_from_states, generators

MAX_EPISODES = 10**8
_DEFAULT_HANDS = 10_000
SMALL_BLOCK = 256
_LARGE_BLOCK = 2048
_MAX_SEATINGS = 120
_FRESH_SEEDS = range(10**10, 10**11)
"""These lie above every training seed, and are short enough for a spreadsheet to show whole."""

Seating = tuple[int, ...]
"""A seating lists the player in each seat."""

_SHUFFLES: dict[int, list[Seating]] = {
    6: [(1, 2, 3, 4, 0, 5), (5, 4, 2, 3, 1, 0)],
    7: [(1, 2, 3, 4, 5, 6, 0), (0, 3, 6, 2, 5, 1, 4)],
    8: [(1, 0, 3, 2, 5, 4, 7, 6), (0, 2, 4, 6, 3, 1, 7, 5)],
}
"""For each number of seats, these generate a doubly transitive group, in which any two agents take
any two seats equally often: PSL(2, 5), AGL(1, 7) and AGL(1, 8), with 60, 42 and 56 seatings."""

Member = tuple[int, int]
"""A member is a competitor's index, and an index within that competitor."""

AGENT, OPPONENT = 0, 1
"""These are the two roles in a pair's block."""


class Block(NamedTuple):
    """In the deals from `start` to `stop`, `agent` plays one side and `opponent` all others."""

    agent: Member
    opponent: Member
    side: int
    start: int
    stop: int
    number: int
    """This is the block's index among its pair's, which picks the agents' seeds."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def members(self) -> tuple[Member, ...]:
        """Return the member in each role."""
        return self.agent, self.opponent

    def roles(self, setup: Setup) -> Sequence[int]:
        """Return each seat's role."""
        seats = range(setup.players)
        return [AGENT if seat % setup.sides == self.side else OPPONENT for seat in seats]


class SeatedBlock(NamedTuple):
    """One seating plays the deals from `start` to `stop`. A competitor's index is its role."""

    seating: Seating
    start: int
    stop: int
    number: int
    """This is the block's index among the table's, which take the seatings in turn."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def members(self) -> tuple[Member, ...]:
        return tuple((competitor, 0) for competitor in range(max(self.seating) + 1))

    def roles(self, setup: Setup) -> Sequence[int]:
        return self.seating


AnyBlock = Block | SeatedBlock


class Terms(NamedTuple):
    """All the blocks of a tournament are played on these terms."""

    is_strict: bool = False
    """If true, an agent's failure is raised, where it would otherwise forfeit."""
    move_seconds: float | None = None
    in_order: bool = False
    keeps_actions: bool = False
    is_judged: bool = False

    def time_limit(self, entrant: Entrant) -> float | None:
        return None if entrant.is_compiled else self.move_seconds


def fresh_seed() -> int:
    return secrets.choice(_FRESH_SEEDS)


def given_or_fresh(seed: object) -> int:
    """Check a seed, or draw one. A fixed default would let its deals be looked up or trained on."""
    return fresh_seed() if seed is None else whole_number("seed", seed, 0)


def setup_for(
    game: str, hands: int | None, matches: int | None, options: dict[str, Any]
) -> tuple[Setup, int]:
    """Return the setup and the number of episodes that an evaluation's arguments ask for."""
    for name, count in [("hands", hands), ("matches", matches)]:
        if count is not None:
            whole_number(name, count, 1, MAX_EPISODES)
    if hands is not None and matches is not None:
        raise InvalidInput("give hands or matches, not both")
    if "episode" in options or "reward" in options:
        raise InvalidInput("an evaluation counts points, over hands or over matches; name one")
    if matches is not None:
        return Setup(game, episode="match", **options), matches
    return Setup(game, **options), _DEFAULT_HANDS if hands is None else hands


def count_deals(setup: Setup, episodes: int, seatings: int | None = None) -> int:
    """Return how many deals give this many episodes, and at least the two that an interval needs.

    Each deal is played in every seating, or else from every side.
    """
    what = "matches" if setup.episode == "match" else "hands"
    return max(2, -(-whole_number(what, episodes, 1, MAX_EPISODES) // (seatings or setup.sides)))


def dealt_game(setup: Setup, seed: int, deal: int) -> Game:
    """Return one of a tournament's deals, before its first move."""
    deal = whole_number("deal", deal, 0, MAX_EPISODES)
    return game_from_states(dealt_states(setup, generators(seed, deal + 1)[deal:]), deal_events)


def dealt_states(setup: Setup, deal_rngs: Array, history: int = 0) -> States:
    states = _undealt(setup).take(np.zeros(len(deal_rngs), np.intp))
    states.seed(deal_rngs)
    states.keep_history(history)
    states.deal(states.all_rows)
    return states


@functools.lru_cache(maxsize=16)
def _undealt(setup: Setup) -> States:
    """Pack the rules once, since that holds the GIL and would stall the other threads."""
    return States.undealt(setup, 1, 0)


def pairings(setup: Setup, count: int) -> list[tuple[int, int]]:
    """Return the pairs to play. With two sides, one matchup gives the results of both orders."""
    pairs = itertools.combinations if setup.sides == 2 else itertools.permutations
    return list(pairs(range(count), 2))


def seatings_of(players: Sequence[int]) -> list[Seating]:
    """Return every seating, or a balanced subset if there are too many. A player may repeat."""
    seats, copies = len(players), Counter(players).values()
    if seats > max(_SHUFFLES):
        raise InvalidInput(f"a table seats at most {max(_SHUFFLES)} agents, not {seats}")
    if math.factorial(seats) // math.prod(map(math.factorial, copies)) <= _MAX_SEATINGS:
        return sorted(set(itertools.permutations(players)))
    orders = [tuple(range(seats))]
    for order in orders:  # The list grows until the shuffles give nothing new.
        for shuffle in _SHUFFLES[seats]:
            if (shuffled := tuple(order[seat] for seat in shuffle)) not in orders:
                orders.append(shuffled)
    return sorted(tuple(players[index] for index in order) for order in orders)


def blocks_of(
    setup: Setup,
    competitors: Sequence[Competitor],
    first: int,
    second: int,
    deals: int,
    cuts: Collection[int] = (),
) -> Iterator[Block]:
    """Yield blocks in which all members of two competitors meet, on the same deals."""
    for (one, agent), (other, opponent) in itertools.product(
        enumerate(competitors[first].members), enumerate(competitors[second].members)
    ):
        parts = itertools.product(_spans([agent, opponent], deals, cuts), range(setup.sides))
        for number, ((start, stop), side) in enumerate(parts):
            yield Block((first, one), (second, other), side, start, stop, number)


def seated_blocks(
    competitors: Sequence[Competitor],
    seatings: Sequence[Seating],
    deals: int,
    cuts: Collection[int] = (),
) -> Iterator[SeatedBlock]:
    spans = _spans([competitor.members[0] for competitor in competitors], deals, cuts)
    for number, ((start, stop), seating) in enumerate(itertools.product(spans, seatings)):
        yield SeatedBlock(seating, start, stop, number)


def _spans(entrants: Sequence[Entrant], deals: int, cuts: Collection[int]) -> list[tuple[int, int]]:
    """Split the deals, also at the `cuts`. Slow agents get small blocks, so a stop loses little."""
    size = _LARGE_BLOCK if all(entrant.is_compiled for entrant in entrants) else SMALL_BLOCK
    return list(itertools.pairwise(sorted({*range(0, deals, size), *cuts, deals})))
