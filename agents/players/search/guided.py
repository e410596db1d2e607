"""This search is guided by a network. It plays any game, on batches of sampled worlds."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from agents.players.network.opinions import NetworkAgent
from agents.players.search.values import NO_MOVE, Rollouts, move_values
from agents.players.search.worlds import plausible_worlds, reads_rivals
from rummy_env import Agent, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import states_of

DEFAULT_WORLDS = 160

_MAX_MOVES = 4


class _Prior(NamedTuple):
    """These numbers say how far the search trusts the network's policy."""

    min_probability: float
    """The search considers only moves above this probability."""
    weight: float
    """A move's log probability is multiplied by this and by the values' standard deviation."""


_WEAK_PRIOR = _Prior(min_probability=1e-5, weight=0.028)
"""A trained policy is far more confident than it should be."""

_STRONG_PRIOR = _Prior(min_probability=0.03, weight=0.06)
"""Where worlds are not weighted by the opponents' play, the opponents' hands are too poor, and a
search with the weak prior loses to its own network."""

_HORIZON = 3
"""A move's value is the mean of the network's values at this many of the seat's next decisions."""

_MAX_STANDARD_ERRORS = 1.5
"""A move stays in the race while it is no further than this behind the leader."""

_FIRST_ROUND = 10
_WORLDS_AT_ONCE = 4096


class NetworkSearchAgent(Agent):
    """The agent tries the network's most probable moves in the same sampled worlds.

    The network plays every seat. A move's score is its value plus a weight times its log
    probability. The moves race: each round doubles the worlds, and drops the moves that are behind.
    The network's own move is never dropped, so that a few lucky worlds cannot overrule it.
    """

    def __init__(self, name: str, policy: NetworkAgent, worlds: int, own_seed: int | None) -> None:
        self.name, self.policy, self.worlds, self._own_seed = name, policy, worlds, own_seed
        self.history = getattr(policy, "history", 0)
        self._rng = np.random.default_rng(own_seed)

    @property
    def version(self) -> int | None:
        """Return the version of `ppo`, if that is the network."""
        return getattr(self.policy, "version", None)

    def with_seed(self, seed: int | None) -> Self:
        self.policy.with_seed(seed)  # It checks the seed.
        seeds = [each for each in (seed, self._own_seed) if each is not None]
        return self._with_generator(np.random.default_rng(seeds or None))

    def _branch(self) -> Self:
        return self._with_generator(copy.deepcopy(self._rng))

    def _with_generator(self, rng: np.random.Generator) -> Self:
        clone = copy.copy(self)
        clone._rng = rng
        return clone

    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        opinion = self.policy.opinion(views)
        moves = np.argsort(-opinion.probabilities, axis=1, kind="stable")[:, :_MAX_MOVES]
        probs = np.take_along_axis(opinion.probabilities, moves, axis=1)
        prior = _WEAK_PRIOR if reads_rivals(views.setup) else _STRONG_PRIOR
        is_tried = probs > prior.min_probability
        priors = prior.weight * np.log(probs, out=np.full(moves.shape, -np.inf), where=is_tried)
        actions, unsure = moves[:, 0].copy(), np.flatnonzero(is_tried[:, 1])
        horizon = _HORIZON if opinion.values_are_returns else None
        size = max(1, _WORLDS_AT_ONCE // self.worlds)
        for rows in (unsure[start : start + size] for start in range(0, len(unsure), size)):
            actions[rows] = moves[rows, self._race(views[rows], moves[rows], priors[rows], horizon)]
        return actions

    def warm_up(self, views: Views) -> None:
        """Compile all that a search may need, by playing a hand out."""
        self._values(views, self.policy.act(views)[:, None], 1, None)

    def _race(self, views: Views, moves: Array, priors: Array, horizon: int | None) -> Array:
        """Return the index of each view's winner among its moves."""
        games, racing = np.arange(len(views)), np.isfinite(priors)
        values, priors = np.zeros((*moves.shape, self.worlds)), np.where(racing, priors, 0)
        winners, done = np.zeros(len(views), np.int64), 0
        while len(games) and done < self.worlds:
            upto = min(max(2 * done, _FIRST_ROUND), self.worlds)
            tried = np.where(racing[games], moves[games], NO_MOVE)
            values[games, :, done:upto] = self._values(views[games], tried, upto - done, horizon)
            so_far, done = values[games, :, :upto], upto
            std = so_far[np.arange(len(games)), winners[games]].std(axis=1, keepdims=True)
            scores = so_far + (std * priors[games])[:, :, None]
            winners[games] = np.where(racing[games], scores.mean(axis=2), -np.inf).argmax(axis=1)
            leads = scores - scores[np.arange(len(games)), winners[games], None]
            errors = leads.std(axis=2, ddof=1) / np.sqrt(upto)
            racing[games] &= leads.mean(axis=2) + _MAX_STANDARD_ERRORS * errors >= 0
            racing[games, 0] = True
            games = games[racing[games].sum(axis=1) > 1]
        return winners

    def _values(self, views: Views, moves: Array, count: int, horizon: int | None) -> Array:
        seed = int(self._rng.integers(2**63))
        worlds = plausible_worlds(views, count, seed, observation="none", rivals="ppo")
        how = Rollouts(self.policy, self.policy.earned, horizon)
        return move_values(how, states_of(worlds), moves)
