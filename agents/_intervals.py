"""95% intervals from independent samples. In the arena a sample is one deal's mean."""

import math
from statistics import NormalDist

from rummy_env._engine.jit import Array

_Z = NormalDist().inv_cdf(0.975)
_SMALL_T = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def t_quantile(freedom: int) -> float:
    """Student's 97.5% point, within 0.2%, by the Cornish-Fisher series."""
    if freedom in _SMALL_T:
        return _SMALL_T[freedom]
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2 + third / freedom**3


def mean_interval(samples: Array) -> tuple[float, float]:
    margin = t_quantile(len(samples) - 1) * float(samples.std(ddof=1)) / math.sqrt(len(samples))
    return float(samples.mean()) - margin, float(samples.mean()) + margin


def rate_interval(samples: Array) -> tuple[float, float]:
    """Wilson's interval, for as many coin tosses as would give the samples' variance.

    Unlike mean plus or minus a margin, it stays between 0 and 1 and never shrinks to a point.
    """
    rate, variance = float(samples.mean()), float(samples.var(ddof=1))
    tosses = len(samples) * (rate * (1 - rate) / variance if variance > 1e-12 else 1)
    spread = t_quantile(len(samples) - 1) ** 2 / tosses
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))
