"""Each seat's chance of winning a match from the score alone, learnt from the matches played.

Paying a hand by how far it moved that chance makes winning the match the goal, without the noise
of all the later hands' cards.
"""

from collections.abc import Mapping

import numpy as np

from agents.players.network.win_probability import KNOTS, WinChances, softmax
from rummy_env.jit import Array

_POSITIONS_KEPT = 30_000
_MIN_POSITIONS = 200
_NEWTON_STEPS = 6
_RIDGE = 1.0


class Standings(WinChances):
    def __init__(self, games: int, players: int) -> None:
        super().__init__(players)
        self._under_way: list[list[Array]] = [[] for _ in range(games)]
        self._totals: list[Array] = []
        self._shares: list[Array] = []
        self._fitted_at = self._seen = 0

    def restore(self, arrays: Mapping[str, Array]) -> None:
        super().restore(arrays)
        if self.slopes.any():  # The first matches to end are the short ones, so wait for more.
            self._fitted_at = self._seen = _POSITIONS_KEPT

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
        news = min(max(self._fitted_at, _MIN_POSITIONS), _POSITIONS_KEPT)
        if self._seen >= self._fitted_at + news:
            self._fit()

    def _fit(self) -> None:
        del self._totals[:-_POSITIONS_KEPT], self._shares[:-_POSITIONS_KEPT]
        totals, shares = np.array(self._totals, float), np.array(self._shares)
        self._fitted_at = self._seen
        low, high = np.quantile(totals, [0.01, 0.99])
        self.knots = np.linspace(low, high, KNOTS, endpoint=False)
        features, slopes = self._features(totals), np.zeros(KNOTS)
        for _ in range(_NEWTON_STEPS):
            chances = softmax(features @ slopes)[..., None]
            centred = features - (chances * features).sum(1, keepdims=True)
            gradient = np.einsum("ns,nsk->k", shares, centred) - _RIDGE * slopes
            curvature = (chances * centred).reshape(-1, KNOTS).T @ centred.reshape(-1, KNOTS)
            slopes += np.linalg.solve(curvature + _RIDGE * np.eye(KNOTS), gradient)
        self.slopes = slopes
