"""In these action spaces, `sample()` draws among the actions that are legal in their environment.

A space that is copied or pickled by itself, as in a saved model, becomes Gymnasium's plain class,
and takes no environment with it. An environment that is copied binds its spaces again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from rummy_env.jit import Array

Masks = Callable[[], Array | None]
"""It returns a row for each game, or None while any action may be drawn."""

_BINDING = ("_masks", "_last_masks", "_draws")


class _Masked:
    _masks: Masks

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name not in _BINDING}
        return object.__new__, (type(self).__bases__[-1],), state


class _MaskedDiscrete(_Masked, spaces.Discrete):
    """Shared by several games, it draws for each in turn, from game 0 on after every step. That
    is how libraries explore: `[space.sample() for _ in range(num_envs)]`."""

    _last_masks: Array | None = None
    _draws = 0

    def sample(self, *args: Any, **kwargs: Any) -> np.int64:
        if _is_given(args, kwargs) or (masks := self._masks()) is None:
            return super().sample(*args, **kwargs)
        row = self._draws % len(masks) if masks is self._last_masks else 0
        self._last_masks, self._draws = masks, row + 1
        return _sample_legal(masks[row : row + 1], self.np_random)[0]


class _MaskedMultiDiscrete(_Masked, spaces.MultiDiscrete):
    def sample(self, *args: Any, **kwargs: Any) -> Array:
        if _is_given(args, kwargs) or (masks := self._masks()) is None:
            return super().sample(*args, **kwargs)
        return _sample_legal(masks, self.np_random)


def _is_given(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Return whether the caller has a mask or probabilities of its own."""
    return any(value is not None for value in (*args, *kwargs.values()))


def _sample_legal(masks: Array, rng: np.random.Generator) -> Array:
    """Return a legal action for each row, or any action for a row that has none."""
    scores = masks + rng.random(masks.shape)
    return scores.argmax(axis=1).astype(np.int64)


def masked(space: Any, masks: Masks) -> Any:
    """Return a `Discrete` or a `MultiDiscrete` like this one, that draws by these masks."""
    kind = _MaskedDiscrete if isinstance(space, spaces.Discrete) else _MaskedMultiDiscrete
    bound = object.__new__(kind)
    vars(bound).update(vars(space), _masks=masks)
    return bound
