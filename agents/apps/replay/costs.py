"""A replay lists the costliest moves that a review finds."""

import contextlib
from collections.abc import Sequence

from agents.analysis.judge import MATCH, POINTS, Judge
from agents.analysis.losses import DEFAULT_WORLDS
from agents.analysis.reviews import Decision, review_by
from agents.analysis.sources import Source
from agents.apps.pages.panels import Data
from agents.apps.replay.opinions import move_data
from agents.apps.replay.steps import ReplayStep
from agents.players.entrants import Entrant
from agents.players.network.opinions import NetworkAgent
from rummy_env import Follower, GameRecord, InvalidInput, Setup, View
from rummy_env.display.scorer import scorer_for
from rummy_env.errors import printable
from rummy_env.lowlevel import Scoring, spec_of

_MIN_WORLDS = 16
_MOVES_PLAYED_ON = 200_000
"""A long game gets fewer worlds, so that playing on from all its decisions takes about so many
moves, and nobody waits long."""


def judge_among(entrants: Sequence[Entrant], setup: Setup, other_rules: bool) -> Judge:
    """Return the first network that can judge, or else the default judge. In a match it values the
    probability of winning, if it has a model of that."""
    judge = None
    for entrant in entrants:
        network = getattr(entrant.agent, "policy", entrant.agent)
        if judge is None and isinstance(network, NetworkAgent):
            with contextlib.suppress(InvalidInput):  # It may sample its moves, say.
                judge = Judge(setup, Entrant(printable(network.name), network))
    judge = judge or Judge(setup, other_rules=other_rules)
    if setup.episode != "match":
        return judge
    of_match = Judge(setup, judge.entrant, unit=MATCH)
    return judge if of_match.plays_to_match_end else of_match


def counts_other_points(unit: str, view: View) -> bool:
    """Return whether values include winnings that the score sheet never shows, as in a pool."""
    has_winnings = spec_of(view.setup).scoring == Scoring.PAYMENTS
    return unit == POINTS and has_winnings and scorer_for(view).are_penalties


def costs_data(
    judge: Judge, game: GameRecord | Follower, steps: Sequence[ReplayStep], seats: Sequence[int]
) -> Data:
    """Review each of these seats, and return the costliest moves as `worst_data` does."""
    if counts_other_points(judge.unit, steps[0].views[0]):
        meaning = (
            f"{judge.name} counts winnings that this score sheet does not, so it puts no cost on "
            "a move. ≠ marks each move that it would have played differently."
        )
        return {"moves": [], "meaning": meaning, "none": ""}
    movers = [step.mover for step in steps if step.action is not None]
    hands, worst = len({step.hand for step in steps}), list[Decision]()
    for seat in sorted(set(seats) & set(movers)):
        worlds = _MOVES_PLAYED_ON * hands // (movers.count(seat) * len(movers))
        worlds = min(max(worlds, _MIN_WORLDS), DEFAULT_WORLDS)
        worst += review_by(judge, [Source(0, game, [seat])], worlds=worlds, luck=False).worst
    return worst_data(judge, worst, steps)


def worst_data(judge: Judge, worst: Sequence[Decision], steps: Sequence[ReplayStep]) -> Data:
    """Return those of a game's `worst` decisions that are among the steps, the costliest first."""
    places = {step.number: at for at, step in enumerate(steps) if step.action is not None}
    moves = [
        {
            "step": places[decision.step],
            "cost": decision.points_lost,
            "interval": decision.points_lost_ci,
            "instead": labelled(decision.view, decision.judge_move),
        }
        for decision in sorted(worst, key=lambda decision: -decision.points_lost)
        if decision.step in places
    ]
    against = f"against the move of {judge.name}, with its 95% interval."
    meaning = f"Each cost is in percentage points of winning the match, {against}"
    if judge.unit == POINTS:
        meaning = (
            f"Each cost is in zero-sum points, {against} Those set a score against the others', "
            "so a cost may exceed the score sheet."
        )
    none = f"{judge.name} finds no move that was clearly a mistake."
    return {"moves": moves, "meaning": meaning, "none": none}


def labelled(view: View, move: str) -> Data:
    """Return the `move_data` of a review's text move."""
    action = next(own for own in view.legal_actions() if view.action_name(own) == move)
    return move_data(view, action)
