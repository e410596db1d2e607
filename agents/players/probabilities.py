"""This module checks the action probabilities that a user's agent states."""

import numpy as np

from rummy_env import InvalidInput
from rummy_env.jit import Array

_TOLERANCE = 1e-4
"""Probabilities in float32 may miss a sum of 1 by this much."""


def checked_probabilities(name: str, stated: object, masks: Array) -> Array:
    """Return them as float64 [views, actions], where each row sums to 1 over the legal actions."""
    subject = f"{name}'s action_probabilities"
    try:
        probabilities = np.array(stated, np.float64, order="C")
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidInput(f"{subject} are not an array of numbers: {error}") from None
    if probabilities.shape != masks.shape:
        raise InvalidInput(f"{subject} have the shape {probabilities.shape}, not {masks.shape}")
    totals = probabilities.sum(axis=1, keepdims=True)
    if not (probabilities.min() >= 0 and np.abs(totals - 1).max() <= _TOLERANCE):
        raise InvalidInput(f"{subject} must be 0 or more, and sum to 1 for each view")
    probabilities *= masks
    totals = probabilities.sum(axis=1, keepdims=True)
    if totals.min() < 1 - 2 * _TOLERANCE:
        raise InvalidInput(f"{subject} give an illegal action a probability above 0")
    return np.divide(probabilities, totals, out=probabilities)
