"""A stopping rule looks at more and more deals, and says when they are enough."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any, Protocol

from agents.arena.run.schedule import SMALL_BLOCK
from agents.arena.stats.sequential import log_evidence
from agents.intervals import mean_interval, rate_interval
from rummy_env import InvalidInput
from rummy_env.errors import one_of, shown
from rummy_env.jit import Array

JUDGED_MEASURES = ("adjusted_points", "points_lost")
MEASURES: dict[str, Callable[[Array], tuple[float, float]]] = {
    "win_rate": rate_interval,
    "points": mean_interval,
    **dict.fromkeys(JUDGED_MEASURES, functools.partial(mean_interval, has_heavy_tails=True)),
}

_DEFAULT_ERROR_RATE = 0.05
_MAX_GROWTH = 4
_MAX_PRECISION = 1e300
_MIN_MARGIN, _MAX_MARGIN = 1e-9, 1e9
_FIRST_LOOK, _MIN_STEP, _STEP_DIVISOR = 8, 4, 8

Summary = dict[str, Any]
"""A rule describes itself and its outcome so, for the results."""


class Evidence(Protocol):
    """The results of the deals so far offer this to a rule."""

    def _samples(self, measure: str) -> list[Array]: ...

    def _lead_of_first(self, measure: str) -> tuple[Array, float]: ...


class StoppingRule(ABC):
    name: str
    """The results have the summary under this name."""
    measure: str

    def play(self, evidence_from: Callable[[int], Evidence], max_deals: int) -> tuple[int, Summary]:
        """Look at more and more deals. Return how many were needed, and the summary."""
        wanted: int | None = self._first_look
        while wanted is not None:
            deals = min(wanted, max_deals)
            summary, wanted = self._look(evidence_from(deals), deals)
            if deals == max_deals:
                break
        return deals, summary

    def cuts(self, deals: int) -> list[int]:
        """Return the deals at which blocks must end, so that a later look plays no game again."""
        return []

    @property
    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return what sets the journal of a run with this rule apart."""

    @property
    @abstractmethod
    def _first_look(self) -> int: ...

    @abstractmethod
    def _look(self, evidence: Evidence, deals: int) -> tuple[Summary, int | None]:
        """Return the summary, and the number of deals for the next look, or None to stop."""


class Precision(StoppingRule):
    """This rule plays until the confidence intervals are narrow enough.

    It reads the intervals' widths, never who is ahead. So, unlike stopping once a result looks
    significant, it keeps their coverage (Chow and Robbins's fixed-width intervals).
    """

    name = "precision"

    def __init__(self, target: float, measure: str) -> None:
        self.measure = one_of("measure of precision", measure, MEASURES)
        if not (_is_number(target) and 0 < target < _MAX_PRECISION):
            raise InvalidInput(f"precision must be a number more than 0, not {shown(target)}")
        if self.measure == "win_rate" and target >= 0.5:
            raise InvalidInput(
                f"a win rate's precision is a fraction below 0.5, such as 0.01, not {target}; "
                "for points, add --precision-of points"
            )
        self._target = float(target)

    @property
    def identity(self) -> dict[str, Any]:
        return {"measure": self.measure, "target": self._target}

    @property
    def _first_look(self) -> int:
        return SMALL_BLOCK  # Fewer deals could all happen to end alike.

    def _look(self, evidence: Evidence, deals: int) -> tuple[Summary, int | None]:
        intervals = map(MEASURES[self.measure], evidence._samples(self.measure))
        reached = max(high - low for low, high in intervals) / 2
        growth = min(reached / self._target, math.sqrt(_MAX_GROWTH)) ** 2
        wanted = SMALL_BLOCK * (int(deals * growth) // SMALL_BLOCK + 1)
        return self.identity | {"reached": reached}, wanted if reached > self._target else None


class SequentialTest(StoppingRule):
    """This rule plays until the first agent is shown to lead, or to lead by less than a margin.

    Args:
        margin: This is a number of points, or a text such as "2%" for the win rate above par.
        alpha: An agent that does not lead is found "better" with at most this probability.
        beta: One that leads by the margin is found "not better" with at most this probability.
    """

    name = "sprt"

    def __init__(
        self, margin: float | str, alpha: float | None, beta: float | None, is_judged: bool
    ) -> None:
        is_rate = isinstance(margin, str) and margin.strip().endswith("%")
        self.measure = "win_rate" if is_rate else "adjusted_points" if is_judged else "points"
        self._margin = _checked_margin(margin, 0.5 if is_rate else _MAX_MARGIN)
        self._alpha, self._beta = _error_rate("sprt_alpha", alpha), _error_rate("sprt_beta", beta)

    @property
    def identity(self) -> dict[str, Any]:
        """The measure is left out, so that paid games can be resumed without their judge."""
        return {"margin": self._margin, "alpha": self._alpha, "beta": self._beta}

    @property
    def _first_look(self) -> int:
        return _FIRST_LOOK

    def cuts(self, deals: int) -> list[int]:
        looks = [_FIRST_LOOK]
        while looks[-1] < deals:
            looks.append(_look_after(looks[-1]))
        return looks[:-1]

    def _look(self, evidence: Evidence, deals: int) -> tuple[Summary, int | None]:
        leads, bound = evidence._lead_of_first(self.measure)
        verdict = "undecided"
        if log_evidence(leads, self._margin, bound) >= -math.log(self._alpha):
            verdict = "better"
        elif log_evidence(self._margin - leads, self._margin, bound) >= -math.log(self._beta):
            verdict = "not better"
        summary = {"verdict": verdict, "deals": deals, "measure": self.measure} | self.identity
        return summary, _look_after(deals) if verdict == "undecided" else None


def _look_after(deals: int) -> int:
    """Small steps waste few paid games, and still give a language model several games at once."""
    return deals + max(_MIN_STEP, deals // _STEP_DIVISOR)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def fraction(text: str) -> float:
    """Read a number such as "0.02" or "2%"."""
    text = text.strip()
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _checked_margin(margin: Any, limit: float) -> float:
    try:
        value: Any = fraction(margin) if isinstance(margin, str) else margin
    except ValueError:
        value = None
    if not (_is_number(value) and _MIN_MARGIN <= value < limit):
        raise InvalidInput(
            "sprt must be a margin above 0: points, such as 0.5, or a win rate below 50%, "
            f"such as 2%; not {shown(margin)}"
        )
    return float(value)


def _error_rate(name: str, rate: Any) -> float:
    if rate is None:
        return _DEFAULT_ERROR_RATE
    if not (_is_number(rate) and 0 < rate < 0.5):
        raise InvalidInput(f"{name} must be above 0 and below 0.5, such as 0.05, not {shown(rate)}")
    return float(rate)
