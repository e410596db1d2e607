"""This module computes 95% confidence intervals. In the arena, a sample is one deal's mean.

Samples may also be indexed by member, opponent's member and deal. A group's members then count as
samples of their training method, and the interval is for that method.
"""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from rummy_env.jit import Array

_FEW_DEALS = 30
"""Fewer deals can agree by luck, so their variance is never taken to be below `min_variance`."""


@functools.cache
def t_quantile(dof: int) -> float:
    """Return the 97.5% quantile of Student's t with `dof` degrees of freedom."""
    from scipy.special import stdtrit  # Importing it at the top would slow down every command.

    return float(stdtrit(dof, 0.975))


def _p_value(statistic: float, dof: int) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(dof, -abs(statistic)))


def variance_of_mean(by_deal: Array, by_member: Iterable[Array] = ()) -> tuple[float, int]:
    """Return the variance of a mean over deals, and its Satterthwaite degrees of freedom.

    `by_member` has the same samples once for each group, as an array of members by deals.
    """
    deals = len(by_deal)
    variance = float(by_deal.var(ddof=1)) / deals
    denominator = variance**2 / (deals - 1)
    groups = [samples for samples in by_member if len(samples) > 1]
    for samples in groups:
        means, members = samples.mean(axis=1), len(samples)
        between = float(means.var(ddof=1)) / members
        # Part of the members' spread is the luck of the deals, which is counted already.
        residuals = samples - means[:, None] - samples.mean(axis=0) + means.mean()
        luck = float(np.square(residuals).sum()) / ((members - 1) * (deals - 1) * samples.size)
        variance += max(between - luck, 0)
        denominator += between**2 / (members - 1)
    if not groups or not denominator:
        return variance, deals - 1
    min_dof = min(deals, *map(len, groups)) - 1
    return variance, max(min_dof, int(variance**2 / denominator))


def min_variance(one_deal: float, deals: int) -> float:
    """Return the floor on the variance of a mean, if luck gives each deal variance `one_deal`."""
    return 2 * one_deal / deals**2 if deals < _FEW_DEALS else 0.0


def _variance_of(samples: Array) -> tuple[float, int]:
    if samples.ndim == 1:
        return variance_of_mean(samples)
    return variance_of_mean(samples.mean(axis=(0, 1)), [samples.mean(axis=1), samples.mean(axis=0)])


def _standard_error(variance: float, deals: int, typical: float) -> float:
    return math.sqrt(max(variance, min_variance(typical**2 / (2 * deals), deals)))


def _t_interval(
    mean: float, deals: int, variance: float, dof: int, typical: float
) -> tuple[float, float]:
    margin = t_quantile(dof) * _standard_error(variance, deals, typical)
    return mean - margin, mean + margin


def _tail_variance(samples: Array) -> float:
    """Return the variance that the most extreme deal adds to a mean, if it is counted twice."""
    by_deal = samples.reshape(-1, samples.shape[-1]).mean(axis=0)
    return float(np.square(by_deal - by_deal.mean()).max()) / len(by_deal) ** 2


def mean_interval(
    samples: Array, typical: float = 0, has_heavy_tails: bool = False
) -> tuple[float, float]:
    """Return Student's interval. With few deals, the `typical` score sets its minimum width.

    A judge's figures have heavy tails, since a few large mistakes make up much of them. Student's
    interval would then cover only 92% to 94% of the time, so it allows for one more such deal.
    """
    variance, dof = _variance_of(samples)
    variance += _tail_variance(samples) if has_heavy_tails else 0
    return _t_interval(float(samples.mean()), samples.shape[-1], variance, dof, typical)


def pooled_interval(
    matchups: Sequence[Array], typical: float, has_heavy_tails: bool = False
) -> tuple[float, float]:
    """Return Student's interval of a competitor's mean over opponents who played the same deals."""
    own = np.mean([samples.mean(axis=1) for samples in matchups], axis=0)
    opponents = [samples.mean(axis=0) / len(matchups) for samples in matchups]
    variance, dof = variance_of_mean(own.mean(axis=0), [own, *opponents])
    variance += _tail_variance(own) if has_heavy_tails else 0
    return _t_interval(float(own.mean()), own.shape[-1], variance, dof, typical)


def ratio_samples(sums: Array, counts: Array) -> Array:
    """Return samples with the mean and the variance of the totals' ratio, by the delta method."""
    ratio = sums.sum() / counts.sum()
    return ratio + (sums - ratio * counts) / counts.mean()


def rate_interval(samples: Array) -> tuple[float, float]:
    """Return Wilson's interval, for the number of trials that would give the samples' variance.

    Unlike mean plus or minus a margin, it stays between 0 and 1 and never shrinks to a point.
    """
    rate, deals = float(samples.mean()), samples.shape[-1]
    variance, dof = _variance_of(samples)
    return _wilson(rate, _effective_trials(rate, deals, variance), dof)


def _effective_trials(rate: float, deals: int, variance: float) -> float:
    trials = rate * (1 - rate) / variance if variance * deals > 1e-12 else deals
    floor = min_variance(1, deals)
    return min(trials, 1 / floor) if floor else trials


def _wilson(rate: float, trials: float, dof: int) -> tuple[float, float]:
    spread = t_quantile(dof) ** 2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))


def mean_difference(
    by_deal: Array, by_member: Iterable[Array], typical: float, has_heavy_tails: bool = False
) -> tuple[tuple[float, float], float]:
    """Return Student's interval of paired differences, and the p-value for a mean of zero."""
    mean, deals = float(by_deal.mean()), len(by_deal)
    variance, dof = variance_of_mean(by_deal, by_member)
    variance += _tail_variance(by_deal) if has_heavy_tails else 0
    error = _standard_error(variance, deals, typical)
    p_value = _p_value(mean / error, dof) if error else float(mean == 0)
    return _t_interval(mean, deals, variance, dof, typical), p_value


def rate_difference(
    by_deal: Array, by_member: Iterable[Array]
) -> tuple[tuple[float, float], float]:
    """Return Wilson's interval and p-value for a difference of rates, through (1 + lead) / 2."""
    rate = (1 + float(by_deal.mean())) / 2
    variance, dof = variance_of_mean(by_deal, by_member)
    trials = _effective_trials(rate, len(by_deal), variance / 4)
    low, high = _wilson(rate, trials, dof)
    return (2 * low - 1, 2 * high - 1), _p_value((2 * rate - 1) * math.sqrt(trials), dof)
