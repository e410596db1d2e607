"""This module turns a judge's figures for each game into samples and estimates."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from agents.analysis.luck import without_luck
from agents.arena.run.stopping import JUDGED_MEASURES
from agents.intervals import mean_interval, ratio_samples
from rummy_env.jit import Array


def by_side(judged: Array, sides: int) -> Array:
    """Merge the seats along the last axis. Partners share their luck, and add up their losses."""
    merged = judged[..., :sides].copy()
    merged["points_lost"] = judged["points_lost"].reshape(*judged.shape[:-1], -1, sides).sum(-2)
    return merged


def judged_samples(measure: str, points: Array, judged: Array) -> Array:
    """Return a sample for each deal. The last two axes are a player's positions, and the deals."""
    if measure == "adjusted_points":
        return without_luck(points.mean(axis=-2), judged["luck"].mean(axis=-2))
    return ratio_samples(judged["points_lost"].mean(axis=-2), judged["hands"].mean(axis=-2))


def judged_estimates(samples_of: Callable[[str], Array], typical_points: float) -> dict[str, Any]:
    """Return each measure's mean and interval, by the model's field names."""
    found: dict[str, Any] = {}
    for measure in JUDGED_MEASURES:
        samples = samples_of(measure)
        found[measure] = float(samples.mean())
        typical = 0 if is_flawless(measure, [samples]) else typical_points
        found[f"{measure}_ci"] = mean_interval(samples, typical, has_heavy_tails=True)
    return found


def is_flawless(measure: str, samples: Sequence[Array]) -> bool:
    """Return whether these are the losses of a player who made the judge's move every time. Their
    interval needs no minimum width."""
    return measure == "points_lost" and not any(each.any() for each in samples)


def judged_columns(points: Array, judged: Array) -> dict[str, Array]:
    """Return each game's figures. Those of a deal average to its adjusted sample."""
    own = points - judged["luck"]
    shared = judged_samples("adjusted_points", points, judged) - own.mean(axis=-2)
    return {
        "adjusted_points": own + np.expand_dims(shared, -2),
        "points_lost": judged["points_lost"],
        "hands": judged["hands"],
    }
