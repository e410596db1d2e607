"""Full games that agree with views."""

import functools
from collections.abc import Callable

import numpy as np

from rummy_env.core.batch import Batch, batch_around
from rummy_env.core.game import Game, game_around
from rummy_env.core.gathering import observing
from rummy_env.core.past import invented_story, position_story
from rummy_env.core.states import States, game_count
from rummy_env.core.view import Views, logs_of
from rummy_env.engine import drivers
from rummy_env.engine.records import blank_records, copied_records
from rummy_env.engine.rng import generators
from rummy_env.errors import MOST_GAMES, whole_number
from rummy_env.events import inventing
from rummy_env.events.rows import blank_logs
from rummy_env.jit import Array


def sampled_world(views: Views, seed: int | None) -> Game:
    states, opening = States.imagined(views, seed), position_story
    if views._memories:
        opening = functools.partial(invented_story, views._memories[0], views._seats.item())
    elif views._logs and views._logs.counts[0] <= views._history:
        _invent_logs(states, views)
    return game_around(states, opening, views._history)


def sampled_worlds(
    views: Views,
    count: int,
    seed: int | None,
    observation: str | None,
    imagine: Callable[[Array, Array], None] = drivers.imagine,
) -> Batch:
    """`imagine(views, states)` completes states that come with only their generators set."""
    setup, count = observing(views.setup, observation), whole_number("count", count, 1, MOST_GAMES)
    size = game_count("the number of worlds", len(views) * count, setup, views._history)
    records, rngs = blank_records(setup._spec.dtypes.state, size), generators(seed, 2 * size + 1)
    records["deal_rng"], records["play_rng"] = rngs[:-1:2], rngs[1::2]
    imagine(copied_records(views._records, np.arange(size) // count), records)
    states = States(setup, records)
    if views._history:
        _invent_logs(states, views)
    return batch_around(states, rngs[-1:].copy())


def _invent_logs(worlds: States, views: Views) -> None:
    worlds.logs = blank_logs(len(worlds.records), views.setup.players, views._history)
    inventing.invent(worlds.records, logs_of(views, views._history), views._seats, worlds.logs)
