"""A review says how many points a player's moves lost, and how lucky the player was."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from agents.analysis.episodes import in_groups, replay
from agents.analysis.judge import MATCH, MAX_WORLDS, POINTS, Judge
from agents.analysis.losses import DEFAULT_WORLDS, decision_kinds, differences, losses_of
from agents.analysis.luck import luck_in
from agents.analysis.moves import Interval
from agents.analysis.reference import Reference, references_for
from agents.analysis.review_text import review_text
from agents.analysis.sources import Source, Turn, sources_in
from agents.intervals import mean_interval, ratio_samples, t_quantile
from rummy_env import InvalidInput, View, Views
from rummy_env.errors import flag, optional_seed, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import history_requested

_MAX_WORST = 5
_CANDIDATES = 2 * _MAX_WORST
_SECOND_LOOK = 4
"""The costliest decisions are measured again, in so many times the worlds."""


@dataclass(frozen=True)
class Decision:
    """A decision is a move that was not forced, beside the move that the judge would have made."""

    game: int
    """This is the index of its game among those that were reviewed."""
    hand: int
    """This many hands of that game had ended."""
    step: int
    """This many moves had been made in that game, by all seats."""
    seat: int
    kind: str
    """This says what the decision was about, such as "draw", "discard", "meld" or "knock"."""
    move: str
    judge_move: str
    points_lost: float
    """The judge's move is worth this much more. It is negative if the player's move is better."""
    points_lost_ci: Interval
    view: View = field(repr=False, compare=False)
    """The player saw this. Give it to `analyze` for the values of all the moves."""


@dataclass(frozen=True)
class Loss:
    """This is what the decisions of one kind lost."""

    decisions: int
    points_lost: float
    """They lost this much a hand."""
    points_lost_ci: Interval


@dataclass(frozen=True)
class Review:
    """A review has one player's losses, by a judge's values from that player's own views.

    A field named `X_ci` is the 95% interval of `X`. It allows for the play of other hands like
    these. With a single hand, it covers only the error of the sampled worlds.
    """

    judge: str
    unit: str
    """Losses are in zero-sum "points", or in percentage points of winning the "match"."""
    hands: int
    points_lost: float
    """The player lost this much a hand. The judge itself loses exactly zero."""
    points_lost_ci: Interval
    points_lost_per_decision: float
    points_lost_per_decision_ci: Interval
    by_kind: dict[str, Loss]
    """The kinds of decision come costliest first. Their losses add up to `points_lost`."""
    worst: list[Decision] = field(repr=False)
    """These are at most five clear mistakes, the costliest first. Each was measured again in fresh
    worlds, and has that figure, so that noise does not pass for a mistake."""
    decisions: list[Decision] = field(repr=False)
    """These are all the unforced decisions, in the order of play."""
    our_agents: list[Reference] = field(repr=False)
    """Our own agents lose this much by the same judge, if that has been measured."""
    points: float | None = None
    """The player scored these zero-sum points in a finished hand. It is set if `luck` is."""
    luck: float | None = None
    """So many of those points are owed to the cards. It is None unless all cards are known."""
    luck_ci: Interval | None = None
    """This is None for a single hand."""

    def __str__(self) -> str:
        return review_text(self)


def review(
    games: Any,
    seat: int | str | Sequence[int] | None = None,
    judge: Any = None,
    *,
    unit: str = POINTS,
    worlds: int = DEFAULT_WORLDS,
    luck: bool = True,
    seed: int | None = 0,
    other_rules: bool = False,
    progress: bool = False,
) -> Review:
    """Compare each of a player's decisions with the judge's, using only what that player knew.

    Args:
        games: Give a `Game`, a `GameRecord` or a `Follower`, or many of them with the same options.
        seat: Give the player's seat, its name in the records, or a list with its seat in each game.
            A follower needs none.
        judge: This agent, or anything that `load` takes, values the moves. The default is "ppo", or
            "expert" under rules that "ppo" does not accept.
        unit: Losses are in the hand's zero-sum "points", or in percentage points of the probability
            of winning the "match".
        worlds: Where the judge would have moved otherwise, both moves meet this many worlds.
        luck: If true, and all cards are known, the luck of the finished hands is measured too. That
            is the only use of cards that the player could not see. It needs the unit "points".
        seed: The seed fixes the worlds. None draws a fresh one.
        other_rules: This is passed to `load`.
        progress: If true, a terminal shows a progress bar.
    """
    sources = sources_in(games, seat)
    judge = Judge(sources[0].setup, judge, unit=unit, other_rules=other_rules)
    return review_by(judge, sources, worlds=worlds, luck=luck, seed=seed, progress=progress)


def review_by(
    judge: Judge,
    sources: Sequence[Source],
    *,
    worlds: int = DEFAULT_WORLDS,
    luck: bool = True,
    seed: int | None = 0,
    progress: bool = False,
) -> Review:
    """Do as `review`, with a judge that is already loaded."""
    worlds = whole_number("worlds", worlds, 2, MAX_WORLDS)
    # The luck has its own generator, so that hidden cards cannot change any other figure.
    rng, luck_rng = np.random.default_rng(optional_seed(seed)).spawn(2)
    has_luck = flag("luck", luck) and judge.unit == POINTS and not history_requested(judge.agent)
    has_luck &= all(source.start for source in sources)
    measured, hands, scores = list[_Measured](), list[_Hand](), list[Array]()
    is_hidden = not flag("progress", progress) or None  # With None, only a terminal shows the bar.
    with tqdm(total=len(sources), unit="game", leave=False, disable=is_hidden, delay=1) as bar:
        for group in in_groups([len(source.actions) for source in sources]):
            some = [sources[index] for index in group]
            turns = [turn for source in some for turn in source.turns()]
            hands += dict.fromkeys(map(_hand_of, turns))
            measured += _measure(judge, [turn for turn in turns if turn.is_decision], worlds, rng)
            scores += _points_and_luck(judge, some, luck_rng) if has_luck else []
            bar.update(len(group))
    if not hands:
        raise InvalidInput("there is nothing to review, since no move has been made")
    found = _summary(judge, hands, measured, worlds)
    found = dataclasses.replace(found, worst=_worst(judge, measured, worlds * _SECOND_LOOK, rng))
    if not scores:
        return found
    points, lucks = np.array(scores).T
    interval = mean_interval(lucks) if len(lucks) > 1 else None
    means = {"points": float(points.mean()), "luck": float(lucks.mean())}
    return dataclasses.replace(found, **means, luck_ci=interval)  # type: ignore[arg-type]


_Hand = tuple[int, int, int]
"""This has a game's index, the hands before this one, and the reviewed seat."""


class _Measured(NamedTuple):
    decision: Decision
    error: float
    actions: tuple[int, int]
    """These are the judge's and the player's."""


def _hand_of(turn: Turn) -> _Hand:
    return turn.game, turn.view.hands_played, turn.view.seat


def _scale(judge: Judge) -> int:
    return 100 if judge.unit == MATCH else 1


def _around(mean: float, error: float, worlds: int) -> Interval:
    margin = t_quantile(worlds - 1) * error
    return mean - margin, mean + margin


def _measure(
    judge: Judge, turns: Sequence[Turn], worlds: int, rng: np.random.Generator
) -> Iterator[_Measured]:
    if not turns:
        return
    views, actions = Views.of([turn.view for turn in turns]), np.array([t.action for t in turns])
    own, means, errors = losses_of(judge, views, actions, worlds, rng)
    means, errors = means * _scale(judge), errors * _scale(judge)
    columns = (decision_kinds(views, actions, own), own.tolist(), means.tolist(), errors.tolist())
    for (game, step, view, action), kind, best, mean, error in zip(turns, *columns, strict=True):
        place = (game, view.hands_played, step, view.seat)
        moves = (view.action_name(action), view.action_name(best))
        decision = Decision(*place, kind, *moves, mean, _around(mean, error, worlds), view)
        yield _Measured(decision, error, (best, action))


def _worst(
    judge: Judge, measured: Sequence[_Measured], worlds: int, rng: np.random.Generator
) -> list[Decision]:
    costly = [each for each in measured if each.decision.points_lost > 0]
    costly = sorted(costly, key=lambda each: each.error - each.decision.points_lost)[:_CANDIDATES]
    if not costly:
        return []
    views = Views.of([each.decision.view for each in costly])
    found = differences(judge, views, np.array([each.actions for each in costly]), worlds, rng)
    again = [
        dataclasses.replace(
            each.decision, points_lost=mean, points_lost_ci=_around(mean, error, worlds)
        )
        for each, mean, error in zip(
            costly, *(_scale(judge) * np.array(found)).tolist(), strict=True
        )
    ]
    clear = [decision for decision in again if decision.points_lost_ci[0] > 0]
    return sorted(clear, key=lambda decision: -decision.points_lost)[:_MAX_WORST]


def _summary(
    judge: Judge, hands: Sequence[_Hand], measured: Sequence[_Measured], worlds: int
) -> Review:
    places = {hand: index for index, hand in enumerate(hands)}
    decisions = [each.decision for each in measured]
    in_hand = np.array([places[each.game, each.hand, each.seat] for each in decisions], np.intp)
    losses = np.array([each.points_lost for each in decisions])
    errors = np.array([each.error for each in measured])

    def ratio(is_counted: Array, counts: Array) -> tuple[float, Interval]:
        """Return the loss per unit, given each hand's units. Hands are the independent samples."""
        sums = np.bincount(in_hand[is_counted], losses[is_counted], len(hands))
        total = max(int(counts.sum()), 1)
        mean = float(sums.sum()) / total
        low, high = _around(mean, float(np.linalg.norm(errors[is_counted])) / total, worlds)
        if len(hands) > 1 and counts.any():
            below, above = mean_interval(ratio_samples(sums, counts), has_heavy_tails=True)
            low, high = min(low, below), max(high, above)
        return mean, (low, high)

    each_hand, everything = np.ones(len(hands)), np.ones(len(decisions), bool)
    kinds = np.array([each.kind for each in decisions], str)
    by_kind = {
        kind: Loss(int(np.sum(kinds == kind)), *ratio(kinds == kind, each_hand))
        for kind in np.unique(kinds).tolist()
    }
    return Review(
        judge.name,
        judge.unit,
        len(hands),
        *ratio(everything, each_hand),
        *ratio(everything, np.bincount(in_hand, minlength=len(hands))),
        by_kind=dict(sorted(by_kind.items(), key=lambda item: -item[1].points_lost)),
        worst=[],
        decisions=decisions,
        our_agents=references_for(judge),
    )


def _points_and_luck(
    judge: Judge, sources: Iterable[Source], rng: np.random.Generator
) -> Iterator[Array]:
    """Yield both for each finished hand of each reviewed seat."""
    for source in sources:
        assert source.start
        states, is_dealt = source.start
        played = replay(states, [source.actions])
        luck = luck_in(judge, played, rng, is_dealt=is_dealt)
        for last, seat in itertools.product(np.flatnonzero(played.ends_hand), source.seats):
            if not played.states.match["eliminated"][last] >> seat & 1:
                own = luck[played.hand_starts[last] : last + 1, seat].sum()
                yield np.array([played.points[last, seat], own])
