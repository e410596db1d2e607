"""What agents make of a replay's decisions."""

import warnings
from collections.abc import Sequence

from agents.apps.pages.panels import Data
from agents.apps.replay.steps import Step
from agents.arena.entrants import Entrant
from agents.arena.run.forfeits import ask
from agents.players.network.opinions import NetworkAgent
from rummy_env import View, Views
from rummy_env.display.guide import guide_for
from rummy_env.jit import Array

_MIN_LISTED = 3
_UNLIKELY = 0.001


def move_data(view: View, action: int) -> Data:
    offer = guide_for(view).offer_for(action)
    return {"action": action, "label": offer.label, "cards": offer.cards, "place": offer.place}


def mind_data(entrant: Entrant, steps: Sequence[Step], seats: Sequence[int]) -> Data:
    """`thoughts` has an entry, by the step's number, for each decision of these seats."""
    asked = {
        number: (step.views[step.mover], step.action)
        for number, step in enumerate(steps)
        if step.action is not None and step.mover in seats
    }
    mind: Data = {"name": entrant.name, "unit": None, "thoughts": {}}
    if not asked:
        return mind
    agent, views = entrant.agent.with_seed(0), Views.of([view for view, _ in asked.values()])
    if isinstance(agent, NetworkAgent):
        opinion = agent.opinion(views)
        mind["unit"] = {"name": opinion.value_unit, "meaning": opinion.value_meaning}
        each = zip(asked.values(), opinion.probabilities, opinion.values, strict=True)
        thoughts = [
            _weighed(*decision, own) | {"value": round(float(value), 3)}
            for decision, own, value in each
        ]
    else:
        choices, errors = ask(agent, views)
        thoughts = [
            {"error": errors[row]} if row in errors else {"moves": [move_data(view, choice)]}
            for row, (view, choice) in enumerate(zip(views, choices.tolist(), strict=True))
        ]
        if errors:
            message = f"{entrant.name} failed at {len(errors)} decision(s): {errors[min(errors)]}"
            warnings.warn(message, stacklevel=1)
    return mind | {"thoughts": dict(zip(asked, thoughts, strict=True))}


def _weighed(view: View, played: int, probabilities: Array) -> Data:
    """The likeliest move comes first, and among equals the one played, which is always listed."""
    ranked = sorted(view.legal_actions(), key=lambda move: (-probabilities[move], move != played))
    moves = [
        move_data(view, action) | {"probability": round(float(probabilities[action]), 5)}
        for rank, action in enumerate(ranked)
        if rank < _MIN_LISTED or probabilities[action] >= _UNLIKELY or action == played
    ]
    return {"moves": moves, "unlisted": len(ranked) - len(moves)}
