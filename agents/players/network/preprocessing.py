"""The observation preprocessor turns views into a network's inputs, in training and in play."""

import functools
import inspect
from typing import Any

import numpy as np

from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    States,
    as_first_hands_of_matches,
    first_views,
    history_requested,
    layout_of,
    with_history,
    with_options,
)

Columns = dict[str, Array]
"""Each named array has a row for each decision."""

_EXAMPLE_GAMES = 3


def with_inputs_of(trained: Setup, setup: Setup) -> Setup:
    """Return the rules of `setup`, observed as by a network that was built for `trained`."""
    return with_options(setup, episode=trained.episode, observation=trained.observation)


@functools.lru_cache(maxsize=64)
def match_blocks(setup: Setup) -> list[tuple[slice, Array]]:
    """Return each block of an observation that is about the match, and its values at the start."""
    layout, (first,) = layout_of(setup, setup.observation), first_views(setup).observation
    parts = [layout.slices[block.name] for block in layout.blocks if block.about_match]
    return [(part, first[part]) for part in parts]


class ObservationPreprocessor:
    """The preprocessor shows every game to a network in the form that the network trained on.

    Args:
        setup: The network reads this setup's observation. If its episode is a hand, the network
            never saw a match score in training, so the score is hidden from it.
        network: A user's network may ask for a `history`, and add `features` of its own.
        only_matches: The network never saw a single hand, so it is shown one as a match's first.
    """

    def __init__(self, setup: Setup, network: Any = None, only_matches: bool = False) -> None:
        self.setup, self.history = setup, history_requested(network)
        self._only_matches = only_matches
        self._name, features = type(network).__name__, getattr(network, "features", None)
        # Many modules keep layers under this name.
        self.features = features if inspect.isroutine(features) else None

    def __call__(self, views: Views) -> Columns:
        """Return the "observation", the "mask" and any "history"."""
        if self._only_matches and views.setup.episode == "hand":
            views = as_first_hands_of_matches(views)
        views, observation = with_history(views, self.history), views.encode(self.setup.observation)
        if views.setup.episode == "match":
            self.hide_match_score(observation)
        if self.features is not None:
            what, features = f"{self._name}.features", self.features(views)
            observation = np.hstack([observation, finite_numbers(what, features, len(views), "k")])
        inputs = {"observation": observation, "mask": views.action_mask.view(bool)}
        return inputs | {"history": views.history} if self.history else inputs

    def hide_match_score(self, observations: Array) -> None:
        """Overwrite the match score in place, if the network was trained on single hands."""
        if self.setup.episode == "hand":
            for part, values in match_blocks(self.setup):
                observations[:, part] = values

    def example_inputs(self) -> Columns:
        """Return the inputs for a few new deals."""
        states = States.undealt(self.setup, _EXAMPLE_GAMES, seed=0)
        states.keep_history(self.history)
        states.deal(states.all_rows)
        return self(states.look(states.all_rows))


def finite_numbers(what: str, result: Any, count: int, *more_axes: str) -> Array:
    """Check the result of a user's function of `count` views, and return it as float32."""
    expected = f"{what} must give numbers of shape [{', '.join([str(count), *more_axes])}]"
    try:
        numbers = np.asarray(result).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError, RuntimeError):
        raise InvalidInput(f"{expected}, not this {type(result).__name__}") from None
    if numbers.ndim != 1 + len(more_axes) or len(numbers) != count:
        raise InvalidInput(f"{expected}, not {list(numbers.shape)}")
    if not np.isfinite(numbers).all():
        raise InvalidInput(f"{what} gave NaN or infinity")
    return numbers
