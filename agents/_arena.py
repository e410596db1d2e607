"""Agents against each other on duplicate deals."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents._intervals import mean_interval, rate_interval
from agents._loading import load
from agents.scripted._agent import ScriptedAgent, play_out
from rummy_env import Agent, InvalidInput, Setup
from rummy_env._agent import as_agent, checked_actions
from rummy_env._engine.jit import Array
from rummy_env._engine.records import Status
from rummy_env._engine.rng import generators
from rummy_env._errors import whole_number
from rummy_env._states import States

MOST_EPISODES = 10**8
_DEALS_AT_ONCE = 2048

Progress = Callable[[int], object]
"""Told how many more episodes have been played."""


@dataclass(frozen=True)
class Result:
    """How `agent` did in one seat, or partnership, against `opponent` in all the others."""

    agent: str
    opponent: str
    n: int
    """Hands or matches played."""
    win_rate: float
    """A draw, or a shared win, is half a win."""
    win_rate_ci: tuple[float, float]
    mean_points: float
    """The mean zero-sum reward, in points, for a hand or a match."""
    mean_points_ci: tuple[float, float]
    hands: int
    end_reasons: dict[str, float]
    """The share of hands that ended in each way."""
    stall_rate: float
    """The share of hands that a rule against endless play had to stop."""
    truncated_rate: float
    """The share of matches cut off at `max_hands`."""


class _Tally:
    """Each deal's mean over the rotations, from the agent's side."""

    def __init__(self, setup: Setup, deals: int) -> None:
        self._setup = setup
        self._wins, self._points = np.zeros(deals), np.zeros(deals)
        self._endings = np.zeros(len(setup.end_reasons), np.int64)
        self._truncated = 0

    def add(self, deals: slice, side: int, match: Array, earned: Array) -> None:
        sides = self._setup.sides
        winners = match["winners"][:, :sides].T
        self._points[deals] += earned[:, side] / sides
        count = sum(winners)
        self._wins[deals] += np.where(count == 0, 0.5, winners[side] / (1 + (count > 1))) / sides
        self._endings += match["endings"].sum(axis=0).sum(axis=0)
        self._truncated += int(np.count_nonzero(match["status"] == Status.TRUNCATED.value))

    def result(self, agent: str, opponent: str, *, mirrored: bool = False) -> Result:
        spec, hands = self._setup._spec, int(self._endings.sum())
        wins, points = (1 - self._wins, -self._points) if mirrored else (self._wins, self._points)
        shares = dict(zip(spec.end_reasons, (self._endings[1:] / hands).tolist(), strict=True))
        episodes = len(wins) * self._setup.sides
        return Result(
            agent=agent,
            opponent=opponent,
            n=episodes,
            win_rate=float(wins.mean()),
            win_rate_ci=rate_interval(wins),
            mean_points=float(points.mean()),
            mean_points_ci=mean_interval(points),
            hands=hands,
            end_reasons=shares,
            stall_rate=sum(shares[reason] for reason in spec.stall_reasons),
            truncated_rate=self._truncated / episodes,
        )


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: Agent


def _play_in_batches(states: States, side: int, entrant: Entrant, rival: Entrant) -> Array:
    rows, earned = states.all_rows, np.zeros((len(states.records), states.setup.players))
    while len(rows):
        is_mine = states.to_move[rows] % states.setup.sides == side
        for player, turn in [(entrant, rows[is_mine]), (rival, rows[~is_mine])]:
            if len(turn):
                actions = checked_actions(player.agent, player.name, states.look(turn), turn)
                earned[turn] += states.advance(turn, actions).rewards
        rows = rows[states.match["status"][rows] == Status.PLAYING.value]
    return earned


def _duel(
    setup: Setup, entrant: Entrant, rival: Entrant, deals: int, seed: int, progress: Progress
) -> _Tally:
    tally, deal_rngs, seeds = _Tally(setup, deals), generators(seed, deals), _seeds(seed)
    for start in range(0, deals, _DEALS_AT_ONCE):
        chunk = slice(start, min(start + _DEALS_AT_ONCE, deals))
        dealt = States.undealt(setup, chunk.stop - start, deal_rngs[chunk])
        dealt.deal(dealt.all_rows)
        for side in range(setup.sides):
            states = dealt.take(dealt.all_rows)
            one, other = entrant.agent, rival.agent
            if type(one) is ScriptedAgent and type(other) is ScriptedAgent:
                seated = [one if s % setup.sides == side else other for s in range(setup.players)]
                earned, _ = play_out(states, seated, next(seeds))
            else:
                earned = _play_in_batches(
                    states,
                    side,
                    Entrant(entrant.name, one.with_seed(next(seeds))),
                    Entrant(rival.name, other.with_seed(next(seeds))),
                )
            tally.add(chunk, side, states.match, earned)
            progress(len(states.records))
    return tally


def _seeds(seed: int) -> Iterator[int]:
    rng = np.random.default_rng(seed)
    while True:
        yield int(rng.integers(2**63))


def count_deals(setup: Setup, episodes: int) -> int:
    """Each deal is played once from every side, and an interval needs two deals."""
    what = "matches" if setup.episode == "match" else "hands"
    return max(2, -(-whole_number(what, episodes, 1, MOST_EPISODES) // setup.sides))


def pairings(setup: Setup, count: int) -> list[tuple[int, int]]:
    """With two sides, one duel gives the results of both."""
    pairs = itertools.combinations if setup.sides == 2 else itertools.permutations
    return list(pairs(range(count), 2))


def enter(setup: Setup, agents: Sequence[Any], *, other_rules: bool = False) -> list[Entrant]:
    """Load agents by name; a (name, agent) pair or a bare agent is taken as it is."""
    if isinstance(agents, str):
        raise InvalidInput(f"give a list of agents, not the text {agents!r}")
    entrants = []
    for entry in agents:
        if isinstance(entry, tuple):
            name, agent = entry
        elif isinstance(entry, str | os.PathLike):
            name, agent = str(entry), load(entry, setup, other_rules=other_rules)
        else:
            name, agent = getattr(entry, "name", type(entry).__name__), entry
        entrant = Entrant(name, as_agent(agent))
        if isinstance(agent, ScriptedAgent) and agent.game != setup.game:
            raise InvalidInput(f"{agent} cannot play {setup.game}")
        entrants.append(entrant)
    return entrants


def duel(setup: Setup, entrant: Entrant, rival: Entrant, episodes: int, seed: int) -> Result:
    tally = _duel(setup, entrant, rival, count_deals(setup, episodes), seed, lambda _: None)
    return tally.result(entrant.name, rival.name)


def round_robin(
    setup: Setup, entrants: Sequence[Entrant], episodes: int, seed: int, progress: Progress
) -> list[Result]:
    if len(entrants) < 2:
        raise InvalidInput("name two agents or more")
    deals, results = count_deals(setup, episodes), {}
    for first, second in pairings(setup, len(entrants)):
        entrant, rival = entrants[first], entrants[second]
        tally = _duel(setup, entrant, rival, deals, seed, progress)
        results[first, second] = tally.result(entrant.name, rival.name)
        if setup.sides == 2:
            results[second, first] = tally.result(rival.name, entrant.name, mirrored=True)
    return [results[pair] for pair in sorted(results)]


def setup_for(
    game: str, hands: int | None, matches: int | None, options: dict[str, Any]
) -> tuple[Setup, int]:
    """The setup and the number of episodes that an evaluation's arguments ask for."""
    if hands is not None and matches is not None:
        raise InvalidInput("give hands or matches, not both")
    if "episode" in options or "reward" in options:
        raise InvalidInput("an evaluation counts points, over hands or over matches; name one")
    if matches is not None:
        return Setup(game, episode="match", **options), matches
    return Setup(game, **options), 10_000 if hands is None else hands


def evaluate(
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int = 0,
    **options: Any,
) -> list[Result]:
    """Play every ordered pair of agents on the same duplicate deals.

    Args:
        game: One of `rummy_env.GAMES`.
        agents: Anything that `load` takes, agents, or (name, agent) pairs.
        hands: Single hands a pair, 10,000 by default. Rounded up to whole rotations of the seats.
        matches: Whole matches a pair, instead of hands.
        seed: Fixes the deals and the agents' own random choices.
        **options: `preset`, `players` and any rule.
    """
    setup, episodes = setup_for(game, hands, matches, options)
    seed = whole_number("seed", seed, 0)
    return round_robin(setup, enter(setup, agents), episodes, seed, lambda _: None)
