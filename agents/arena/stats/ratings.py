"""This module fits Bradley-Terry ratings on the Elo scale, with 95% intervals.

An agent of strength a, among sides - 1 copies of one of strength b, is taken to win
a / (a + (sides - 1) b) of the time. The intervals come from each deal's influence on the fit (the
delta method), so they allow for shared deals, and hold even where the model fits badly.
"""

import math
from collections.abc import Mapping

import numpy as np

from agents.intervals import min_variance, t_quantile, variance_of_mean
from rummy_env.jit import Array

ELO = 400 / math.log(10)
_MAX_STEPS = 100


def ratings(
    wins: Mapping[tuple[int, int], Array], sides: int
) -> list[tuple[float, tuple[float, float]]]:
    """Return each agent's rating and its interval. The mean rating is 0.

    For each pair that played, `wins` has the first one's share of the win, indexed by member,
    opponent's member and deal.
    """
    pairs, count = list(wins), 1 + max(map(max, wins))
    deals = wins[pairs[0]].shape[-1]
    design = np.zeros((len(pairs), count))
    for row, pair in zip(design, pairs, strict=True):
        row[list(pair)] = 1, -1
    # One virtual drawn deal keeps the ratings finite after a clean sweep.
    rates = np.array([(wins[pair].mean() * deals + 1 / sides) / (deals + 1) for pair in pairs])
    strengths, gradients = _fit(design, rates, math.log(sides - 1))
    by_deal = np.array([wins[pair].mean(axis=(0, 1)) for pair in pairs])
    # Where all deals came out alike, count them as coin tosses, or the interval would be a point.
    unseen = np.where(by_deal.var(axis=1) < 1e-12, rates * (1 - rates) / deals, 0)
    found = []
    for strength, gradient in zip(strengths.tolist(), gradients, strict=True):
        by_member: dict[int, Array] = {}
        for weight, pair in zip(gradient, pairs, strict=True):
            for axis, competitor in enumerate(pair):
                if wins[pair].shape[axis] > 1:
                    own = weight * wins[pair].mean(axis=1 - axis)
                    by_member[competitor] = by_member.get(competitor, 0) + own
        variance, dof = variance_of_mean(gradient @ by_deal, by_member.values())
        floor = min_variance(gradient**2 @ (rates * (1 - rates)), deals)
        margin = t_quantile(dof) * math.sqrt(max(variance + gradient**2 @ unseen, floor))
        found.append((ELO * strength, (ELO * (strength - margin), ELO * (strength + margin))))
    return found


def _fit(design: Array, rates: Array, handicap: float) -> tuple[Array, Array]:
    """Return the maximum-likelihood log strengths by Newton's method, and their rate gradients."""
    count = design.shape[1]
    strengths = np.zeros(count)
    for _ in range(_MAX_STEPS):
        predicted = 1 / (1 + np.exp(handicap - design @ strengths))
        hessian = design.T @ (design * (predicted * (1 - predicted))[:, None])
        gradients = np.linalg.solve(hessian + 1 / count, design.T)  # 1 / count fixes the mean.
        step = gradients @ (rates - predicted)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return strengths, gradients
