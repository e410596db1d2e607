"""From views to the arguments of a torch network."""

import functools
import inspect
from typing import Any

import numpy as np

from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import States, first_views, history_requested, layout_of, with_history

Columns = dict[str, Array]
"""Arrays by name, each with a row for each decision."""

_TRIAL_GAMES = 3


@functools.lru_cache(maxsize=64)
def match_columns(setup: Setup) -> tuple[Array, Array]:
    """Where an observation tells of the match, and what it says there in a single hand."""
    layout, places = layout_of(setup, setup.observation), np.arange(setup.observation_size)
    blocks = [block for block in layout.blocks if block.about_match]
    columns = np.concatenate([places[layout.slices[block.name]] for block in blocks])
    return columns, first_views(setup).observation[0, columns]


class Senses:
    """`setup` is the one that the network was made for."""

    def __init__(self, setup: Setup, network: Any) -> None:
        self.setup, self.history = setup, history_requested(network)
        self._name, features = type(network).__name__, getattr(network, "features", None)
        # Layers are often kept under that name.
        self.features = features if inspect.isroutine(features) else None

    def __call__(self, views: Views) -> Columns:
        views, observation = with_history(views, self.history), views.encode(self.setup.observation)
        if views.setup.episode == "match":
            self.hide_match(observation)
        if self.features is not None:
            observation = np.hstack([observation, self._features_of(views)])
        given = {"observation": observation, "mask": views.action_mask.view(bool)}
        return given | {"history": views.history} if self.history else given

    @functools.cached_property
    def size(self) -> int:
        """Of an observation, with the network's own features."""
        return self(self.trial_views())["observation"].shape[1]

    def trial_views(self) -> Views:
        states = States.undealt(self.setup, _TRIAL_GAMES, seed=0)
        states.keep_history(self.history)
        states.deal(states.all_rows)
        return states.look(states.all_rows)

    def hide_match(self, observations: Array) -> None:
        """A network that is trained on single hands never saw a score, so it is not shown one."""
        if self.setup.episode == "hand":
            columns, values = match_columns(self.setup)
            observations[:, columns] = values

    def _features_of(self, views: Views) -> Array:
        assert self.features is not None
        what = f"{self._name}.features"
        return finite_numbers(what, self.features(views), len(views), "k")


def finite_numbers(what: str, answer: Any, count: int, *more_axes: str) -> Array:
    """What a user's function gave for so many views, as float32."""
    wanted = f"{what} must give numbers of shape [{', '.join([str(count), *more_axes])}]"
    try:
        numbers = np.asarray(answer).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError, RuntimeError):
        raise InvalidInput(f"{wanted}, not this {type(answer).__name__}") from None
    if numbers.ndim != 1 + len(more_axes) or len(numbers) != count:
        raise InvalidInput(f"{wanted}, not {list(numbers.shape)}")
    if not np.isfinite(numbers).all():
        raise InvalidInput(f"{what} gave NaN or infinity")
    return numbers
