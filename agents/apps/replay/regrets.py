"""The moves at which a seat gave up most, by a network's values."""

from collections.abc import Sequence

import numpy as np

from agents.apps.pages.panels import Data
from agents.apps.replay.steps import Step
from agents.arena.entrants import Entrant
from agents.players.network.opinions import NetworkAgent
from agents.players.search.guided import NetworkSearchAgent
from rummy_env import Views
from rummy_env.display.scorer import scorer_for

_MAX_LISTED, _WORLDS = 5, 32


def regrets_data(judge: Entrant, steps: Sequence[Step], seat: int) -> Data:
    """The `moves`, the costliest first, and their `meaning`. A move counts only if its cost is
    over one standard error."""
    network = judge.agent
    if not isinstance(network, NetworkAgent):
        return _without_costs(f"{judge.name} has no values")
    own = [at for at, step in enumerate(steps) if step.action is not None and step.mover == seat]
    if not own:
        return {"moves": [], "meaning": "You made no move."}
    views = Views.of([steps[at].views[seat] for at in own])
    opinion, played = network.opinion(views), np.array([steps[at].action for at in own])
    unit = opinion.value_unit if opinion.values_are_returns else "points"
    ends = [step.scored for step in steps if step.scored]
    # In a pool, say, a cost would include winnings that no score sheet ever credits.
    if unit == "points" and any(scorer_for(end).tally() != end.points for end in ends):
        return _without_costs(f"{judge.name} counts winnings that this score sheet does not")
    chances = opinion.probabilities
    other = np.flatnonzero(chances[np.arange(len(own)), played] < chances.max(axis=1))
    search = NetworkSearchAgent(network.name, network, _WORLDS, own_seed=0)
    best = chances[other].argmax(axis=1)
    gaps = search.gaps(views[other], best, played[other], opinion.values_are_returns)
    costs, errors = gaps.mean(axis=1), gaps.std(axis=1, ddof=1) / np.sqrt(_WORLDS)
    costly = [row for row in np.argsort(-costs, kind="stable") if costs[row] > errors[row]]
    moves = [{"step": own[other[row]], "cost": float(costs[row])} for row in costly[:_MAX_LISTED]]
    if not moves:
        return {
            "moves": [],
            "meaning": f"{judge.name} finds no move that clearly gave anything up.",
        }
    meaning = f"beside the choice of {judge.name}: an estimate from its values."
    if unit == "points":
        unit = "zero-sum points"
        meaning += " They set your score against the others', so may exceed the score sheet's."
    return {"moves": moves, "meaning": f"What each gave up, in {unit}, {meaning}"}


def _without_costs(reason: str) -> Data:
    marks = "≠ marks each move that it would have played otherwise."
    return {"moves": [], "meaning": f"{reason}, so it puts no cost on a move. {marks}"}
