"""From single games to an array of states."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rummy_env.core.game import Game, course_of, states_of
from rummy_env.core.keys import history_length
from rummy_env.core.setup import OBSERVATIONS, Setup
from rummy_env.core.states import States, game_count
from rummy_env.errors import InvalidInput, length, of_kind, one_of, shown
from rummy_env.events.rows import joined_logs, latest


def observing(setup: Setup, observation: str | None) -> Setup:
    """The same, but with that kind of observation if one is named."""
    if observation is None:
        return setup
    return _observing(setup, one_of("observation", observation, OBSERVATIONS))


@functools.lru_cache(maxsize=64)
def _observing(setup: Setup, observation: str) -> Setup:
    return Setup(setup.game, **setup.options | {"observation": observation})


def gathered(games: Any, history: int | None, observation: str | None) -> States:
    if not isinstance(games, Sequence) or not length(games):
        raise InvalidInput(f"expected a list of one Game or more, not {shown(games)}")
    first = of_kind("each of the games", games[0], Game, "a Game")
    setup = observing(first.setup, observation)
    history = first._history if history is None else history_length(history)
    game_count("the number of games", len(games), setup, history)
    copies = [of_kind("each of the games", game, Game, "a Game").clone() for game in games]
    for number, game in enumerate(copies):
        if game.setup != first.setup:
            raise InvalidInput(f"game {number} has {game.setup}, but game 0 has {first.setup}")
        decks = states_of(game).decks
        if decks is not None and not game.is_over and len(decks) > game.view().hands_played + 1:
            raise InvalidInput(f"game {number} has stacked decks to come, which no Batch can deal")
    records = bytearray().join(states_of(game).records.tobytes() for game in copies)
    states = States(setup, np.frombuffer(records, states_of(first).records.dtype))
    if history:
        stories = (course_of(game).story(history + 1) for game in copies)
        states.logs = joined_logs([latest(story.rows, history) for story in stories])
    return states
