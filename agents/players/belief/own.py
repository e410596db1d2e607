"""A user's belief gives only the expected copies of each card, and its worlds follow just those."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.players.belief.sampling import Odds, plain_odds
from agents.players.belief.unseen import FREE, HELD, Unseen, fitted
from rummy_env import InvalidInput, Views
from rummy_env.jit import Array

_SURE = 1e-3
"""An expectation this near a whole number counts as that number."""
_SHIFT = 10
"""This brings the logits of all probabilities into the sampler's range."""
_MAX_PROBABILITY = 1 - 1e-9


def own_odds(belief: Callable[[Views], Any], views: Views, unseen: Unseen) -> Odds:
    """Fit the belief to the rules. Whole copies are then given, and the fractions are drawn."""
    held, free = unseen.pools[:, None, HELD], unseen.pools[:, None, FREE]
    hidden = (_checked(belief(views), unseen.known.shape) - unseen.known).clip(0, held + free)
    of_held = held * fitted(unseen, HELD, hidden / hidden.sum(axis=1, keepdims=True).clip(1e-9))
    hidden = of_held + free * fitted(unseen, FREE, (hidden - of_held).clip(0) / free.clip(1))
    certain = np.floor(hidden + _SURE)
    fractions = (hidden - certain).clip(0)
    dealt_before = fractions[:, ::-1].cumsum(axis=1)[:, ::-1] - fractions
    copies_left = held + free - certain.sum(axis=1, keepdims=True) - dealt_before
    probabilities = (fractions / copies_left.clip(_SURE)).clip(1e-9, _MAX_PROBABILITY)
    # Drawing without replacement gives a card of weight w a probability near 1 - exp(-w).
    return plain_odds(np.log(-np.log1p(-probabilities)) + _SHIFT, certain)


def _checked(answer: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"the belief returned no array: {error}") from None
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise InvalidInput(
            f"the belief must return numbers of the shape {shape}, for views, other seats and "
            f"cards, not {array.dtype} of the shape {array.shape}"
        )
    if len(bad := array[~np.isfinite(array) | (array < 0)]):
        raise InvalidInput(
            f"the belief returned {bad[0]}, but must give the copies of each card that a seat is "
            "expected to hold; those are finite, and never negative as logits are"
        )
    return array.astype(np.float64)
