"""An analysis gives the value of every legal move in one position."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.analysis.judge import MATCH, MAX_WORLDS, POINTS, Judge
from agents.intervals import mean_interval
from rummy_env import InvalidInput, View, Views
from rummy_env.errors import optional_seed, printable, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import as_view

Interval = tuple[float, float]

_ROLLOUTS, _MIN_WORLDS, _MAX_DEFAULT_WORLDS = 6144, 256, 2048


@dataclass(frozen=True)
class Analysis:
    """An analysis has the value of each legal move, best first. Print it to see a table.

    All moves are tried in the same sampled worlds, and the judge then plays every seat. The 95%
    intervals are for the error of that sample.
    """

    moves: list[str]
    """These are text moves, as `Game.play` takes them."""
    actions: list[int]
    values: list[float]
    """The seat expects this after each move, in the `unit`."""
    intervals: list[Interval]
    gains: list[float]
    """Each move is worth this much more than the `judge_move`."""
    gain_intervals: list[Interval]
    """These are narrower than `intervals`, since the luck of a world cancels in a difference."""
    judge_move: str
    """The judge would make this move without an analysis."""
    judge: str
    unit: str
    """This is "points" for the hand's zero-sum points, or "match" for the probability of winning
    the match."""
    worlds: int

    def __str__(self) -> str:
        style = "+z.1%" if self.unit == MATCH else "+z.1f"
        own = style.removeprefix("+") if self.unit == MATCH else style
        heading = "wins the match" if self.unit == MATCH else "points"
        rows = [("move", heading, "95% interval", f"against {self.judge_move}", "95% interval")]
        for index, move in enumerate(self.moves):
            value = _cells(self.values[index], self.intervals[index], own)
            gain = _cells(self.gains[index], self.gain_intervals[index], style)
            rows.append((move, *value, *(("", "") if move == self.judge_move else gain)))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([move.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for move, *cells in rows
        ]
        name = printable(self.judge)
        note = f"{name} would play {self.judge_move}, and played on in {self.worlds:,} worlds."
        return "\n".join([*lines, note])


def _cells(value: float, interval: Interval, style: str) -> tuple[str, str]:
    return format(value, style), f"{interval[0]:{style}} to {interval[1]:{style}}"


def analyze(
    view: View,
    judge: Any = None,
    *,
    unit: str = POINTS,
    worlds: int | None = None,
    seed: int | None = 0,
    other_rules: bool = False,
) -> Analysis:
    """Value every legal move of the seat that is to move. It uses only what that seat knows.

    Args:
        view: This is the position, as `Game.view` or `Follower.view` gives it.
        judge: This agent, or anything that `load` takes, plays every seat after the move. The
            default is "ppo", or "expert" under rules that "ppo" does not accept.
        unit: Values are the hand's zero-sum "points", or the probability of winning the "match".
        worlds: Each move is tried in this many worlds. Four times as many halve the intervals. The
            default is from 256 to 2,048, and larger if there are fewer moves.
        seed: The seed fixes the worlds. None draws a fresh one.
        other_rules: This is passed to `load`.
    """
    view = as_view(view)
    return analysis_by(
        Judge(view.setup, judge, unit=unit, other_rules=other_rules), view, worlds, seed
    )


def analysis_by(judge: Judge, view: View, worlds: int | None, seed: int | None) -> Analysis:
    """Do as `analyze`, with a judge that is already loaded."""
    if not (actions := view.legal_actions()):
        raise InvalidInput(f"seat {view.seat} has no move to analyze: {_why_no_move(view)}")
    if worlds is None:
        worlds = min(max(_ROLLOUTS // len(actions), _MIN_WORLDS), _MAX_DEFAULT_WORLDS)
    worlds = whole_number("worlds", worlds, 2, MAX_WORLDS)
    views, rng = Views.of([view]), np.random.default_rng(optional_seed(seed))
    own = actions.index(judge.own_moves(views, rng).item())
    (values,) = judge.values(views, np.array([actions]), worlds, rng)
    means = values.mean(axis=1).tolist()
    order = sorted(range(len(actions)), key=lambda index: (-means[index], index != own))
    gains = values[order] - values[own]
    limits = (0, 1) if judge.unit == MATCH else (-np.inf, np.inf)
    return Analysis(
        moves=[view.action_name(actions[index]) for index in order],
        actions=[actions[index] for index in order],
        values=[means[index] for index in order],
        intervals=[_interval(values[index], *limits) for index in order],
        gains=gains.mean(axis=1).tolist(),
        gain_intervals=list(map(mean_interval, gains)),
        judge_move=view.action_name(actions[own]),
        judge=judge.name,
        unit=judge.unit,
        worlds=worlds,
    )


def _interval(samples: Array, minimum: float, maximum: float) -> Interval:
    low, high = np.clip(mean_interval(samples), minimum, maximum).tolist()
    return low, high


def _why_no_move(view: View) -> str:
    if view.is_over:
        return "the game is over"
    return "the hand has ended" if view.to_move == view.seat else f"seat {view.to_move} is to move"
