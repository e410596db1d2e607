"""95% intervals from independent samples. In the arena a sample is one deal's mean.

Samples may also come by member, rival and deal. A group's members are then a sample too, of what
its method gives, and the interval is for that method.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np

from rummy_env.jit import Array

_Z = NormalDist().inv_cdf(0.975)
_SMALL_T = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}

FEW_DEALS = 30
"""Fewer can look alike by chance, so their own spread is not trusted below `least_variance`."""


def t_quantile(freedom: int) -> float:
    """Student's 97.5% point, within 0.2%, by the Cornish-Fisher series."""
    if freedom in _SMALL_T:
        return _SMALL_T[freedom]
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2 + third / freedom**3


def uncertainty(by_deal: Array, by_member: Iterable[Array] = ()) -> tuple[float, int]:
    """The variance of a mean over deals, and its degrees of freedom (Satterthwaite's).

    `by_member` has the same samples once for each group, as an array of members by deals.
    """
    deals = len(by_deal)
    variance = float(by_deal.var(ddof=1)) / deals
    doubt = variance**2 / (deals - 1)
    groups = [samples for samples in by_member if len(samples) > 1]
    for samples in groups:
        means, members = samples.mean(axis=1), len(samples)
        between = float(means.var(ddof=1)) / members
        # Part of the members' spread is the luck of the deals, which is counted already.
        residuals = samples - means[:, None] - samples.mean(axis=0) + means.mean()
        luck = float(np.square(residuals).sum()) / ((members - 1) * (deals - 1) * samples.size)
        variance += max(between - luck, 0)
        doubt += between**2 / (members - 1)
    if not groups or not doubt:
        return variance, deals - 1
    fewest = min(deals, *map(len, groups)) - 1
    return variance, max(fewest, int(variance**2 / doubt))


def least_variance(one_deal: float, deals: int) -> float:
    """Of a mean over few deals, where chance alone would give each the variance `one_deal`."""
    return 2 * one_deal / deals**2 if deals < FEW_DEALS else 0.0


def _uncertainty(samples: Array) -> tuple[float, int]:
    if samples.ndim == 1:
        return uncertainty(samples)
    return uncertainty(samples.mean(axis=(0, 1)), [samples.mean(axis=1), samples.mean(axis=0)])


def _around(
    mean: float, deals: int, variance: float, freedom: int, typical: float
) -> tuple[float, float]:
    variance = max(variance, least_variance(typical**2 / (2 * deals), deals))
    margin = t_quantile(freedom) * math.sqrt(variance)
    return mean - margin, mean + margin


def mean_interval(samples: Array, typical: float = 0) -> tuple[float, float]:
    """Student's interval. With few deals, it is wide even if they agree to within `typical`."""
    variance, freedom = _uncertainty(samples)
    return _around(float(samples.mean()), samples.shape[-1], variance, freedom, typical)


def pooled_interval(meetings: Sequence[Array], typical: float) -> tuple[float, float]:
    """The same for one team's mean over several opponents, who played the same deals."""
    own = np.mean([samples.mean(axis=1) for samples in meetings], axis=0)
    rivals = [samples.mean(axis=0) / len(meetings) for samples in meetings]
    variance, freedom = uncertainty(own.mean(axis=0), [own, *rivals])
    return _around(float(own.mean()), own.shape[-1], variance, freedom, typical)


def rate_interval(samples: Array) -> tuple[float, float]:
    """Wilson's interval, for as many coin tosses as would give the samples' variance.

    Unlike mean plus or minus a margin, it stays between 0 and 1 and never shrinks to a point.
    """
    rate, deals = float(samples.mean()), samples.shape[-1]
    variance, freedom = _uncertainty(samples)
    tosses = rate * (1 - rate) / variance if variance * deals > 1e-12 else deals
    if least := least_variance(1, deals):
        tosses = min(tosses, 1 / least)
    spread = t_quantile(freedom) ** 2 / tosses
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))
