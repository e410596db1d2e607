"""Rollouts for algorithms that are not PPO. They need no torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.players.loading import load
from agents.training.envs.games import Games, Opponent
from rummy_env import InvalidInput, Setup, Views
from rummy_env.errors import optional_seed, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    as_agent,
    checked_actions,
    concatenate,
    game_count,
    history_length,
    history_requested,
)


@dataclass(frozen=True, eq=False)
class Rollout:
    """The decisions of some whole hands, a row each. One seat's decisions in one hand lie
    together and in order, so the row after a decision is its sequel unless it `is_last`."""

    views: Views
    """What the seat knew: `views.observation`, `views.action_mask`, `views.seat` and the rest."""
    actions: Array
    """int64: what it did."""
    returns: Array
    """float32: what that seat was paid at the end of that hand. Nothing is paid before."""
    is_last: Array
    """bool: whether it was the seat's last decision in the hand."""

    def __len__(self) -> int:
        return len(self.actions)


class SelfPlay:
    """Many games at once, which go on from one `rollout` to the next.

    Args:
        game: One of `rummy_env.GAMES`.
        size: How many games.
        opponent: Anything that `load` takes. The agent then holds one side of each game, and
            only its decisions are kept. By default it holds every seat.
        seed: Fixes the deals and the opponent's chance.
        history: How many events the views have. By default, as many as the first agent asks for.
        **options: Those of `rummy_env.Setup`. In a match with `reward="win"`, a hand pays the
            change in the chance of winning, as in `train`.
    """

    def __init__(
        self,
        game: str,
        size: int,
        *,
        opponent: Any = None,
        seed: int | None = None,
        history: int = 0,
        **options: Any,
    ) -> None:
        self.setup, self._history = Setup(game, **options), history_length(history)
        self._size = size = game_count("size", size, self.setup, self._history)
        rival = None if opponent is None else load(opponent, self.setup)
        self._games = Games(self.setup, size, [Opponent(rival, 1)], optional_seed(seed))

    def _deal(self, history: int) -> None:
        self._games.start(history)
        self._hands = np.arange(self._size)
        """A number for the hand that each game is in."""
        self._moves = np.zeros(self._size, np.int64)
        self._unfinished: list[tuple[Views, Array, Array]] = []
        """Decisions not yet given out: their views, actions and hands."""
        self._paid: list[tuple[Array, Array]] = []
        self._ready = 0

    def rollout(self, agent: Any, steps: int = 16) -> Rollout:
        """Play on, until the hands that have ended hold `steps` decisions for each game, or more.

        The decisions of unfinished hands wait for a later rollout, so every return is exact, and
        a hand may have been begun by the agent of an earlier call. If the opponent fails, the
        next call deals every game again.
        """
        agent, steps = as_agent(agent), whole_number("steps", steps, 1, 10**6)
        wanted, games = history_requested(agent), self._games
        game_count("size times steps", self._size * steps, self.setup, max(wanted, self._history))
        if not hasattr(games, "views"):
            self._deal(max(wanted, self._history))
        elif wanted > games.states.history:
            raise InvalidInput(f"the agent asks for a history; give SelfPlay history={wanted}")
        while self._ready < steps * self._size:
            views = games.views
            actions = checked_actions(agent, "the agent", views, games.states.all_rows)
            games.play(actions)
            self._note(views, actions)
        return self._finished_hands()

    def _note(self, views: Views, actions: Array) -> None:
        self._unfinished.append((views, actions, self._hands.copy()))
        self._moves += 1
        for ended, rewards in self._games.hand_ends:
            self._paid.append((self._hands[ended], rewards))
            self._ready += int(self._moves[ended].sum())
            self._hands[ended] += self._size
            self._moves[ended] = 0

    def _finished_hands(self) -> Rollout:
        all_views, all_actions, all_hands = zip(*self._unfinished, strict=True)
        views, actions, hands = (
            concatenate(all_views),
            *map(np.concatenate, (all_actions, all_hands)),
        )
        ended, rewards = map(np.concatenate, zip(*self._paid, strict=True))
        is_over, seats = np.isin(hands, ended), views.seat
        rest, rows = np.flatnonzero(~is_over), np.flatnonzero(is_over)
        self._unfinished = [(views[rest], actions[rest], hands[rest])]
        self._paid, self._ready = [], 0

        lines = hands[rows] * self.setup.players + seats[rows]
        rows, lines = rows[np.argsort(lines, kind="stable")], np.sort(lines)
        by_number = np.argsort(ended)
        returns = rewards[by_number[ended.searchsorted(hands[rows], sorter=by_number)], seats[rows]]
        is_last = np.append(lines[1:] != lines[:-1], True)
        return Rollout(views[rows], actions[rows], returns.astype(np.float32), is_last)
