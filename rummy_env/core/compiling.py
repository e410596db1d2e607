"""Each part of a game compiles when it is first used. These use parts ahead of time, so that
compiling does not count against a clock."""

import functools

from rummy_env.core.setup import Setup
from rummy_env.core.states import States, random_actions
from rummy_env.core.view import Views
from rummy_env.engine.rng import generators


@functools.lru_cache(maxsize=64)
def first_views(setup: Setup) -> Views:
    """Of one fresh deal. Dealing, looking and moving are then compiled."""
    states = States.undealt(setup, 1, seed=0)
    states.deal(states.all_rows)
    views = states.look(states.all_rows)
    states.advance(states.all_rows, random_actions(generators(0, 1), views.action_mask))
    return views


def compile_views(views: Views) -> None:
    """All that an agent can ask of a view, and of a world sampled from it."""
    views.encode("planes")
    views.encode(views.setup.observation)
    worlds = States.determinized(views, seed=0)
    views.setup._spec.compile_helpers(worlds.records, views._records)
    moved, _, _ = worlds.take([0]).after(int(views._masks[0].argmax()))
    moved.last_rewards()
