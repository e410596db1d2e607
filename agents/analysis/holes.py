"""This module plays an exploiter against its victim, and measures what each of its moves gains.

Against itself, the victim wins nothing on average over the seats. So the exploiter's expected
result is the sum of what its moves gain over the victim's own, if the victim plays on in every seat
(the performance difference lemma). The exploiter's own values would flatter it. These come from
fresh worlds, and from chains that start at the real cards, so they have no bias.
"""

import contextlib
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from agents.analysis.episodes import Replayed, replay
from agents.analysis.redealing import pasts_of
from agents.intervals import mean_interval
from agents.players.exploiter.agent import Exploiter
from agents.players.exploiter.victim import Victim, VictimAgent
from agents.players.search.chains import Chains
from agents.players.search.values import Rollouts, move_values
from agents.seeds import next_seed
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import States, spec_of, without_history
from rummy_env.threads import map_in_threads

_CHAINS, _SAMPLES, _SPACING = 8, 32, 16
_WORLDS = _CHAINS * _SAMPLES
_HANDS_AT_ONCE, _DECISIONS_AT_ONCE = 60, 32


@dataclass(frozen=True)
class Hole:
    """Where the victim makes a move of one kind, the exploiter makes another move, of this kind."""

    victim: str
    exploiter: str
    times: float
    """This and the gain are means for a hand."""
    gain: float
    gain_ci: tuple[float, float]


@dataclass(frozen=True)
class Departure:
    """In this position, the exploiter left the victim's most probable move."""

    hand: int
    position: str
    victim: str
    exploiter: str
    gain: float


@dataclass(frozen=True)
class Findings:
    hands: int
    gain: float
    """The exploiter wins these points in a hand. It is the sum over the holes."""
    gain_ci: tuple[float, float]
    mean_points: float
    """It won these points in a hand, with all the luck of the cards."""
    mean_points_ci: tuple[float, float]
    holes: list[Hole]
    departures: list[Departure]


class _Part(NamedTuple):
    points: Array
    tallies: dict[tuple[str, str], Array]
    """Each pair of kinds has its times and its gain in each hand, as [2, hands]."""
    departures: list[Departure]


def find_holes(
    setup: Setup,
    exploiter: Exploiter,
    hands: int,
    seed: int,
    threads: int = 1,
    progress: bool = False,
) -> Findings:
    """Play single hands, in which the exploiter takes each side in turn. `hands` is rounded up so
    that it takes each equally often. The threads change no result."""
    numbers = np.arange(math.ceil(hands / setup.sides) * setup.sides)
    groups = np.array_split(numbers, math.ceil(len(numbers) / _HANDS_AT_ONCE))
    rngs, is_cancelled = np.random.default_rng(seed).spawn(len(groups)), False

    def check() -> None:
        if is_cancelled:
            raise CancelledError

    def work(index: int) -> _Part:
        return _examine(setup, exploiter, groups[index], rngs[index], check)

    exploiter.warm_up(setup)
    indices, parts = range(len(groups)), dict[int, _Part]()
    finished = ((index, work(index)) for index in indices)
    if threads > 1:
        finished = map_in_threads(work, indices, threads)
    interval = 0.5 if sys.stderr.isatty() else 15
    bar = tqdm(
        total=len(numbers), unit="hand", mininterval=interval, leave=False, disable=not progress
    )
    try:
        with bar, contextlib.closing(finished):
            for index, parts[index] in finished:
                bar.update(len(groups[index]))
    finally:
        is_cancelled = True
    return _findings([parts[index] for index in indices], spec_of(setup).typical_points)


def _findings(parts: list[_Part], typical: float) -> Findings:
    points = np.concatenate([part.points for part in parts])
    holes, total = [], np.zeros(len(points))
    for kinds in sorted({kinds for part in parts for kinds in part.tallies}):
        times, gains = np.concatenate([part.tallies[kinds] for part in parts], axis=1)
        interval = mean_interval(gains, typical, has_heavy_tails=True)
        holes.append(Hole(*kinds, float(times.mean()), float(gains.mean()), interval))
        total += gains
    return Findings(
        len(points),
        float(total.mean()),
        mean_interval(total, typical, has_heavy_tails=True),
        float(points.mean()),
        mean_interval(points, typical),
        sorted(holes, key=lambda hole: -hole.gain),
        [departure for part in parts for departure in part.departures],
    )


def _examine(
    setup: Setup,
    exploiter: Exploiter,
    numbers: Array,
    rng: np.random.Generator,
    check: Callable[[], None],
) -> _Part:
    sides, victim = numbers % setup.sides, exploiter.victim
    played = _play(setup, exploiter.with_seed(next_seed(rng)), sides, rng, check)
    rows = played.moves
    rows = rows[played.states.to_move[rows] % setup.sides == sides[played.episodes[rows]]]
    ends = np.flatnonzero(played.ends_hand)
    part = _Part(played.points[ends, sides], defaultdict(lambda: np.zeros((2, len(numbers)))), [])
    if not len(rows):  # Each hand ended before its turn.
        return part
    policies = victim.probabilities(played.states.look(rows))
    is_open = policies[np.arange(len(rows)), played.actions[rows]] < 1
    rows, policies = rows[is_open], policies[is_open]
    for start in range(0, len(rows), _DECISIONS_AT_ONCE):
        check()
        some, own = rows[start:][:_DECISIONS_AT_ONCE], policies[start:][:_DECISIONS_AT_ONCE]
        usual = np.array([rng.choice(len(policy), _WORLDS, p=policy) for policy in own])
        gains = _gains(victim, played, some, usual, rng)
        for row, policy, moves, gain in zip(some, own, usual, gains, strict=True):
            hand, action, best = played.episodes[row], played.actions[row], policy.argmax()
            for move in np.setdiff1d(moves, action):
                tally = part.tallies[setup.actions[move].kind, setup.actions[action].kind]
                tally[:, hand] += np.mean(moves == move), np.mean(gain * (moves == move))
            if policy[action] < policy[best]:
                view = played.states.look(np.array([row]))[0]
                names = view.action_name(best), view.action_name(action)
                part.departures.append(
                    Departure(int(numbers[hand]), str(view), *names, float(gain.mean()))
                )
    return part


def _play(
    setup: Setup,
    exploiter: Exploiter,
    sides: Array,
    rng: np.random.Generator,
    check: Callable[[], None],
) -> Replayed:
    games = States.undealt(setup, len(sides), next_seed(rng))
    games.keep_history(exploiter.history)
    games.deal(games.all_rows)
    starts, live = games.holding(games.copy().records), games.all_rows
    moves: list[list[int]] = [[] for _ in live]
    while len(live):
        check()
        # The victims move first, so that the exploiter searches in all the games at once.
        is_waiting = games.to_move[live] % setup.sides != sides[live]
        if is_waiting.any():
            rows = live[is_waiting]
            actions = exploiter.victim.moves(without_history(games.look(rows)), rng)
        else:
            rows, actions = live, exploiter.act(games.look(live))
        for row, action in zip(rows, actions, strict=True):
            moves[row].append(action)
        live = np.setdiff1d(live, rows[games.advance(rows, actions).reasons != 0])
    return replay(starts, moves)


def _gains(
    victim: Victim, played: Replayed, rows: Array, usual: Array, rng: np.random.Generator
) -> Array:
    """Return what each row's move gains over the victim's `usual` one, in a world for each."""
    setup, gains = played.states.setup, np.zeros(usual.shape)
    differs = usual != played.actions[rows, None]
    if len(rows := rows[is_tried := differs.any(axis=1)]):
        # A partner is the exploiter too, whose policy is unknown. So it keeps its real cards.
        seats, movers = np.arange(setup.players), played.states.to_move[rows, None]
        victims = (((seats - movers) % setup.sides != 0) << seats).sum(axis=1)
        chains = Chains(pasts_of(played, rows), victims, _CHAINS, rng)
        worlds = chains.worlds(victim.likelihood, _SAMPLES, _SPACING)
        numbers = np.flatnonzero(differs[is_tried])
        moves = np.stack([played.actions[rows[numbers // _WORLDS]], usual[differs]], axis=1)
        how = Rollouts(VictimAgent(victim, rng), in_step=True)
        values = move_values(how, worlds.take(numbers), moves)
        gains[differs] = values[:, 0, 0] - values[:, 1, 0]
    return gains
