"""This module offers what `search` believes about hidden cards, for use in your own search."""

import numpy as np

from agents.players.names import PRETRAINED, SEARCH_BASELINE
from agents.players.scripted import rollouts
from agents.players.scripted.agent import baseline_names
from rummy_env import Batch, InvalidInput, Setup, Views
from rummy_env.errors import of_kind, one_of
from rummy_env.jit import Array
from rummy_env.lowlevel import mover_masks, sample_worlds, spec_of, states_of


def plausible_worlds(
    views: Views,
    count: int,
    seed: int | None = None,
    *,
    observation: str | None = None,
    rivals: str = "expert",
) -> Batch:
    """Sample worlds as `search` does: like `Views.sample_worlds`, but in proportion to their
    `world_weights`. The views must be of seats that are to move."""
    views, like_ppo = _checked(views), _are_like_ppo(rivals)
    mover_masks(views)

    def determinize(records: Array, states: Array) -> None:
        rollouts.infer(records, states.reshape(-1, 1), like_ppo)

    return sample_worlds(views, count, seed, observation, determinize)


def world_weights(views: Views, worlds: Batch, *, rivals: str = "expert") -> Array:
    """Return how well each world fits the opponents' moves, by the model that `search` uses.

    `worlds` come from `views.sample_worlds`, before any step. The result has a row for each view,
    with a weight for each of its worlds, and each row sums to 1. Only gin and rummy have a model of
    draws and discards; in the other games all weights are equal. `rivals` says how the opponents
    are assumed to play: like "expert", as in `search`, or "ppo", as in a search on a network.
    """
    views, states = _checked(views), states_of(of_kind("worlds", worlds, Batch, "a Batch"))
    count, is_alike = len(worlds) // max(len(views), 1), worlds.setup.rules == views.setup.rules
    if not is_alike or count * len(views) != len(worlds):
        raise InvalidInput("worlds must have been sampled from these views, as many for each")
    log_weights = np.empty((len(views), count))
    rollouts.weigh(
        states.records, views.seat.repeat(count), _are_like_ppo(rivals), log_weights.ravel()
    )
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def reads_rivals(setup: Setup) -> bool:
    """Return whether the game has a model of the opponents' hands."""
    baseline_names(setup.game)
    return rollouts.WEIGH.is_registered(spec_of(setup).dtypes.state)


def _are_like_ppo(rivals: str) -> bool:
    return one_of("rivals", rivals, (SEARCH_BASELINE, PRETRAINED)) == PRETRAINED


def _checked(views: Views) -> Views:
    views = Views.of(views)
    baseline_names(views.setup.game)  # Importing them registers the game's model.
    return views
