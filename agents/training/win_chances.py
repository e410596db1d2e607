"""Each seat's chance of winning a match from the score alone, learnt from the matches played.

Paying a hand by how far it moved that chance makes winning the match the goal, without the noise
of all the later hands' cards.
"""

from collections.abc import Mapping

import numpy as np

from rummy_env.jit import Array

_KNOTS = 6
_POSITIONS_KEPT = 30_000
_LEAST_POSITIONS = 200
_NEWTON_STEPS = 6
_RIDGE = 1.0


class Standings:
    """A softmax over the seats of one piecewise-linear function of a seat's total."""

    def __init__(self, games: int, players: int) -> None:
        self._players = players
        self._under_way: list[list[Array]] = [[] for _ in range(games)]
        self._totals: list[Array] = []
        self._shares: list[Array] = []
        self._fitted_at = self._seen = 0
        self.knots, self.slopes = np.zeros(_KNOTS), np.zeros(_KNOTS)

    def state(self) -> dict[str, Array]:
        return {"standings.knots": self.knots, "standings.slopes": self.slopes}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        if all(name in arrays for name in self.state()):
            self.knots, self.slopes = (arrays[name].reshape(_KNOTS) for name in self.state())
        if self.slopes.any():  # The first matches to end are the short ones, so wait for more.
            self._fitted_at = self._seen = _POSITIONS_KEPT

    def chances(self, totals: Array) -> Array:
        return _softmax(self._features(totals) @ self.slopes)

    def note(self, games: Array, totals: Array, is_over: Array, shares: Array) -> None:
        """Hands have ended. Where the match is over too, `shares` says who won it."""
        for game, total, over, share in zip(games.tolist(), totals, is_over, shares, strict=True):
            scores = self._under_way[game]
            if over:
                self._totals += scores
                self._shares += [share] * len(scores)
                self._seen += len(scores)
                scores.clear()
            else:
                scores.append(total)
        news = min(max(self._fitted_at, _LEAST_POSITIONS), _POSITIONS_KEPT)
        if self._seen >= self._fitted_at + news:
            self._fit()

    def _features(self, totals: Array) -> Array:
        ramps = np.maximum(totals[..., None] - self.knots, 0)
        ramps[..., 0] = totals
        return ramps / (1 + np.ptp(self.knots))

    def _fit(self) -> None:
        del self._totals[:-_POSITIONS_KEPT], self._shares[:-_POSITIONS_KEPT]
        totals, shares = np.array(self._totals, float), np.array(self._shares)
        self._fitted_at = self._seen
        low, high = np.quantile(totals, [0.01, 0.99])
        self.knots = np.linspace(low, high, _KNOTS, endpoint=False)
        features, slopes = self._features(totals), np.zeros(_KNOTS)
        for _ in range(_NEWTON_STEPS):
            chances = _softmax(features @ slopes)[..., None]
            centred = features - (chances * features).sum(1, keepdims=True)
            gradient = np.einsum("ns,nsk->k", shares, centred) - _RIDGE * slopes
            curvature = (chances * centred).reshape(-1, _KNOTS).T @ centred.reshape(-1, _KNOTS)
            slopes += np.linalg.solve(curvature + _RIDGE * np.eye(_KNOTS), gradient)
        self.slopes = slopes


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
