"""Whether search on top of gin's `ppo` beats `ppo` alone.

python benchmarks/search_on_network.py [MATCHES]

Where the policy is unsure, its likeliest moves are tried in sampled worlds. The network plays the
opponent's reply, and its critic values the position at the searcher's next decision.
"""

import sys
from typing import Any

import numpy as np

import agents
import rummy_env
from agents.arena.tables import table
from agents.players import search
from agents.players.network.pretrained import PretrainedAgent
from agents.players.network.value_unit import WIN_SCALE
from agents.training.win_chances import Standings
from rummy_env.core.states import States
from rummy_env.core.view import take
from rummy_env.engine.rng import RNG
from rummy_env.jit import Array

WORLDS, MOVES, LEAST_CHANCE, VIEWS_AT_ONCE = 32, 3, 0.03, 64
PRIOR = 0.02
"""The weight of a move's log probability, beside its value."""

SETUP = rummy_env.Setup("gin", episode="match")


class SearchOnNetwork(agents.Agent):
    def __init__(self) -> None:
        ppo = PretrainedAgent("gin").agent_for(SETUP)
        self._network, self._rng = ppo.network_for(SETUP), np.random.default_rng(0)
        self._standings = Standings(0, SETUP.players)
        self._standings.restore(ppo.checkpoint.arrays)
        agents.load("search:worlds=2", SETUP).choose(
            rummy_env.Game("gin", seed=0).view()
        )  # Compiles.

    def act(self, views: Any) -> Array:
        logits, _ = self._network(views)
        log_policy = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        moves = np.argsort(-log_policy, axis=1)[:, :MOVES]
        priors, actions = np.take_along_axis(log_policy, moves, axis=1), moves[:, 0].copy()
        likely = priors > np.log(LEAST_CHANCE)
        unsure = np.flatnonzero(likely[:, 1])
        for start in range(0, len(unsure), VIEWS_AT_ONCE):
            rows = unsure[start : start + VIEWS_AT_ONCE]
            rngs = self._rng.integers(2**64, size=(2, len(rows), WORLDS), dtype=np.uint64)
            worlds = search.inferred_states(take(views, rows), rngs.view(RNG))
            game, place = np.nonzero(likely[rows])
            trials = States(SETUP, worlds.take(game, axis=0).ravel())
            values = self._values(trials, moves[rows[game], place].repeat(WORLDS))
            merit = np.full((len(rows), MOVES), -np.inf)
            merit[game, place] = values.reshape(-1, WORLDS).mean(axis=1)
            actions[rows] = moves[rows, (merit + PRIOR * priors[rows]).argmax(axis=1)]
        return actions

    def _values(self, states: States, actions: Array) -> Array:
        rows, seats = states.all_rows, states.to_move.astype(np.int64)
        before = self._standings.chances(states.match["totals"])[rows, seats]
        values = np.zeros(len(rows))
        while len(rows):
            _, reasons, statuses = states.advance(rows, actions)
            ended, match = rows[reasons != 0], states.match
            after = self._standings.chances(match["totals"][ended])
            after = np.where(statuses[reasons != 0, None], match["winners"][ended], after)
            values[ended] = WIN_SCALE * (after[np.arange(len(ended)), seats[ended]] - before[ended])
            rows = rows[reasons == 0]
            logits, estimates = self._network(states.look(rows))
            is_back = states.to_move[rows] == seats[rows]
            values[rows[is_back]] = estimates[is_back]
            rows, actions = rows[~is_back], logits[~is_back].argmax(axis=1)
        return values


if __name__ == "__main__":
    matches = int(sys.argv[1]) if sys.argv[1:] else 2000
    results = agents.evaluate("gin", [SearchOnNetwork(), "ppo"], matches=matches)
    print(table(SETUP, [vars(results[0])]))
