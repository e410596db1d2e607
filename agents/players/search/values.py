"""One routine values moves in sampled worlds. Searches, hints, analyses and reviews all call it."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from agents.players.network.opinions import NetworkAgent, best_moves_and_values
from agents.players.scripted import rollouts
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.stocks import Stocks
from rummy_env import Agent, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    States,
    Status,
    blank_records,
    checked_actions,
    last_points,
    new_episodes,
    spec_of,
)

NO_MOVE = -1

Payoff = Callable[[Views, Views], Array]
"""Given views just before and just after the last move of a rollout, it returns what each seat
gets, as [views, players]."""

_OPPONENT_WEIGHT = 0.3
"""With two sides, the estimate is 0.7 * own value - 0.3 * the opponent's most recent value. Only
the opponent sees what a move did for their cards."""


def hand_points(before: Views, after: Views) -> Array:
    """Return the hand's zero-sum points, without the bonuses of a match that it ends."""
    return last_points(after, with_bonuses=False)


class Rollouts(NamedTuple):
    """This says how the worlds are played on after the move that is valued."""

    policy: Agent
    """It plays every seat. A network plays its most probable move."""
    payoff: Payoff = hand_points
    horizon: int | None = None
    """If given, a move's value is the mean of the network's values at this many of the seat's next
    decisions. The payoff counts for those that the end of the hand cuts off."""
    to_match_end: bool = False
    turns: int | None = None
    """If given, a move's value is the network's once the seat has come to move this many more
    times, after other seats. The payoff counts if the hand ends first."""
    in_step: bool = False
    """If true, `Stocks` gives all moves of a world the same draws. The stocks must be shuffled."""


def move_values(how: Rollouts, worlds: States, moves: Array) -> Array:
    """Return each move's value for the seat that makes it, as float64 [positions, moves, worlds].

    `moves` has a row for each position, which may be padded with NO_MOVE. `worlds` has equally many
    for each position in turn, and does not change. All of a position's moves meet the same worlds.
    """
    if type(how.policy) is ScriptedAgent and how == Rollouts(how.policy):
        return _compiled_values(how.policy.style, worlds, moves)
    movers = worlds.to_move.reshape(len(moves), 1, -1, 1).astype(np.intp)
    return np.take_along_axis(move_payoffs(how, worlds, moves), movers, axis=3)[..., 0]


def move_payoffs(how: Rollouts, worlds: States, moves: Array) -> Array:
    """Do as `move_values`, but for all seats, in a last axis. Values serve only the mover."""
    count, players = len(worlds.records) // len(moves), worlds.setup.players
    position, column = np.nonzero(moves != NO_MOVE)
    trials = worlds.take(rows := (count * position[:, None] + np.arange(count)).ravel())
    trials.episodes = new_episodes(len(trials.records))
    payoffs = np.zeros((*moves.shape, count, players))
    stocks = None
    if how.in_step:
        stocks = Stocks(trials, ~worlds.all_locations()["is_stock_known"][rows])
    played = _play_on(how, trials, moves[position, column].repeat(count), stocks)
    payoffs[position, column] = played.reshape(-1, count, players)
    return payoffs


def best_moves(policy: Agent, views: Views) -> Array:
    """Return a network's most probable moves, or the moves that another agent chooses."""
    if isinstance(policy, NetworkAgent):
        is_sampling = bool(policy.temperature)
        return policy.opinion(views).probabilities.argmax(1) if is_sampling else policy.act(views)
    return checked_actions(policy, "the judge", views, np.arange(len(views)))


def _play_on(how: Rollouts, games: States, actions: Array, stocks: Stocks | None) -> Array:
    rows = games.all_rows
    views = games.look(rows)
    look_ahead = _Turns if how.turns else _Decisions if how.horizon else _ToTheEnd
    playing = look_ahead(how, views)
    while len(rows):
        _, reasons, statuses = games.advance(rows, actions)
        has_ended = statuses != Status.PLAYING.value if how.to_match_end else reasons != 0
        if has_ended.any():
            ended, rows = rows[has_ended], rows[~has_ended]
            playing.end(ended, how.payoff(views[has_ended], games.look(ended)))
            if not len(rows):
                break
        if stocks:
            stocks.keep_in_step(rows)
        views = games.look(rows)
        actions, continues = playing.choose(rows, views)
        if not continues.all():
            rows, actions, views = rows[continues], actions[continues], views[continues]
    return playing.payoffs


class _ToTheEnd:
    """This chooses the moves of rollouts that go on until their payoff is known."""

    def __init__(self, how: Rollouts, first: Views) -> None:
        self._how, self._seats = how, first.seat
        self.payoffs = np.zeros((len(first), first.setup.players))

    def choose(self, rows: Array, views: Views) -> tuple[Array, Array]:
        """Return a move for each of these rollouts, and whether it goes on."""
        return best_moves(self._how.policy, views), np.ones(len(rows), bool)

    def end(self, rows: Array, payoffs: Array) -> None:
        self.payoffs[rows] = payoffs


class _Turns(_ToTheEnd):
    """These rollouts stop at the network's value, after some of the seat's turns."""

    def __init__(self, how: Rollouts, first: Views) -> None:
        super().__init__(how, first)
        self._turns, self._was_moving = np.zeros(len(first), int), np.ones(len(first), bool)

    def choose(self, rows: Array, views: Views) -> tuple[Array, Array]:
        actions, values = best_moves_and_values(cast(NetworkAgent, self._how.policy), views)
        is_moving = views.seat == self._seats[rows]
        self._turns[rows] += is_moving & ~self._was_moving[rows]
        self._was_moving[rows], stops = is_moving, self._turns[rows] == self._how.turns
        self.payoffs[rows[stops], views.seat[stops]] = values[stops]
        return actions, ~stops


class _Decisions(_ToTheEnd):
    """These rollouts average the network's values at some of the seat's next decisions."""

    def __init__(self, how: Rollouts, first: Views) -> None:
        super().__init__(how, first)
        self._weights_left, self._opponent_values = np.ones(len(first)), np.full(len(first), np.nan)

    def choose(self, rows: Array, views: Views) -> tuple[Array, Array]:
        actions, values = best_moves_and_values(cast(NetworkAgent, self._how.policy), views)
        offsets, horizon = views.seat - self._seats[rows], cast(int, self._how.horizon)
        is_opponent = (offsets % 2 != 0) & (views.setup.sides == 2)
        self._opponent_values[rows[is_opponent]] = values[is_opponent]
        back, own = rows[offsets == 0], values[offsets == 0]
        correction = np.nan_to_num(-self._opponent_values[back] - own)
        self.payoffs[back, self._seats[back]] += (own + _OPPONENT_WEIGHT * correction) / horizon
        self._weights_left[back] -= 1 / horizon
        return actions, self._weights_left[rows] > 1e-9

    def end(self, rows: Array, payoffs: Array) -> None:
        self.payoffs[rows] += self._weights_left[rows, None] * payoffs


def _compiled_values(style: int, worlds: States, moves: Array) -> Array:
    setup, records = worlds.setup, worlds.records.reshape(len(moves), -1)
    points = np.zeros((*moves.shape, records.shape[1]), np.float32)
    scratch = (
        blank_records(records.dtype, 1),
        blank_records(spec_of(setup).dtypes.view, 1),
        np.empty(len(setup.actions), np.int8),
        np.empty(setup.players),
    )
    rollouts.roll_out(records, np.ascontiguousarray(moves, np.int64), style, *scratch, points)
    return points.astype(np.float64)
