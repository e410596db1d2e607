"""A judge is an agent that gives its opinion of each decision, and finds the costliest ones."""

import warnings
from collections.abc import Sequence

import numpy as np

from agents.analysis.judge import default_agent
from agents.apps.pages.panels import Data
from agents.apps.replay.steps import ReplayStep
from agents.players.asking import ask, reasons
from agents.players.entrants import Entrant, enter
from agents.players.names import PRETRAINED
from agents.players.network.opinions import NetworkAgent
from agents.players.network.pretrained import has_weights_for
from agents.players.search.guided import NetworkSearchAgent
from rummy_env import Setup, View, Views
from rummy_env.display.guide import guide_for
from rummy_env.display.scorer import scorer_for
from rummy_env.jit import Array

_MIN_LISTED = 3
_MIN_PROBABILITY = 0.001
_MAX_REGRETS, _WORLDS = 5, 32


def fallback_note(setup: Setup, other_rules: bool, instead: str = "") -> str:
    """Return why the default agent is not `ppo`, or "" if it is. `instead` says what happens."""
    if (name := default_agent(setup, other_rules)) == PRETRAINED:
        return ""
    instead = instead or f"replays show the opinions of {name}"
    if not has_weights_for(setup):
        return f"There is no ppo for this table, so {instead}."
    return (
        f"No benchmark has shown ppo to be as good as {name} under these rules, so {instead}. "
        "--other-rules brings ppo back."
    )


def default_judge(setup: Setup, other_rules: bool) -> tuple[Entrant, str]:
    """Return the default agent, loaded, and its `fallback_note`."""
    (judge,) = enter(setup, [default_agent(setup, other_rules)], other_rules=other_rules)
    return judge, fallback_note(setup, other_rules)


def move_data(view: View, action: int) -> Data:
    offer = guide_for(view).offer_for(action)
    return {"action": action, "label": offer.label, "cards": offer.cards, "place": offer.place}


def opinions_data(entrant: Entrant, steps: Sequence[ReplayStep], seats: Sequence[int]) -> Data:
    """Return a judge's opinion of each decision of these seats, by the step's index."""
    decisions = {
        number: (step.views[step.mover], step.action)
        for number, step in enumerate(steps)
        if step.action is not None and step.mover in seats
    }
    data: Data = {"name": entrant.name, "unit": None, "opinions": {}}
    if not decisions:
        return data
    agent, views = entrant.agent.with_seed(0), Views.of([view for view, _ in decisions.values()])
    if isinstance(agent, NetworkAgent):
        opinion = agent.opinion(views)
        data["unit"] = {"name": opinion.value_unit, "meaning": opinion.value_meaning}
        each = zip(decisions.values(), opinion.probabilities, opinion.values, strict=True)
        opinions = [
            _policy_data(*decision, own) | {"value": round(float(value), 3)}
            for decision, own, value in each
        ]
    else:
        choices, failures = ask(agent, views)
        errors = reasons(failures)
        opinions = [
            {"error": errors[row]} if row in errors else {"moves": [move_data(view, choice)]}
            for row, (view, choice) in enumerate(zip(views, choices.tolist(), strict=True))
        ]
        if errors:
            message = f"{entrant.name} failed at {len(errors)} decision(s): {errors[min(errors)]}"
            warnings.warn(message, stacklevel=1)
    return data | {"opinions": dict(zip(decisions, opinions, strict=True))}


def _policy_data(view: View, played: int, probabilities: Array) -> Data:
    """List the likeliest moves first. The move that was played wins a tie, and is always listed."""
    ranked = sorted(view.legal_actions(), key=lambda move: (-probabilities[move], move != played))
    moves = [
        move_data(view, action) | {"probability": round(float(probabilities[action]), 5)}
        for rank, action in enumerate(ranked)
        if rank < _MIN_LISTED or probabilities[action] >= _MIN_PROBABILITY or action == played
    ]
    return {"moves": moves, "unlisted": len(ranked) - len(moves)}


def regrets_data(judge: Entrant, steps: Sequence[ReplayStep], seat: int) -> Data:
    """Return the seat's costliest `moves`, the worst first, and the `meaning` of their costs. A
    move is listed only if its cost is above one standard error."""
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
    # In a pool, say, a cost would include winnings that no score sheet ever shows.
    if unit == "points" and any(scorer_for(end).score_changes() != end.points for end in ends):
        return _without_costs(f"{judge.name} counts winnings that this score sheet does not")
    probabilities = opinion.probabilities
    other = np.flatnonzero(probabilities[np.arange(len(own)), played] < probabilities.max(axis=1))
    search = NetworkSearchAgent(network.name, network, _WORLDS, own_seed=0)
    best = probabilities[other].argmax(axis=1)
    gaps = search.gaps(views[other], best, played[other], opinion.values_are_returns)
    costs, errors = gaps.mean(axis=1), gaps.std(axis=1, ddof=1) / np.sqrt(_WORLDS)
    costly = [row for row in np.argsort(-costs, kind="stable") if costs[row] > errors[row]]
    moves = [{"step": own[other[row]], "cost": float(costs[row])} for row in costly[:_MAX_REGRETS]]
    if not moves:
        return {"moves": [], "meaning": f"{judge.name} finds no move that was clearly a mistake."}
    meaning = f"compared with the move of {judge.name}. This is an estimate from its values."
    if unit == "points":
        unit = "zero-sum points"
        meaning += " It sets your score against the others', so it may exceed the score sheet."
    return {"moves": moves, "meaning": f"Each cost is in {unit}, {meaning}"}


def _without_costs(reason: str) -> Data:
    marks = "≠ marks each move that it would have played differently."
    return {"moves": [], "meaning": f"{reason}, so it puts no cost on a move. {marks}"}
