"""Search on a network, for any game. It plays on the public batches of worlds."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from agents.players.network.opinions import NetworkAgent
from agents.players.search.worlds import plausible_worlds, reads_rivals
from rummy_env import Agent, Batch, View, Views
from rummy_env.jit import Array

DEFAULT_WORLDS = 160

_MAX_MOVES = 4


class _Trust(NamedTuple):
    """In the network's policy."""

    least_chance: float
    """Of a move that is to be tried."""
    anchor: float
    """What a nat of a move's probability is worth, as a share of the values' spread over worlds."""


_BOLD = _Trust(least_chance=1e-5, anchor=0.028)
"""A trained policy is far surer than it has reason to be."""

_CAUTIOUS = _Trust(least_chance=0.03, anchor=0.06)
"""Where worlds are not fitted to the rivals' play, their hands are too poor, and a bold search
loses to its own network."""

_DECISIONS_AHEAD = 3
"""The network's value of a move is its mean over so many of the seat's next decisions."""

_RIVALS_SAY = 0.3
"""Between two sides, the share of a value that comes from the other side's latest one. Only that
one sees what a move did for their cards."""

_HOPE = 1.5
"""A move stays in the race while it is within so many standard errors of the leader."""

_FIRST_ROUND = 10
_WORLDS_AT_ONCE = 4096


class NetworkSearchAgent(Agent):
    """Tries the network's likeliest moves in the same sampled worlds, with the network in every
    seat, and plays the best by its value plus a share of its log probability.

    The moves race: each round doubles the worlds, and drops the moves that have fallen behind. The
    network's own move is never dropped, so that a few lucky worlds cannot overrule it.
    """

    def __init__(self, name: str, policy: NetworkAgent, worlds: int, own_seed: int | None) -> None:
        self.name, self.policy, self.worlds, self._own_seed = name, policy, worlds, own_seed
        self.history = getattr(policy, "history", 0)
        self._rng = np.random.default_rng(own_seed)

    @property
    def version(self) -> int | None:
        """That of `ppo`, if that is its network."""
        return getattr(self.policy, "version", None)

    def with_seed(self, seed: int | None) -> Self:
        self.policy.with_seed(seed)  # It checks the seed.
        seeds = [each for each in (seed, self._own_seed) if each is not None]
        return self._with_generator(np.random.default_rng(seeds or None))

    def _branch(self) -> Self:
        return self._with_generator(copy.deepcopy(self._rng))

    def _with_generator(self, rng: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin._rng = rng
        return twin

    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        opinion = self.policy.opinion(views)
        moves = np.argsort(-opinion.probabilities, axis=1, kind="stable")[:, :_MAX_MOVES]
        chances = np.take_along_axis(opinion.probabilities, moves, axis=1)
        trust = _BOLD if reads_rivals(views.setup) else _CAUTIOUS
        is_tried = chances > trust.least_chance
        priors = trust.anchor * np.log(chances, out=np.full(moves.shape, -np.inf), where=is_tried)
        actions, unsure = moves[:, 0].copy(), np.flatnonzero(is_tried[:, 1])
        horizon = _DECISIONS_AHEAD if opinion.values_are_returns else None
        size = max(1, _WORLDS_AT_ONCE // self.worlds)
        for rows in (unsure[start : start + size] for start in range(0, len(unsure), size)):
            actions[rows] = moves[rows, self._race(views[rows], moves[rows], priors[rows], horizon)]
        return actions

    def warm_up(self, views: Views) -> None:
        """Compile all that a search may need, by playing a hand out."""
        self._values(self._trials(views, np.zeros(1, np.int64), 1), self.policy.act(views), None)

    def gaps(self, views: Views, better: Array, worse: Array, values_are_returns: bool) -> Array:
        """float64 [views, worlds]: by how much one action of each view beats another."""
        found, size = np.zeros((len(views), self.worlds)), max(1, _WORLDS_AT_ONCE // self.worlds)
        horizon = _DECISIONS_AHEAD if values_are_returns else None
        for rows in (slice(start, start + size) for start in range(0, len(views), size)):
            some = views[rows]
            trials = self._trials(some, np.tile(np.arange(len(some)), 2), self.worlds)
            actions = np.concatenate([better[rows], worse[rows]]).repeat(self.worlds)
            first, second = self._values(trials, actions, horizon).reshape(2, len(some), -1)
            found[rows] = first - second
        return found

    def _race(self, views: Views, moves: Array, priors: Array, horizon: int | None) -> Array:
        """The place of each view's winner among its moves."""
        games, racing = np.arange(len(views)), np.isfinite(priors)
        values, priors = np.zeros((*moves.shape, self.worlds)), np.where(racing, priors, 0)
        winners, done = np.zeros(len(views), np.int64), 0
        while len(games) and done < self.worlds:
            upto = min(max(2 * done, _FIRST_ROUND), self.worlds)
            game, place = np.nonzero(racing[games])
            trials = self._trials(views[games], game, upto - done)
            found = self._values(trials, moves[games[game], place].repeat(upto - done), horizon)
            values[games[game], place, done:upto] = found.reshape(len(game), -1)
            so_far, done = values[games, :, :upto], upto
            spread = so_far[np.arange(len(games)), winners[games]].std(axis=1, keepdims=True)
            merits = so_far + (spread * priors[games])[:, :, None]
            winners[games] = np.where(racing[games], merits.mean(axis=2), -np.inf).argmax(axis=1)
            leads = merits - merits[np.arange(len(games)), winners[games], None]
            errors = leads.std(axis=2, ddof=1) / np.sqrt(upto)
            racing[games] &= leads.mean(axis=2) + _HOPE * errors >= 0
            racing[games, 0] = True
            games = games[racing[games].sum(axis=1) > 1]
        return winners

    def _trials(self, views: Views, whose: Array, count: int) -> Batch:
        """So many worlds for each view that `whose` numbers; the same ones each time it does."""
        seed = int(self._rng.integers(2**63))
        worlds = plausible_worlds(views, count, seed, observation="none", rivals="ppo")
        return worlds.take((count * whose[:, None] + np.arange(count)).ravel())

    def _values(self, trials: Batch, actions: Array, horizon: int | None) -> Array:
        """What each action is worth to the seat that makes it. With no `horizon`, that is what
        the hand pays when it has been played out."""
        views, rows = trials.views(), np.arange(len(trials))
        seats, values, weights_left = views.seat, np.zeros(len(rows)), np.ones(len(rows))
        rivals_values, sides = np.full(len(rows), np.nan), views.setup.sides
        while True:
            step = trials.step(actions)
            has_ended, before, views = step.end_reason != 0, views, trials.views()
            if has_ended.any():
                ended = rows[has_ended]
                paid = self.policy.earned(before[has_ended], views[has_ended])
                values[ended] += weights_left[ended] * paid[np.arange(len(ended)), seats[ended]]
            going = np.flatnonzero(~has_ended)
            if not len(going):
                return values
            opinion = self.policy.opinion(views[going] if has_ended.any() else views)
            if horizon:
                places = step.seat[going] - seats[rows[going]]
                is_rival = (places % sides != 0) & (sides == 2)
                rivals_values[rows[going[is_rival]]] = opinion.values[is_rival]
                back, own = rows[going[places == 0]], opinion.values[places == 0]
                second_opinion = np.nan_to_num(-rivals_values[back] - own)
                values[back] += (own + _RIVALS_SAY * second_opinion) / horizon
                weights_left[back] -= 1 / horizon
            goes_on = weights_left[rows[going]] > 1e-9
            if not goes_on.any():
                return values
            actions = opinion.probabilities.argmax(axis=1)[goes_on]
            if len(actions) < len(rows):
                trials, rows = trials.take(going[goes_on]), rows[going[goes_on]]
                views = trials.views()
