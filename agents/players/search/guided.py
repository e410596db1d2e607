"""This search is guided by a network. It plays any game, on batches of sampled worlds."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from agents.players.importing import Source
from agents.players.names import NEWEST_NETWORK_SEARCH
from agents.players.network.opinions import NetworkAgent
from agents.players.search.values import NO_MOVE, Rollouts, move_values
from agents.players.search.worlds import plausible_worlds, reads_rivals
from agents.seeds import next_seed
from rummy_env import Agent, Setup, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import States, states_of

DEFAULT_WORLDS = 160


class _Recipe(NamedTuple):
    """These numbers say which moves a version tries, and how far it trusts the network."""

    max_moves: int
    min_probability: float
    """The search considers only moves above this probability."""
    prior_weight: float
    """A move's log probability is multiplied by this and by the values' standard deviation. It is
    small, since a trained policy is far more confident than it should be."""
    first_round: int
    look_ahead: dict[str, Any]
    """These fields of `Rollouts` apply if the network's values are returns."""
    has_belief: bool = False
    """The worlds then come from a belief, and their stocks are kept in step."""


_WITH_CLUES = _Recipe(
    max_moves=4, min_probability=1e-5, prior_weight=0.028, first_round=10, look_ahead={"horizon": 3}
)
_WITH_EVEN_ODDS = _WITH_CLUES._replace(min_probability=0.03, prior_weight=0.06)
"""Version 1 has clues to the opponents' hands in only some games. Elsewhere those hands are too
poor, and a search that trusts its worlds loses to its own network."""
_WITH_BELIEF = _Recipe(
    max_moves=5,
    min_probability=1e-5,
    prior_weight=0.014,
    first_round=20,
    look_ahead={"turns": 2},
    has_belief=True,
)
"""Version 2 looks ahead by turns, since decisions within one turn of melding only repeat the
network's errors. More turns add more noise than they remove error."""
_BELIEF_VERSION = 1

_MAX_STANDARD_ERRORS = 1.5
"""A move stays in the race while it is no further than this behind the leader."""

_WORLDS_AT_ONCE = 4096

_Sampler = Callable[[Array, int, int], States]
"""Given the rows of some views, it returns their worlds with the numbers from one to another."""


class NetworkSearchAgent(Agent):
    """The agent tries the network's most probable moves in the same sampled worlds.

    The network plays every seat. A move's score is its value plus a weight times its log
    probability. The moves race: each round doubles the worlds, and drops the moves that are behind.
    The network's own move is never dropped, so that a few lucky worlds cannot overrule it.
    """

    def __init__(
        self,
        name: str,
        policy: NetworkAgent,
        worlds: int,
        own_seed: int | None,
        search_version: int = NEWEST_NETWORK_SEARCH,
        belief: Source | None = None,
    ) -> None:
        self.name, self.policy, self.worlds, self._own_seed = name, policy, worlds, own_seed
        self.search_version, self.belief = search_version, belief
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
        opinion, recipe = self.policy.opinion(views), self._recipe(views.setup)
        moves = np.argsort(-opinion.probabilities, axis=1, kind="stable")[:, : recipe.max_moves]
        probs = np.take_along_axis(opinion.probabilities, moves, axis=1)
        is_tried = probs > recipe.min_probability
        logs = np.log(probs, out=np.full(moves.shape, -np.inf), where=is_tried)
        actions, unsure = moves[:, 0].copy(), np.flatnonzero(is_tried[:, 1])
        how = self._rollouts(recipe, opinion.values_are_returns)
        size = _WORLDS_AT_ONCE // self.worlds or 1
        for rows in (unsure[start : start + size] for start in range(0, len(unsure), size)):
            sampler = self._sampler(recipe, views[rows])
            winners = self._race(recipe, how, sampler, moves[rows], logs[rows])
            actions[rows] = moves[rows, winners]
        return actions

    def warm_up(self, views: Views) -> None:
        """Compile all that a search may need, by playing a hand out."""
        recipe, moves = self._recipe(views.setup), self.policy.act(views)[:, None]
        worlds = self._sampler(recipe, views)(np.arange(len(views)), 0, 1)
        move_values(self._rollouts(recipe, has_values=False), worlds, moves)

    def _recipe(self, setup: Setup) -> _Recipe:
        if self.search_version > 1:
            return _WITH_BELIEF
        return _WITH_CLUES if reads_rivals(setup) else _WITH_EVEN_ODDS

    def _rollouts(self, recipe: _Recipe, has_values: bool) -> Rollouts:
        how = Rollouts(self.policy, self.policy.earned, in_step=recipe.has_belief)
        return how._replace(**recipe.look_ahead) if has_values else how

    def _sampler(self, recipe: _Recipe, views: Views) -> _Sampler:
        def sample(views: Views, count: int, **how: Any) -> States:
            seed = next_seed(self._rng)
            return states_of(plausible_worlds(views, count, seed, observation="none", **how))

        if not recipe.has_belief:
            return lambda rows, start, stop: sample(views[rows], stop - start, rivals="ppo")
        # A belief costs more than its worlds, so it reads each view once for all the rounds.
        if self.belief:
            worlds = sample(views, self.worlds, belief=self.belief.find())
        else:
            worlds = sample(views, self.worlds, version=_BELIEF_VERSION)
        numbers = worlds.all_rows.reshape(len(views), -1)
        return lambda rows, start, stop: worlds.take(numbers[rows, start:stop].ravel())

    def _race(
        self, recipe: _Recipe, how: Rollouts, sampler: _Sampler, moves: Array, logs: Array
    ) -> Array:
        """Return the index of each position's winner. `logs` are the moves' log probabilities."""
        games, racing = np.arange(len(moves)), np.isfinite(logs)
        values = np.zeros((*moves.shape, self.worlds))
        priors = np.where(racing, recipe.prior_weight * logs, 0)
        winners, done = np.zeros(len(moves), np.int64), 0
        while len(games) and done < self.worlds:
            upto = min(max(2 * done, recipe.first_round), self.worlds)
            tried = np.where(racing[games], moves[games], NO_MOVE)
            values[games, :, done:upto] = move_values(how, sampler(games, done, upto), tried)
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
