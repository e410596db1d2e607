"""This model predicts each seat's probability of winning a match from the standings alone.

Training rewards a hand with the change in that probability. This makes the match the goal, without
the noise of all the later hands' cards.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env.jit import Array

PREFIX = "standings."
WIN_SCALE = 6.0
"""It makes a hand's change in the win probability about as large as its scaled points."""

_KNOTS = 6
_HAND_KNOTS = np.array([0, 0.5, 0.75])
"""A total starts to count for more, or less, after these shares of a long match."""
_FEATURES = _KNOTS + len(_HAND_KNOTS) + 1
_MIN_POSITIONS, _MAX_POSITIONS = 200, 30_000
_NEWTON_STEPS = 6
_RIDGE = 1.0


def standings_of(match: Array, players: int, rows: Array | slice = slice(None)) -> Array:
    """Return [games, seats, 3]: a seat's total, the hands played, and whether the seat is out."""
    is_out = match["eliminated"][rows, None] >> np.arange(players) & 1
    columns = match["totals"][rows, :players], match["hands_played"][rows, None], is_out
    return np.stack(np.broadcast_arrays(*columns), axis=2)


class WinProbability:
    """The model is a softmax over the seats of one piecewise-linear function of a seat's total.

    Its slope also depends on the hands played, since a lead is safer near the end of a match of
    fixed length. It fits itself to the matches that `record` sees in `games` parallel games.
    `rules` are those in which its table differs from the run's main one.
    """

    def __init__(self, players: int, games: int = 0, rules: Mapping[str, Any] = {}) -> None:
        changes = "".join(f"{name}={value}." for name, value in sorted(rules.items()))
        self._prefix, self._has_main_rules = f"{PREFIX}{players}.{changes}", not rules
        self._knots, self._slopes = np.zeros(_FEATURES - 1), np.zeros(_FEATURES)
        self._unfinished: list[list[Array]] = [[] for _ in range(games)]
        self._standings: list[Array] = []
        self._shares: list[Array] = []
        self._fitted_at = self._seen = 0

    def state_dict(self, is_main: bool) -> dict[str, Array]:
        """Return the arrays. Their names say which table they are of, except for the main one."""
        prefix = PREFIX if is_main else self._prefix
        return {f"{prefix}knots": self._knots, f"{prefix}slopes": self._slopes}

    def load_state_dict(self, arrays: Mapping[str, Array]) -> None:
        """Load the arrays of this table, or else the first that were fitted under its rules."""
        stored = (name.removesuffix("knots") for name in arrays if name.startswith(PREFIX))
        others = [PREFIX, *sorted(name for name in stored if "=" not in name)]
        for prefix in [self._prefix, *(others if self._has_main_rules else [])]:
            names = f"{prefix}knots", f"{prefix}slopes"
            if all(name in arrays for name in names) and not self._slopes.any():
                for own, name in zip((self._knots, self._slopes), names, strict=True):
                    own[: len(arrays[name])] = arrays[name]  # Release 0.2.0 had fewer features.
        if self._slopes.any():  # The first matches to end are the short ones, so wait for more.
            self._fitted_at = self._seen = _MAX_POSITIONS

    @property
    def is_fitted(self) -> bool:
        return bool(self._slopes.any())

    def predict(self, standings: Array) -> Array:
        return _softmax(self._features(standings) @ self._slopes)

    def record(self, games: Array, standings: Array, is_over: Array, shares: Array) -> None:
        """Record the standings after some hands. Where a match is over, `shares` says who won."""
        for game, now, over, share in zip(games.tolist(), standings, is_over, shares, strict=True):
            earlier = self._unfinished[game]
            if over:
                self._standings += earlier
                self._shares += [share] * len(earlier)
                self._seen += len(earlier)
                earlier.clear()
            else:
                earlier.append(now)
        interval = min(max(self._fitted_at, _MIN_POSITIONS), _MAX_POSITIONS)
        if self._seen >= self._fitted_at + interval:
            self._fit()

    def _fit(self) -> None:
        del self._standings[:-_MAX_POSITIONS], self._shares[:-_MAX_POSITIONS]
        standings, shares = np.array(self._standings, float), np.array(self._shares)
        self._fitted_at = self._seen
        low, high = np.quantile(standings[..., 0], [0.01, 0.99])
        hands = _HAND_KNOTS * np.quantile(standings[..., 1], 0.99)
        self._knots = np.append(np.linspace(low, high, _KNOTS, endpoint=False), hands)
        features, slopes = self._features(standings), np.zeros(_FEATURES)
        for _ in range(_NEWTON_STEPS):
            predicted = _softmax(features @ slopes)[..., None]
            centred = features - (predicted * features).sum(1, keepdims=True)
            gradient = np.einsum("ns,nsk->k", shares, centred) - _RIDGE * slopes
            weighted = (predicted * centred).reshape(-1, _FEATURES)
            curvature = weighted.T @ centred.reshape(-1, _FEATURES)
            slopes += np.linalg.solve(curvature + _RIDGE * np.eye(_FEATURES), gradient)
        self._slopes = slopes

    def _features(self, standings: Array) -> Array:
        totals, hands, is_out = np.split(standings, 3, axis=2)
        knots, hand_knots = np.split(self._knots, [_KNOTS])
        ramps = np.maximum(totals - knots, 0)
        ramps[..., :1] = totals
        lateness = np.maximum(hands - hand_knots, 0) / (1 + hand_knots[-1])
        by_total = np.concatenate([ramps, totals * lateness], axis=2) / (1 + np.ptp(knots))
        return np.concatenate([by_total, is_out], axis=2)


def win_shares(winners: Array) -> Array:
    """Return each seat's share of some finished matches. All share a match that nobody won."""
    winners = np.where(winners.any(axis=1, keepdims=True), winners, 1)
    return winners / winners.sum(axis=1, keepdims=True)


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
