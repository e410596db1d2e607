"""This module measures the evidence that a mean is above zero, for a test that may stop any time.

The evidence is the wealth of a gambler who starts with 1, and stakes a part of it on each sample.
If the mean is not above zero, no stake is favourable. The wealth then ever reaches 1 / alpha with a
probability of at most alpha (Ville's inequality), whatever the samples' distribution. So a variance
that is estimated badly makes the test slower, and never wrong more often.

With small stakes, the wealth is the likelihood ratio of Wald's test between 0 and the margin.
"""

import numpy as np

from rummy_env.jit import Array

_MAX_LOSS = 0.9
"""No sample within the bound costs more than this share of the wealth."""


def log_evidence(samples: Array, margin: float, bound: float) -> float:
    """Return the logarithm of the highest wealth so far. No sample may be below `-bound`.

    Each stake depends on the earlier samples alone. It is the best one if the mean is the `margin`,
    or what those samples clearly show, if that is more. So a lopsided pair is decided quickly.
    """

    def earlier(values: Array) -> Array:
        return np.cumsum(values) - values

    counts = np.arange(1, len(samples) + 1)  # One imagined sample starts the estimates.
    means = earlier(samples) / counts
    variances = (earlier(samples**2) + (bound / 2) ** 2) / counts - means**2
    expected = np.maximum(margin, means - np.sqrt(variances / counts))
    stakes = np.minimum(expected / (variances + expected**2), _MAX_LOSS / bound)
    return float(np.cumsum(np.log1p(stakes * samples)).max())
