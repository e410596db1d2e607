"""Each seat's chance of winning a match from the score alone, as a checkpoint keeps it."""

from collections.abc import Mapping

import numpy as np

from rummy_env.jit import Array

KNOTS = 6
PREFIX = "standings."


class WinChances:
    """A softmax over the seats of one piecewise-linear function of a seat's total."""

    def __init__(self, players: int) -> None:
        self._players = players
        self.knots, self.slopes = np.zeros(KNOTS), np.zeros(KNOTS)

    def state(self, is_main: bool) -> dict[str, Array]:
        """Those of a run's other tables are named by their size."""
        prefix = PREFIX if is_main else f"{PREFIX}{self._players}."
        return {f"{prefix}knots": self.knots, f"{prefix}slopes": self.slopes}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """Those for its table size; or else the first that were fitted."""
        others = sorted(name.removesuffix("knots") for name in arrays if name.startswith(PREFIX))
        for prefix in [f"{PREFIX}{self._players}.", PREFIX, *others]:
            names = f"{prefix}knots", f"{prefix}slopes"
            if all(name in arrays for name in names) and not self.slopes.any():
                self.knots, self.slopes = (arrays[name].reshape(KNOTS) for name in names)

    def chances(self, totals: Array) -> Array:
        return softmax(self._features(totals) @ self.slopes)

    def _features(self, totals: Array) -> Array:
        ramps = np.maximum(totals[..., None] - self.knots, 0)
        ramps[..., 0] = totals
        return ramps / (1 + np.ptp(self.knots))


def shares_won(winners: Array) -> Array:
    """Of matches that are over. One that nobody won is shared by all."""
    winners = np.where(winners.any(axis=1, keepdims=True), winners, 1)
    return winners / winners.sum(axis=1, keepdims=True)


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
