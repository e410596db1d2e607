"""Asking an agent that may raise or break the rules, and finding the games in which it does."""

import numpy as np

from agents.arena.entrants import unwrapped
from agents.players.adapters.own import ArrayFunction, OwnAgent
from agents.players.network.agent import OtherRules
from rummy_env import Agent, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import as_actions, illegal_actions, illegal_move

_FAILURES = (Exception, SystemExit)
_LONGEST_ERROR = 300


def ask(agent: Agent, views: Views) -> tuple[Array, dict[int, str]]:
    """The actions, and by index what went wrong where there is no legal one."""
    if isinstance(agent, OwnAgent):
        with agent.seeded():  # Once for the batch, and not for each move.
            return ask(agent.player, views)
    actions, errors = np.zeros(len(views), np.int64), dict[int, str]()
    if _answers_singly(agent):
        for index, view in enumerate(views):
            try:
                actions[index] = _one_action(agent, view)
            except OtherRules:  # It would forfeit every game, and say nothing of the agent.
                raise
            except _FAILURES as error:
                errors[index] = _described(error)
    else:
        _ask_together(agent, views, np.arange(len(views)), actions, errors)
    for index in np.flatnonzero(illegal_actions(views, actions)).tolist():
        if index not in errors:
            errors[index] = _described(illegal_move(views, actions, index))
    return actions, errors


def _answers_singly(agent: Agent) -> bool:
    """Then it is asked each question once, and a failure is exactly that game's."""
    player = unwrapped(agent)
    loops = (None, Agent.act, ArrayFunction.act)
    return getattr(type(player), "act", getattr(player, "act", None)) in loops


def _one_action(agent: Agent, view: View) -> int:
    action = agent.choose(view)
    return action if type(action) is int else as_actions([action], 1)[0]


def _ask_together(
    agent: Agent, views: Views, indices: Array, actions: Array, errors: dict[int, str]
) -> None:
    """A batch that fails is halved until the games at fault stand alone."""
    try:
        actions[indices] = as_actions(agent.act(views[indices]), len(indices))
        return
    except OtherRules:
        raise
    except _FAILURES as error:
        failure, known = _described(error), len(errors)
    if len(indices) > 1:
        for half in np.array_split(indices, 2):
            _ask_together(agent, views, half, actions, errors)
    if len(errors) == known:  # A failure that does not recur still costs one game.
        errors[int(indices[0])] = failure


def _described(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_ERROR]
