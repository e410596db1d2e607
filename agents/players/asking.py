"""This module asks an agent that may raise or break the rules, and finds the games where it does.

Each function returns the errors by the index of their views. `CannotPlay` is raised at once.
"""

import numpy as np

from agents.players.adapters.own import ArrayFunction, OwnAgent, unwrapped
from agents.players.importing import describe_error
from rummy_env import Agent, CannotPlay, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    FailedViews,
    as_action,
    as_actions,
    end_episodes,
    history_requested,
    illegal_actions,
    illegal_move,
    remembers,
    split_answer,
    with_history,
)

Errors = dict[int, BaseException]

_FAILURES = (Exception, SystemExit)
_MAX_REASON_LENGTH = 300


def ask(agent: Agent, views: Views) -> tuple[Array, Errors]:
    """Return the actions, and an error for each view that got no legal action."""
    if isinstance(agent, OwnAgent):
        with agent.seeded():  # This is done once for the batch, and not for each move.
            return ask(agent.player, views)
    views = with_history(views, history_requested(agent))
    actions, errors = np.zeros(len(views), np.int64), Errors()
    if _acts_one_by_one(agent):
        for index, view in enumerate(views):
            try:
                actions[index] = as_action(split_answer(agent.choose(view))[0])
            except _FAILURES as error:
                errors[index] = _own_fault(error)
    else:
        _ask_batch(agent, views, np.arange(len(views)), actions, errors)
    for index in np.flatnonzero(illegal_actions(views, actions)).tolist():
        if index not in errors:
            errors[index] = illegal_move(views, actions, index)
    return actions, errors


def tell(agent: Agent, views: Views) -> Errors:
    """Give an agent the last views of its episodes, and return an error for each that it failed."""
    if isinstance(agent, OwnAgent):
        with agent.seeded():
            return tell(agent.player, views)
    indices, errors = list(range(len(views))), Errors()
    for part in [[index] for index in indices] if _acts_one_by_one(agent) else [indices]:
        try:
            end_episodes(agent, views[part])
        except _FAILURES as error:
            errors |= dict.fromkeys(part, _own_fault(error))
    return errors


def reasons(errors: Errors) -> dict[int, str]:
    """Describe each error in one short line."""
    return {index: describe_error(error)[:_MAX_REASON_LENGTH] for index, error in errors.items()}


def _acts_one_by_one(agent: Agent) -> bool:
    """Return whether `act` is a plain loop. If so, each view can be asked about just once."""
    player = unwrapped(agent)
    loops = (None, Agent.act, ArrayFunction.act)
    return getattr(type(player), "act", getattr(player, "act", None)) in loops


def _ask_batch(agent: Agent, views: Views, indices: Array, actions: Array, errors: Errors) -> None:
    """Ask about a batch. If that fails, halve it until the games at fault stand alone.

    An agent that remembers must not see a view twice, so its error counts against the whole batch.
    """
    try:
        actions[indices] = as_actions(split_answer(agent.act(views[indices]))[0], len(indices))
        return
    except FailedViews as failed:
        actions[indices] = as_actions(failed.actions, len(indices))
        errors |= {int(indices[at]): _own_fault(error) for at, error in failed.errors.items()}
        return
    except _FAILURES as error:
        failure, known = _own_fault(error), len(errors)
    if remembers(agent):
        errors |= dict.fromkeys(indices.tolist(), failure)
    elif len(indices) > 1:
        for half in np.array_split(indices, 2):
            _ask_batch(agent, views, half, actions, errors)
    if len(errors) == known:  # A failure that does not recur still costs one game.
        errors[int(indices[0])] = failure


def _own_fault(error: BaseException) -> BaseException:
    if isinstance(error, CannotPlay):
        raise error
    return error
