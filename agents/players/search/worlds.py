"""This module offers beliefs about the hidden cards, and worlds that are drawn from them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.players.belief.dealing import deal_worlds
from agents.players.belief.learned import (
    NEWEST_VERSION,
    expected_cards,
    learned_odds,
    network_for,
)
from agents.players.belief.own import own_odds
from agents.players.belief.unseen import unseen_by
from agents.players.importing import resolve
from agents.players.names import PRETRAINED, SEARCH_BASELINE
from agents.players.scripted import rollouts
from agents.players.scripted.agent import baseline_names
from rummy_env import Batch, InvalidInput, Setup, Views
from rummy_env.errors import of_kind, one_of, shown, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT, mover_masks, sample_worlds, spec_of, states_of

_VIEWS_AT_ONCE = 1024


def belief(views: Views, *, version: int | None = None) -> Array:
    """Return the copies of each card that each other seat is expected to hold.

    The float32 result has the shape [views, players - 1, 53]. The seats begin at the viewer's left,
    and the cards are those of `Event.CARDS`. Known cards are included, so each seat's numbers add
    up to the size of its hand. A small network reads them from the view alone; it was trained on
    the play of `ppo`, `expert` and `greedy`. `version` picks its weights, by default the newest.
    """
    views = Views.of(views)
    network = network_for(views.setup, _version(version))
    parts = [np.empty((0, views.setup.players - 1, CARD_COUNT), np.float32)]
    for start in range(0, len(views), _VIEWS_AT_ONCE):
        part = views[start : start + _VIEWS_AT_ONCE]
        parts.append(expected_cards(network, part, unseen_by(part)).astype(np.float32))
    return np.concatenate(parts)


_SHIPPED_BELIEF = belief


def plausible_worlds(
    views: Views,
    count: int,
    seed: int | None = None,
    *,
    observation: str | None = None,
    belief: Callable[[Views], Any] | str | None = None,
    version: int | None = None,
    rivals: str | None = None,
) -> Batch:
    """Sample worlds like `Views.sample_worlds`, but with hands that fit the other seats' play.

    By default they come from the network behind `agents.belief`. It also knows which cards go
    together, so the hands have about as many melds as real ones. The views must be of seats that
    are to move. Give at most one of the last three arguments.

    Args:
        belief: Give your own function of the views, or "file.py:name". It is called once, and
            returns an array or tensor like that of `agents.belief`. Its numbers are first rescaled
            to agree with the known cards and the sizes of the hands.
        version: This picks the weights of the default belief. By default they are the newest.
        rivals: With "expert" or "ppo", the worlds are those of our agent `search`, in proportion to
            their `world_weights`.
    """
    views, own = _checked(views), resolve("belief", belief)
    if sum(each is not None for each in (own, version, rivals)) > 1:
        raise InvalidInput("give only one of belief, version and rivals")
    if own is not None and not callable(own):
        raise InvalidInput(f"belief must be a function of views, not {shown(own)}")
    like_ppo, version = rivals is not None and _are_like_ppo(rivals), _version(version)
    mover_masks(views)

    def by_clues(records: Array, states: Array) -> None:
        rollouts.infer(records, states.reshape(-1, 1), like_ppo)

    def by_belief(records: Array, states: Array) -> None:
        unseen = unseen_by(views)
        if own is None or own is _SHIPPED_BELIEF:
            odds = learned_odds(network_for(views.setup, version), views, unseen)
        else:
            odds = own_odds(own, views, unseen)
        deal_worlds(unseen, odds, records, states)

    return sample_worlds(views, count, seed, observation, by_clues if rivals else by_belief)


def world_weights(views: Views, worlds: Batch, *, rivals: str = "expert") -> Array:
    """Return how well each world fits the opponents' moves, by the clues that `search` uses.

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
    """Return whether the game has clues to the opponents' hands."""
    baseline_names(setup.game)
    return rollouts.WEIGH.is_registered(spec_of(setup).dtypes.state)


def _version(version: int | None) -> int:
    return (
        NEWEST_VERSION if version is None else whole_number("version", version, 1, NEWEST_VERSION)
    )


def _are_like_ppo(rivals: str) -> bool:
    return one_of("rivals", rivals, (SEARCH_BASELINE, PRETRAINED)) == PRETRAINED


def _checked(views: Views) -> Views:
    views = Views.of(views)
    baseline_names(views.setup.game)  # Importing them registers the game's model.
    return views
