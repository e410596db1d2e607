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
_FRACTION_DEPTH = 200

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


def t_tails(score: float, freedom: int) -> float:
    """The chance that Student's t lies further from 0 than `score`."""
    ratio = score * score / freedom
    if ratio in (0, math.inf):
        return float(ratio == 0)
    a, b, x, rest = freedom / 2, 0.5, 1 / (1 + ratio), ratio / (1 + ratio)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(-a * math.log1p(ratio) + b * math.log(rest) - log_beta)
    if x < (a + 1) / (a + b + 2):  # Each form converges on its own side of this.
        return front * _beta_fraction(a, b, x) / a
    return 1 - front * _beta_fraction(b, a, rest) / b


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function, from its far end."""
    tail = 1.0
    for m in reversed(range(_FRACTION_DEPTH)):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        tail = 1 + odd / (1 + even / tail)
    return 1 / tail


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


def _standard_error(variance: float, deals: int, typical: float) -> float:
    return math.sqrt(max(variance, least_variance(typical**2 / (2 * deals), deals)))


def _around(
    mean: float, deals: int, variance: float, freedom: int, typical: float
) -> tuple[float, float]:
    margin = t_quantile(freedom) * _standard_error(variance, deals, typical)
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
    return _wilson(rate, _tosses(rate, deals, variance), freedom)


def _tosses(rate: float, deals: int, variance: float) -> float:
    tosses = rate * (1 - rate) / variance if variance * deals > 1e-12 else deals
    least = least_variance(1, deals)
    return min(tosses, 1 / least) if least else tosses


def _wilson(rate: float, tosses: float, freedom: int) -> tuple[float, float]:
    spread = t_quantile(freedom) ** 2 / tosses
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))


def mean_difference(
    by_deal: Array, by_member: Iterable[Array], typical: float
) -> tuple[tuple[float, float], float]:
    """Student's interval for paired differences, and the p-value of none."""
    mean, deals = float(by_deal.mean()), len(by_deal)
    variance, freedom = uncertainty(by_deal, by_member)
    error = _standard_error(variance, deals, typical)
    p_value = t_tails(mean / error, freedom) if error else float(mean == 0)
    return _around(mean, deals, variance, freedom, typical), p_value


def rate_difference(
    by_deal: Array, by_member: Iterable[Array]
) -> tuple[tuple[float, float], float]:
    """The same for differences of rates, by Wilson's interval and its test on (1 + lead) / 2."""
    rate = (1 + float(by_deal.mean())) / 2
    variance, freedom = uncertainty(by_deal, by_member)
    tosses = _tosses(rate, len(by_deal), variance / 4)
    low, high = _wilson(rate, tosses, freedom)
    return (2 * low - 1, 2 * high - 1), t_tails((2 * rate - 1) * math.sqrt(tosses), freedom)
