"""A replay shows what some agents would do at each decision."""

import warnings
from collections.abc import Sequence

from agents.analysis.judge import default_agent
from agents.apps.pages.panels import Data
from agents.apps.replay.steps import ReplayStep
from agents.players.asking import ask, reasons
from agents.players.entrants import Entrant, enter
from agents.players.names import PRETRAINED
from agents.players.network.opinions import NetworkAgent
from agents.players.network.pretrained import has_weights_for
from rummy_env import Setup, View, Views
from rummy_env.display.guide import guide_for
from rummy_env.jit import Array

_MIN_LISTED = 3
_MIN_PROBABILITY = 0.001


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
