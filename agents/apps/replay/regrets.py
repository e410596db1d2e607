"""The moves at which a seat gave up most, by a network's values."""

from collections.abc import Sequence

import numpy as np

from agents.apps.pages.panels import Data
from agents.apps.replay.steps import Step
from agents.players.network_search import NetworkSearchAgent
from agents.players.opinions import NetworkAgent
from rummy_env import Views

_MOST_LISTED, _WORLDS = 5, 32


def regrets_data(network: NetworkAgent, steps: Sequence[Step], seat: int) -> Data:
    """The costliest first. A move counts only if its cost is over one standard error."""
    own = [at for at, step in enumerate(steps) if step.action is not None and step.mover == seat]
    if not own:
        return {"unit": "", "moves": []}
    views = Views.of([steps[at].views[seat] for at in own])
    opinion, played = network.opinion(views), np.array([steps[at].action for at in own])
    chances = opinion.probabilities
    other = np.flatnonzero(chances[np.arange(len(own)), played] < chances.max(axis=1))
    search = NetworkSearchAgent(network.name, network, _WORLDS, own_seed=0)
    best = chances[other].argmax(axis=1)
    gaps = search.gaps(views[other], best, played[other], opinion.values_are_returns)
    costs, errors = gaps.mean(axis=1), gaps.std(axis=1, ddof=1) / np.sqrt(_WORLDS)
    costly = [row for row in np.argsort(-costs, kind="stable") if costs[row] > errors[row]]
    moves = [{"step": own[other[row]], "cost": float(costs[row])} for row in costly[:_MOST_LISTED]]
    return {"unit": opinion.value_unit if opinion.values_are_returns else "points", "moves": moves}
