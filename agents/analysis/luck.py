"""This module measures the luck of the cards, so that it can be taken out of a score.

A hand's expected result is the judge's own from that deal on, plus what each move gained over the
judge's move (the performance difference lemma). Rollouts with the real hands estimate those gains
without bias, whoever plays. Luck is the rest of the result, so its mean is zero.
"""

from collections.abc import Callable

import numpy as np

from agents.analysis.episodes import Replayed
from agents.analysis.judge import Judge
from agents.analysis.redealing import with_new_luck, with_other_hands
from agents.players.search.values import best_moves, move_payoffs
from rummy_env.jit import Array
from rummy_env.lowlevel import States, Status

_CHAINS, _SAMPLES, _SPACING, _STOCKS = 3, 16, 48, 2
"""Each of a decision's chains gives so many samples, which meet so many stocks. None of these may
depend on how the hand went on, or the estimate would be biased."""

_WORLDS = _CHAINS * _SAMPLES * _STOCKS
_MAX_MOVES_REPLAYED = 48
"""Later in a hand, or with more seats, the chains would take seconds and gain almost nothing."""

_DECISIONS_AT_ONCE = 256
_PRIOR_DEALS = 2


def luck_in(
    judge: Judge,
    played: Replayed,
    rng: np.random.Generator,
    judges: int = 0,
    is_dealt: bool = True,
) -> Array:
    """Return each seat's luck in points, as [rows, players]. Only a hand's sum has a meaning.

    Args:
        judges: This has a bit for each seat that the judge itself played. What those seats
            held at another seat's decision then counts as luck too.
        is_dealt: This says whether the episodes start with a deal, or else at a position.
    """
    luck, states = played.points.copy(), played.states
    rows = played.moves
    own = judge.own_moves(states.look(rows), rng) if len(rows) else rows
    moves = np.stack([played.actions[rows], own], axis=1)[own != played.actions[rows]]
    rows = rows[own != played.actions[rows]]
    seats = np.full(len(rows), judges)
    seats *= (judge.setup.players == 2) & (rows - played.hand_starts[rows] <= _MAX_MOVES_REPLAYED)
    for part in _parts(np.flatnonzero(seats == 0)):
        luck[rows[part]] -= _gains(judge, states.take(rows[part]), moves[part], rng)
    for part in _parts(np.flatnonzero(seats)):
        chains = (rows[part].repeat(_CHAINS), seats[part].repeat(_CHAINS))
        others = with_other_hands(judge.agent, played, *chains, _SAMPLES, _SPACING, rng)
        luck[rows[part]] -= _gains(judge, others, moves[part], rng)

    def as_it_lies(rows: Array, rng: np.random.Generator) -> States:
        return with_new_luck(states, rows, rng)

    def dealt_anew(rows: Array, rng: np.random.Generator) -> States:
        worlds = with_new_luck(states, rows, rng)
        worlds.deal(worlds.all_rows)
        return worlds

    def next_hand(rows: Array, rng: np.random.Generator) -> States:
        worlds = states.take(rows - 1)
        worlds.records["deal_rng"] = with_new_luck(states, rows, rng).records["deal_rng"]
        worlds.decks = None
        worlds.advance(worlds.all_rows, played.actions[rows - 1])
        return worlds

    is_playing = states.match["status"] == Status.PLAYING.value
    stopped = np.flatnonzero(is_playing & (played.actions < 0))
    luck[stopped] += _expected_points(judge, as_it_lies, stopped, rng)
    later = np.flatnonzero(is_playing & np.roll(played.ends_hand, 1))
    luck[later] -= _expected_points(judge, next_hand, later, rng)
    firsts = np.flatnonzero(np.diff(played.episodes, prepend=-1))
    if not is_dealt:
        luck[firsts] -= _expected_points(judge, as_it_lies, firsts, rng)
    elif judge.setup.rules.first_dealer != "random":  # Otherwise all seats expect zero.
        luck[firsts] -= _expected_points(judge, dealt_anew, firsts, rng)
    return luck


def _parts(indices: Array) -> list[Array]:
    size = _DECISIONS_AT_ONCE
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def _gains(judge: Judge, states: States, moves: Array, rng: np.random.Generator) -> Array:
    """Return what each seat gains by the first of two moves. Each pair has equally many states."""
    each = len(states.records) // len(moves)

    def gains(rows: Array, rng: np.random.Generator) -> Array:
        worlds = with_new_luck(states, rows, rng)
        payoffs = move_payoffs(judge.rollouts(rng), worlds, moves[rows // each])
        return payoffs[:, 0, 0] - payoffs[:, 1, 0]

    found = judge.in_parts(gains, states.all_rows.repeat(_WORLDS // each), 2, rng)
    return found.reshape(len(moves), _WORLDS, -1).mean(axis=1)


def _expected_points(
    judge: Judge,
    sample: Callable[[Array, np.random.Generator], States],
    rows: Array,
    rng: np.random.Generator,
) -> Array:
    """Return each seat's mean points, if the judge plays the worlds that `sample` gives a row."""

    def points(rows: Array, rng: np.random.Generator) -> Array:
        how, worlds = judge.rollouts(rng), sample(rows, rng)
        first_moves = best_moves(how.policy, worlds.look(worlds.all_rows))
        return move_payoffs(how, worlds, first_moves[:, None])[:, 0, 0]

    found = judge.in_parts(points, rows.repeat(_WORLDS), 1, rng)
    return found.reshape(len(rows), _WORLDS, judge.setup.players).mean(axis=1)


def without_luck(points: Array, luck: Array) -> Array:
    """Return the points of independent deals, which lie along the last axis, adjusted for luck.

    Luck is a control variate. Its weight is below 1 where it is measured badly. Each deal's weight
    is fitted to the other deals alone, so the mean stays unbiased.
    """
    count = points.shape[-1]
    if count <= _PRIOR_DEALS:
        return points - luck

    def of_the_others(values: Array) -> Array:
        return values.sum(axis=-1, keepdims=True) - values

    others = of_the_others(points) * of_the_others(luck) / (count - 1)
    covariance, variance = of_the_others(points * luck) - others, of_the_others(luck**2)
    prior = _PRIOR_DEALS * variance / (count - 1)  # It pulls the weight of few deals towards 1.
    weights = np.divide(
        covariance + prior, variance + prior, out=np.ones(points.shape), where=variance > 1e-9
    )
    return points - weights.clip(0, 1) * luck
