"""This module holds a flat Monte Carlo search over determinizations of a View, for any game."""

import functools
from collections.abc import Sequence
from typing import Self

import numpy as np

from agents.players.names import SEARCH, SEARCH_BASELINE
from agents.players.scripted import rollouts
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.values import NO_MOVE, Rollouts, move_values
from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    RNG,
    States,
    blank_records,
    first_views,
    masks_of,
    records_of,
    spec_of,
)
from rummy_env.threads import cores, map_in_threads

DEFAULT_WORLDS = 128

OPTION_RANGES = {"worlds": (2, 10**6), "seed": (0, None), "threads": (1, 1024)}
_FIRST_ROUND_WORLDS = 16
_WORLDS_PER_BATCH = 16_384

_KEEP_MARGIN = 1.0
"""A move stays in the race while it is within this many standard errors of the leader."""

_SWITCH_MARGIN = 0.75
"""To be played, a move must beat the baseline's by this many standard errors."""


class SearchAgent(Agent):
    """This agent tries each legal move in the same sampled worlds, with rollouts by `expert`.

    The moves race: each round doubles the worlds, and drops the moves that have fallen behind.
    Its version is that of its `expert`.
    """

    def __init__(
        self,
        game: str,
        worlds: int = DEFAULT_WORLDS,
        seed: int | None = None,
        threads: int | None = None,
        version: int | None = None,
    ) -> None:
        self.name, self._game = SEARCH, game
        self.worlds, self._threads, self._seed_option = worlds, threads, seed
        self._baseline = ScriptedAgent(SEARCH_BASELINE, game, seed, version)
        self.version = self._baseline.version
        self._rng = np.random.default_rng(seed)

    def with_seed(self, seed: int | None) -> Self:
        seed = optional_seed(seed)
        if self._seed_option is not None:  # It counts even where a tournament hands out seeds.
            seed = self._seed_option if seed is None else seed ^ self._seed_option
        clone = type(self)(self._game, self.worlds, seed, self._threads, self.version)
        clone.name, clone._seed_option = self.name, self._seed_option
        return clone

    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        if views.setup.game != self._game:
            raise InvalidInput(f"{self._game}'s search cannot play {views.setup.game}")
        _compile(views.setup)
        actions = self._baseline.act(views)
        undecided = np.flatnonzero(masks_of(views).sum(axis=1) > 1)
        size = max(1, _WORLDS_PER_BATCH // self.worlds)
        for rows in (undecided[start : start + size] for start in range(0, len(undecided), size)):
            actions[rows] = self._race(views[rows], actions[rows])
        return actions

    def _race(self, views: Views, scripted: Array) -> Array:
        games, masks = np.arange(len(views)), views.action_mask
        masks[games, scripted] = 2  # This sorts the baseline's move first.
        moves = np.argsort(-masks, axis=1, kind="stable")[:, : (masks > 0).sum(axis=1).max()]
        racing = np.take_along_axis(masks, moves, axis=1) > 0
        points = np.zeros((*moves.shape, self.worlds), np.float32)
        chosen, done = scripted.copy(), 0
        while len(games) and done < self.worlds:
            stop = min(max(2 * done, _FIRST_ROUND_WORLDS), self.worlds)
            candidates = np.where(racing[games], moves[games], NO_MOVE)
            points[games, :, done:stop] = self._roll_out(views[games], candidates, stop - done)
            so_far, done = points[games, :, :stop], stop
            gain, error = _difference(so_far, so_far[:, 0])
            lower_bound = np.where(racing[games], gain - _SWITCH_MARGIN * error, -np.inf)
            chosen[games] = moves[games, lower_bound.argmax(axis=1)]
            leaders = np.where(racing[games], gain, -np.inf).argmax(axis=1)
            gain, error = _difference(so_far, so_far[np.arange(len(games)), leaders])
            racing[games, 1:] &= (gain + _KEEP_MARGIN * error >= 0)[:, 1:]
            games = games[racing[games].sum(axis=1) > 1]
        return chosen

    def _roll_out(self, views: Views, candidates: Array, count: int) -> Array:
        """Roll out more worlds. Each has its own generators, so threads change no result."""
        rngs = self._rng.integers(2**64, size=(2, len(views), count), dtype=np.uint64).view(RNG)
        threads = min(self._threads or cores(), count)
        parts = np.array_split(rngs, threads, axis=2)

        def work(part: int) -> Array:
            return _rollout_points(views, candidates, self._baseline, parts[part])

        points = dict(map_in_threads(work, range(threads), threads))
        return np.concatenate([points[part] for part in range(threads)], axis=2)


def _difference(points: Array, reference: Array) -> tuple[Array, Array]:
    """Return each move's mean lead over a reference in the same worlds, and its standard error."""
    leads = points - reference[:, None]
    return leads.mean(axis=2), leads.std(axis=2, ddof=1) / np.sqrt(points.shape[2])


def inferred_states(views: Views, rngs: Array) -> Array:
    """Sample State records, from generators of the shape (2, views, worlds)."""
    worlds = blank_records(spec_of(views.setup).dtypes.state, rngs[0].size).reshape(rngs[0].shape)
    worlds["deal_rng"], worlds["play_rng"] = rngs
    rollouts.infer(records_of(views), worlds, like_ppo=False)
    return worlds


def _rollout_points(views: Views, candidates: Array, baseline: Agent, rngs: Array) -> Array:
    worlds = States(views.setup, inferred_states(views, rngs).reshape(-1))
    return move_values(Rollouts(baseline), worlds, candidates)


@functools.lru_cache(maxsize=64)
def _compile(setup: Setup) -> None:
    """Compile the rollouts here, where Ctrl-C can stop it, and not in the threads."""
    anyone, rngs = ScriptedAgent("random", setup.game), np.zeros((2, 1, 1), RNG)
    _rollout_points(first_views(setup), np.full((1, 1), NO_MOVE), anyone, rngs)
