"""An analysis gives the value of every legal move in one position."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from agents.analysis.judge import MATCH, MAX_WORLDS, POINTS, UNITS, Judge
from agents.columns import columns
from agents.intervals import mean_interval
from rummy_env import Follower, Game, InvalidInput, Setup, View, Views
from rummy_env.errors import one_of, optional_seed, printable, whole_number
from rummy_env.following.typed import Episode, read_episodes
from rummy_env.jit import Array
from rummy_env.lowlevel import as_view, departures

Interval = tuple[float, float]

_ROLLOUTS, _MIN_WORLDS, _MAX_DEFAULT_WORLDS = 4096, 256, 2048
_PILES = 64
"""A pile with cards that are not named is made up in this many ways."""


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
    position: str = ""
    """For a typed hand, this is the position as it was understood, with what was assumed."""

    def __str__(self) -> str:
        style = "+z.1%" if self.unit == MATCH else "+z.1f"
        own = style.removeprefix("+") if self.unit == MATCH else style
        heading = "wins the match" if self.unit == MATCH else "points"
        rows = [("move", heading, "95% interval", f"against {self.judge_move}", "95% interval")]
        for index, move in enumerate(self.moves):
            value = _cells(self.values[index], self.intervals[index], own)
            gain = _cells(self.gains[index], self.gain_intervals[index], style)
            rows.append((move, *value, *(("", "") if move == self.judge_move else gain)))
        parts = [self.position, f"{columns(rows, 1)}\n{self._note()}"]
        return "\n\n".join(filter(None, parts))

    def _note(self) -> str:
        name = printable(self.judge)
        return f"{name} would play {self.judge_move}, and played on in {self.worlds:,} worlds."


def compared(analyses: Mapping[str, Analysis]) -> str:
    """Return the analyses of one position under two sets of rules, side by side."""
    (_, first), (label, second) = analyses.items()
    style = "+z.1%" if first.unit == MATCH else "+z.1f"

    def figure(value: float, interval: Interval, style: str) -> str:
        margin = max(value - interval[0], interval[1] - value)
        return f"{value:{style}} +-{margin:{style.removeprefix('+')}}"

    def cells(analysis: Analysis, move: str) -> tuple[str, str]:
        if move not in analysis.moves:
            return "not legal", ""
        at, own = analysis.moves.index(move), style[first.unit == MATCH :]
        gain = figure(analysis.gains[at], analysis.gain_intervals[at], style)
        value = figure(analysis.values[at], analysis.intervals[at], own)
        return value, "" if move == analysis.judge_move else gain

    against = [f"against {analysis.judge_move}" for analysis in (first, second)]
    rows = [("move", "without the rule", against[0], "with the rule", against[1])]
    moves = dict.fromkeys([*second.moves, *first.moves])
    rows += [(move, *cells(first, move), *cells(second, move)) for move in moves]
    lines = first.position.splitlines()
    changed = [line for line in second.position.splitlines()[2:] if line not in lines]
    lines += [printable(f"{label.capitalize()}: {line}") for line in changed]
    unit = "probabilities of winning the match" if first.unit == MATCH else "points"
    notes = [f"Values are {unit}, with 95% intervals."] + [
        printable(f"{label.capitalize()}, {each.moves[0]} has the highest value; {each._note()}")
        for label, each in analyses.items()
    ]
    return "\n".join([*lines, "", columns(rows, 1), *notes])


def _cells(value: float, interval: Interval, style: str) -> tuple[str, str]:
    return format(value, style), f"{interval[0]:{style}} to {interval[1]:{style}}"


def analyze(
    view: View | Game | Follower | str,
    judge: Any = None,
    *,
    unit: str = POINTS,
    worlds: int | None = None,
    seed: int | None = 0,
    other_rules: bool = False,
    **options: Any,
) -> Analysis:
    """Value every legal move of the seat that is to move. It uses only what that seat knows.

    Args:
        view: This is the position: a `View`, a `Game`, a `Follower`, or the text of a hand or a
            position as docs/analyze.md describes it. Of several typed hands, the last counts.
        judge: This agent, or anything that `load` takes, plays every seat after the move. The
            default is "ppo", or "expert" under rules that "ppo" does not accept.
        unit: Values are the hand's zero-sum "points", or the probability of winning the "match".
        worlds: Each move is tried in this many worlds. Four times as many halve the intervals. The
            default is from 256 to 2,048, and larger if there are fewer moves.
        seed: The seed fixes the worlds. None draws a fresh one.
        other_rules: This is passed to `load`.
        **options: With text, give the `game`, the `seat` and any rules, as to `read_hands`.
    """
    if isinstance(view, str):
        question = question_about(read_episodes(view, **options_for(unit, options))[-1], seed)
    elif options:
        raise InvalidInput(f"{next(iter(options))} is only for a typed hand; a view has its rules")
    else:
        question = Question([as_view(view.view() if isinstance(view, Game | Follower) else view)])
    judge = Judge(question.setup, judge, unit=unit, other_rules=other_rules)
    return question.answer(judge, worlds, seed)


def options_for(unit: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options of a typed hand. To ask who wins the match is to say that there is one."""
    return {"episode": MATCH if one_of("unit", unit, UNITS) == MATCH else None, **options}


class Question(NamedTuple):
    """A question is a position to analyze."""

    views: list[View]
    """There are several if cards of the pile are not named. They differ only in those cards."""
    position: str = ""

    @property
    def setup(self) -> Setup:
        return self.views[0].setup

    def answer(self, judge: Judge, worlds: int | None, seed: int | None) -> Analysis:
        return replace(_analysis_of(judge, self.views, worlds, seed), position=self.position)


def question_about(source: Episode | View, seed: int | None = 0) -> Question:
    """Return the question of a typed hand or a view, with the position written out."""
    if isinstance(source, Episode):
        views, assumptions = source.decision(_PILES, optional_seed(seed))
    else:
        views, assumptions = [source], []
    _legal_actions(first := views[0])
    # A line that differs between the views would show cards that are made up.
    others = [set(str(view).splitlines()) for view in views[1:]]
    lines = [line for line in str(first).splitlines() if all(line in each for each in others)]
    rules = {"preset": first.setup.preset, **departures(first.setup)}
    lines.insert(1, "Rules: " + ", ".join(f"{name}={value}" for name, value in rules.items()))
    lines += [f"Assumed: {sentence}" for sentence in assumptions]
    return Question(views, "\n".join(lines))


def analysis_by(judge: Judge, view: View, worlds: int | None, seed: int | None) -> Analysis:
    """Do as `analyze`, with a judge that is already loaded."""
    return _analysis_of(judge, [view], worlds, seed)


def default_worlds(view: View) -> int:
    return min(max(_ROLLOUTS // len(_legal_actions(view)), _MIN_WORLDS), _MAX_DEFAULT_WORLDS)


def _legal_actions(view: View) -> list[int]:
    if not (actions := view.legal_actions()):
        raise InvalidInput(f"seat {view.seat} has no move to analyze: {_why_no_move(view)}")
    return actions


def _analysis_of(judge: Judge, each: list[View], worlds: int | None, seed: int | None) -> Analysis:
    view, actions = each[0], _legal_actions(each[0])
    if any(other.legal_actions() != actions for other in each):
        raise InvalidInput(
            "the legal moves depend on cards that are not named; give the whole pile"
        )
    worlds = whole_number(
        "worlds", default_worlds(view) if worlds is None else worlds, 2, MAX_WORLDS
    )
    views, rng = Views.of(each[:worlds]), np.random.default_rng(optional_seed(seed))
    own = actions.index(statistics.mode(judge.own_moves(views, rng).tolist()))
    count = worlds // len(views)
    found = judge.values(views, np.array([actions] * len(views)), count, rng)
    # Worlds that share a made-up pile are not independent, so each pile gives one sample.
    values, worlds = found[0] if len(views) == 1 else found.mean(axis=2).T, count * len(views)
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
