"""A judge is an agent that values a move by playing on from it, in every seat."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.players.adapters.own import unwrapped
from agents.players.adapters.program import ProgramAgent
from agents.players.entrants import Entrant, enter
from agents.players.loading import temperature_of, usual_agent
from agents.players.names import PRETRAINED, SEARCH_BASELINE
from agents.players.network.agent import PPOAgent
from agents.players.network.opinions import NetworkAgent, win_model_of
from agents.players.network.pretrained import PretrainedAgent, has_weights_for
from agents.players.network.win_probability import WinProbability, standings_of, win_shares
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.flat import SearchAgent
from agents.players.search.guided import NetworkSearchAgent
from agents.players.search.values import Rollouts, best_moves, move_values
from agents.players.search.worlds import plausible_worlds
from agents.seeds import next_seed
from rummy_env import Agent, InvalidInput, Setup, Views
from rummy_env.errors import flag, one_of
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    Status,
    history_requested,
    records_of,
    remembers,
    states_of,
    with_history,
    without_history,
)
from rummy_env.threads import cores, map_in_threads

POINTS, MATCH = UNITS = ("points", "match")
MAX_WORLDS = 10**6

_ROLLOUTS_AT_ONCE = 2048


def default_agent(setup: Setup, other_rules: bool) -> str:
    """Return the name of the agent that judges, hints and gives opinions when none is named."""
    return PRETRAINED if other_rules and has_weights_for(setup) else usual_agent(setup)


class Judge:
    """A judge values moves under one setup.

    Args:
        agent: This is anything that `load` takes, an `Entrant`, or None for the `default_agent`.
            A search stands for the agent that plays its rollouts.
        unit: Values are the hand's zero-sum "points", or the probability of winning the "match".
        threads: They change no result. By default there is one for each core.
    """

    def __init__(
        self,
        setup: Setup,
        agent: Any = None,
        *,
        unit: str = POINTS,
        other_rules: bool = False,
        threads: int | None = None,
    ) -> None:
        self.setup, self.unit = setup, one_of("unit", unit, UNITS)
        if self.unit == MATCH and setup.episode != "match":
            raise InvalidInput('a single hand has no match to win; give episode="match"')
        if agent is None:
            agent = default_agent(setup, flag("other_rules", other_rules))
        if not isinstance(agent, Entrant):
            (agent,) = enter(setup, [agent], other_rules=other_rules)
        self.entrant = entrant = _rollout_player(agent, setup)
        self.name, self.agent = str(entrant.name), entrant.agent
        _check_can_judge(entrant)
        self._threads = (threads or cores()) if entrant.is_thread_safe else 1
        self._rollouts = _rollouts_for(self.agent, setup, self.unit)

    @property
    def is_network(self) -> bool:
        return isinstance(self.agent, NetworkAgent)

    @property
    def plays_to_match_end(self) -> bool:
        """Return whether rollouts finish the match, since no model says who will win it."""
        return self._rollouts.to_match_end

    def plays_like(self, agent: Agent) -> bool:
        """Return whether an agent is this very network, and so makes the same move in any view."""
        ours, theirs = (_weights_of(each, self.setup) for each in (self.agent, unwrapped(agent)))
        same = (np.array_equal(array, theirs.get(name, ())) for name, array in ours.items())
        return bool(ours) and all(same)

    def rollouts(self, rng: np.random.Generator) -> Rollouts:
        return self._rollouts._replace(policy=self.agent.with_seed(next_seed(rng)))

    def own_moves(self, views: Views, rng: np.random.Generator, played: Any = None) -> Array:
        """Return the judge's moves. Where it breaks a tie at random, a move `played` wins it."""
        views = self._with_own_history(views)
        moves = np.array(best_moves(self.rollouts(rng).policy, views))
        if played is None or not isinstance(self.agent, ScriptedAgent):
            return moves
        is_tied = self.agent.action_probabilities(views)[np.arange(len(views)), played] > 0
        return np.where(is_tied, played, moves)

    def values(self, views: Views, moves: Array, count: int, rng: np.random.Generator) -> Array:
        """Value moves, given as in `move_values`, in `count` worlds from each view.

        Every world is played to its end. A network's values after a few turns would have less
        noise, but they understate some players' losses by half.
        """
        views = self._with_own_history(views)
        # The belief reads each view once in a part, so a view's worlds are split only if they must.
        repeats = math.ceil(count / max(1, _ROLLOUTS_AT_ONCE // moves.shape[1]))
        each = math.ceil(count / repeats)

        def value(rows: Array, rng: np.random.Generator) -> Array:
            seed = next_seed(rng)
            worlds = plausible_worlds(views[rows], each, seed, observation="none")
            return move_values(self.rollouts(rng), states_of(worlds), moves[rows]).transpose(
                0, 2, 1
            )

        rows = np.arange(len(views)).repeat(repeats)
        values = self.in_parts(value, rows, moves.shape[1] * each, rng)
        values = values.reshape(len(views), repeats * each, moves.shape[1])
        return values[:, :count].transpose(0, 2, 1)

    def in_parts(
        self,
        work: Callable[[Array, np.random.Generator], Array],
        rows: Array,
        rollouts_each: int,
        rng: np.random.Generator,
    ) -> Array:
        """Call `work` on parts of `rows`, each with its own generator, and join the results."""
        if not len(rows):
            return np.empty(0)
        size = max(1, _ROLLOUTS_AT_ONCE // rollouts_each)
        parts = [rows[start : start + size] for start in range(0, len(rows), size)]
        rngs = rng.spawn(len(parts))

        def work_on(index: int) -> Array:
            return work(parts[index], rngs[index])

        if min(self._threads, len(parts)) == 1:
            return np.concatenate(list(map(work_on, range(len(parts)))))
        work(rows[:1], np.random.default_rng(0))  # It compiles here, where Ctrl-C can stop it.
        results = dict(map_in_threads(work_on, range(len(parts)), self._threads))
        return np.concatenate([results[index] for index in range(len(parts))])

    def _with_own_history(self, views: Views) -> Views:
        wanted = history_requested(self.agent)
        return with_history(views, wanted) if wanted else without_history(views)


def _rollout_player(entrant: Entrant, setup: Setup) -> Entrant:
    search = entrant.agent
    if isinstance(search, NetworkSearchAgent):
        return Entrant(search.policy.name, search.policy, entrant.source)
    if isinstance(search, SearchAgent):
        baseline = ScriptedAgent(SEARCH_BASELINE, setup.game, None, search.version)
        return Entrant(SEARCH_BASELINE, baseline)
    return entrant


def _check_can_judge(entrant: Entrant) -> None:
    agent = unwrapped(entrant.agent)
    if entrant.text_agents or isinstance(agent, ProgramAgent) or remembers(agent):
        raise InvalidInput(
            f"{entrant.name} cannot be the judge, which plays on from the middle of thousands of "
            "hands; give a network, a baseline, or a Python agent without memory"
        )
    if temperature_of(agent):
        raise InvalidInput(f"a judge plays its best move, so give {entrant.name} no temperature")


def _weights_of(agent: Any, setup: Setup) -> dict[str, Array]:
    """Return the weights of a built-in network that does not sample, or else nothing."""
    if temperature_of(agent):
        return {}
    network = agent.agent_for(setup) if type(agent) is PretrainedAgent else agent
    is_built_in = type(agent) in (PretrainedAgent, PPOAgent)
    return dict(network.checkpoint.arrays) if is_built_in else {}


def _rollouts_for(agent: Agent, setup: Setup, unit: str) -> Rollouts:
    if unit == POINTS:
        return Rollouts(agent)
    model = win_model_of(agent, setup)
    return Rollouts(agent, functools.partial(_win_probability, model), to_match_end=model is None)


def _win_probability(model: WinProbability | None, before: Views, after: Views) -> Array:
    """Return each seat's side's share of the match. A draw is shared."""
    players, match = after.setup.players, records_of(after)["public"]["match"]
    shares = win_shares(match["winners"][:, :players])
    if model is not None:
        goes_on = match["status"] == Status.PLAYING.value
        standings = standings_of(match, players, goes_on)
        odds = model.predict(standings) * (standings[..., 2] == 0)
        shares[goes_on] = odds / odds.sum(axis=1, keepdims=True)
    return shares * (players // after.setup.sides)
