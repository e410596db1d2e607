"""Bradley-Terry ratings on the Elo scale, with 95% intervals.

An agent of strength a, among sides - 1 copies of one of strength b, is taken to win
a / (a + (sides - 1) b) of the time. The intervals follow each deal's pull on the fit. So they allow
for all pairs playing the same deals, and hold even where the model fits badly.
"""

import math
from collections.abc import Mapping

import numpy as np

from agents.arena.stats.intervals import least_variance, t_quantile, uncertainty
from rummy_env.jit import Array

ELO = 400 / math.log(10)
_MAX_STEPS = 100


def ratings(
    shares: Mapping[tuple[int, int], Array], sides: int
) -> list[tuple[float, tuple[float, float]]]:
    """Each agent's rating and interval; the ratings' mean is 0.

    `shares` has, for each pair that played, the first's share of the win by member, rival and deal.
    """
    pairs, count = list(shares), 1 + max(map(max, shares))
    deals = shares[pairs[0]].shape[-1]
    design = np.zeros((len(pairs), count))
    for row, pair in zip(design, pairs, strict=True):
        row[list(pair)] = 1, -1
    # One imaginary drawn deal keeps the ratings finite after a clean sweep.
    rates = np.array([(shares[pair].mean() * deals + 1 / sides) / (deals + 1) for pair in pairs])
    strengths, pulls = _fit(design, rates, math.log(sides - 1))
    by_deal = np.array([shares[pair].mean(axis=(0, 1)) for pair in pairs])
    # Where all deals came out alike, count them as coin tosses, or the interval would be a point.
    unseen = np.where(by_deal.var(axis=1) < 1e-12, rates * (1 - rates) / deals, 0)
    found = []
    for strength, pull in zip(strengths.tolist(), pulls, strict=True):
        by_member: dict[int, Array] = {}
        for weight, pair in zip(pull, pairs, strict=True):
            for axis, team in enumerate(pair):
                if shares[pair].shape[axis] > 1:
                    own = weight * shares[pair].mean(axis=1 - axis)
                    by_member[team] = by_member.get(team, 0) + own
        variance, freedom = uncertainty(pull @ by_deal, by_member.values())
        least = least_variance(pull**2 @ (rates * (1 - rates)), deals)
        margin = t_quantile(freedom) * math.sqrt(max(variance + pull**2 @ unseen, least))
        found.append((ELO * strength, (ELO * (strength - margin), ELO * (strength + margin))))
    return found


def _fit(design: Array, rates: Array, handicap: float) -> tuple[Array, Array]:
    """The likeliest log strengths by Newton's method, and their derivatives by the rates."""
    count = design.shape[1]
    strengths = np.zeros(count)
    for _ in range(_MAX_STEPS):
        chances = 1 / (1 + np.exp(handicap - design @ strengths))
        curvature = design.T @ (design * (chances * (1 - chances))[:, None])
        pulls = np.linalg.solve(curvature + 1 / count, design.T)  # The addition pins the mean.
        step = pulls @ (rates - chances)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return strengths, pulls
