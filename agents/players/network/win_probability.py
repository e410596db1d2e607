"""This model predicts each seat's probability of winning a match from the score alone.

Training rewards a hand with the change in that probability. This makes the match the goal, without
the noise of all the later hands' cards.
"""

from collections.abc import Mapping

import numpy as np

from rummy_env.jit import Array

PREFIX = "standings."
WIN_SCALE = 6.0
"""It makes a hand's change in the win probability about as large as its scaled points."""

_KNOTS = 6
_MIN_POSITIONS, _MAX_POSITIONS = 200, 30_000
_NEWTON_STEPS = 6
_RIDGE = 1.0


class WinProbability:
    """The model is a softmax over the seats of one piecewise-linear function of a seat's total.

    It fits itself to the matches that `record` sees in `games` parallel games.
    """

    def __init__(self, players: int, games: int = 0) -> None:
        self._players = players
        self._knots, self._slopes = np.zeros(_KNOTS), np.zeros(_KNOTS)
        self._unfinished: list[list[Array]] = [[] for _ in range(games)]
        self._totals: list[Array] = []
        self._shares: list[Array] = []
        self._fitted_at = self._seen = 0

    def state_dict(self, is_main: bool) -> dict[str, Array]:
        """Return the arrays. Their names give the table size, except for the run's main table."""
        prefix = PREFIX if is_main else f"{PREFIX}{self._players}."
        return {f"{prefix}knots": self._knots, f"{prefix}slopes": self._slopes}

    def load_state_dict(self, arrays: Mapping[str, Array]) -> None:
        """Load the arrays for this table size, or else the first that were fitted."""
        others = sorted(name.removesuffix("knots") for name in arrays if name.startswith(PREFIX))
        for prefix in [f"{PREFIX}{self._players}.", PREFIX, *others]:
            names = f"{prefix}knots", f"{prefix}slopes"
            if all(name in arrays for name in names) and not self._slopes.any():
                self._knots, self._slopes = (arrays[name].reshape(_KNOTS) for name in names)
        if self._slopes.any():  # The first matches to end are the short ones, so wait for more.
            self._fitted_at = self._seen = _MAX_POSITIONS

    @property
    def is_fitted(self) -> bool:
        return bool(self._slopes.any())

    def predict(self, totals: Array) -> Array:
        return _softmax(self._features(totals) @ self._slopes)

    def record(self, games: Array, totals: Array, is_over: Array, shares: Array) -> None:
        """Record the totals after some hands. Where the match is over, `shares` says who won."""
        for game, total, over, share in zip(games.tolist(), totals, is_over, shares, strict=True):
            scores = self._unfinished[game]
            if over:
                self._totals += scores
                self._shares += [share] * len(scores)
                self._seen += len(scores)
                scores.clear()
            else:
                scores.append(total)
        interval = min(max(self._fitted_at, _MIN_POSITIONS), _MAX_POSITIONS)
        if self._seen >= self._fitted_at + interval:
            self._fit()

    def _fit(self) -> None:
        del self._totals[:-_MAX_POSITIONS], self._shares[:-_MAX_POSITIONS]
        totals, shares = np.array(self._totals, float), np.array(self._shares)
        self._fitted_at = self._seen
        low, high = np.quantile(totals, [0.01, 0.99])
        self._knots = np.linspace(low, high, _KNOTS, endpoint=False)
        features, slopes = self._features(totals), np.zeros(_KNOTS)
        for _ in range(_NEWTON_STEPS):
            predicted = _softmax(features @ slopes)[..., None]
            centred = features - (predicted * features).sum(1, keepdims=True)
            gradient = np.einsum("ns,nsk->k", shares, centred) - _RIDGE * slopes
            curvature = (predicted * centred).reshape(-1, _KNOTS).T @ centred.reshape(-1, _KNOTS)
            slopes += np.linalg.solve(curvature + _RIDGE * np.eye(_KNOTS), gradient)
        self._slopes = slopes

    def _features(self, totals: Array) -> Array:
        ramps = np.maximum(totals[..., None] - self._knots, 0)
        ramps[..., 0] = totals
        return ramps / (1 + np.ptp(self._knots))


def win_shares(winners: Array) -> Array:
    """Return each seat's share of some finished matches. All share a match that nobody won."""
    winners = np.where(winners.any(axis=1, keepdims=True), winners, 1)
    return winners / winners.sum(axis=1, keepdims=True)


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
