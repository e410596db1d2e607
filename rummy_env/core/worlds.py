"""A world is a full game that agrees with a view, with its hidden cards sampled."""

from collections.abc import Callable

import numpy as np

from rummy_env.core.batch import Batch, batch_from_states
from rummy_env.core.game import Game, game_from_states
from rummy_env.core.setup import with_observation
from rummy_env.core.start import Opening, SampledPast, position_events, sample_logs
from rummy_env.core.states import States, game_count
from rummy_env.core.view import PAUSED, Views, event_logs
from rummy_env.engine import drivers
from rummy_env.engine.records import blank_records, copied_records
from rummy_env.engine.rng import generators
from rummy_env.errors import MAX_GAMES, InvalidInput, whole_number
from rummy_env.jit import Array


def sample_world(views: Views, seed: int | None) -> Game:
    _check_not_paused(views)
    states = States.determinized(views, seed)
    if views._seats.item() != states.to_move.item():
        _check_movers(states)
    opening: Opening = position_events
    if views._handles:
        opening = SampledPast(views._handles[0], views._seats.item(), states.copy())
        locations = states.card_locations()
        if locations["rebuilds"] or locations["must_go_out"]:  # Otherwise any cards have a past.
            states, _ = opening.fit(min_events=1)
    elif views._logs and views._logs.counts[0] <= views._history:
        states.logs = sample_logs(states, event_logs(views, views._history), views._seats, True)
    return game_from_states(states, opening, views._history)


def sample_worlds(
    views: Views,
    count: int,
    seed: int | None,
    observation: str | None,
    determinize: Callable[[Array, Array], None] | None = None,
) -> Batch:
    """Return worlds as a batch. `determinize(views, states)` completes states that come with only
    their generators set. The cards that it deals are kept, whether or not a past leads to them."""
    _check_not_paused(views)
    setup, count = (
        with_observation(views.setup, observation),
        whole_number("count", count, 1, MAX_GAMES),
    )
    size = game_count("the number of worlds", len(views) * count, setup, views._history)
    records, rngs = blank_records(setup._spec.dtypes.state, size), generators(seed, 2 * size + 1)
    records["deal_rng"], records["play_rng"] = rngs[:-1:2], rngs[1::2]
    seen, states = copied_records(views._records, np.arange(size) // count), States(setup, records)
    has_onlookers = (views._seats != views._records["public"]["play"]["to_move"]).any()
    if has_onlookers:  # A world that fails takes long to give up, so one for each view comes first.
        _check_movers(States.determinized(views, seed))
    (determinize or drivers.determinize)(seen, records)
    if views._history:
        logs = event_logs(views, views._history)
        states.logs = sample_logs(states, logs, views._seats, may_redeal=determinize is None)
    if has_onlookers:
        _check_movers(states)
    return batch_from_states(states, rngs[-1:].copy())


def _check_movers(worlds: States) -> None:
    if (are_stuck := worlds.are_stuck(worlds.all_rows)).any():
        raise InvalidInput(
            f"no hand was found with which seat {worlds.to_move[are_stuck][0]} could finish its "
            "turn; check the moves that the follower was told in this turn"
        )


def _check_not_paused(views: Views) -> None:
    if (views._records["public"]["match"]["status"] == PAUSED).any():
        raise InvalidInput("a view between two hands has no world to sample")
