"""`SelfPlay` collects rollouts for algorithms other than PPO. It needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from agents.players.loading import load
from agents.training.envs.games import Opponent, TrainingGames
from rummy_env import InvalidInput, Setup, Views
from rummy_env.errors import flag, optional_seed, shown, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    as_agent,
    checked_answer,
    concatenate,
    game_count,
    history_length,
    history_requested,
)


@dataclass(frozen=True, eq=False)
class Rollout:
    """A rollout holds the decisions of some whole hands, with a row for each.

    One seat's decisions in one hand are adjacent and in order. So the next row is the same seat's
    next decision, unless `is_last` is true.
    """

    views: Views
    """They hold what the seat knew, such as `observation`, `action_mask` and `seat`."""
    actions: Array
    """The seat took these actions (int64)."""
    returns: Array
    """The seat got this reward at the end of the hand (float32). There are no earlier rewards."""
    is_last: Array
    """This is true for the seat's last decision in the hand."""
    extras: dict[str, Array]
    """The agent returned these beside its actions, such as its log probabilities or its state."""
    hidden: Array | None = None
    """With `hidden=True`, this int8 array of the shape [rows, players - 1, 53] has the copies of
    each card that the other seats held, from the seat's left. It is for targets and critics."""

    def __len__(self) -> int:
        return len(self.actions)


class _Decisions(NamedTuple):
    views: Views
    actions: Array
    hands: Array
    hidden: Array
    extras: dict[str, Array]


class SelfPlay:
    """This runs many games in parallel. They continue from one `rollout` to the next.

    Call `close`, or use a `with` block, if the opponent is a program.

    Args:
        game: The game is one of `rummy_env.GAMES`.
        size: This many games run in parallel.
        opponent: Give anything that `load` takes. The agent then holds one side of each game,
            and only its decisions are kept. By default it holds every seat.
        seed: It fixes the deals and the opponent's random choices.
        history: The views hold this many events. By default, the first agent's `history` decides.
        hidden: If true, each rollout also has the other seats' cards. The agent never gets them.
        **options: These go to `rummy_env.Setup`. In a match with `reward="win"`, a hand's reward
            is the change in the probability of winning, as in `train`.
    """

    def __init__(
        self,
        game: str,
        size: int,
        *,
        opponent: Any = None,
        seed: int | None = None,
        history: int = 0,
        hidden: bool = False,
        **options: Any,
    ) -> None:
        self.setup, self._history = Setup(game, **options), history_length(history)
        self._keeps_hidden = flag("hidden", hidden)
        self._size = size = game_count("size", size, self.setup, self._history)
        agent = None if opponent is None else load(opponent, self.setup)
        self._games = TrainingGames(self.setup, size, [Opponent(agent, 1)], optional_seed(seed))

    def _deal(self, history: int) -> None:
        self._games.reset(history)
        self._hands = np.arange(self._size)
        """Each game's current hand has a unique number."""
        self._moves = np.zeros(self._size, np.int64)
        self._unfinished: list[_Decisions] = []
        """These have not been returned yet."""
        self._rewards: list[tuple[Array, Array]] = []
        self._ready = 0

    def rollout(self, agent: Any, steps: int = 16) -> Rollout:
        """Play until the hands that have ended hold `steps` decisions for each game, or more.

        The decisions of unfinished hands wait for a later rollout, so every return is exact, and
        a hand may have been begun by the agent of an earlier call. If the opponent fails, the
        next call deals every game again.

        If the agent's `act` returns `actions, {"name": array, ...}`, with a row for each view in
        each array or tensor, the rollout has those rows as `extras`. If the agent has
        `episode_ended`, it is told when the episodes of its seats end.
        """
        agent, steps = as_agent(agent), whole_number("steps", steps, 1, 10**6)
        history, games = history_requested(agent), self._games
        game_count("size times steps", self._size * steps, self.setup, max(history, self._history))
        games.caller = agent
        if not hasattr(games, "views"):
            self._deal(max(history, self._history))
        elif history > games.states.history:
            raise InvalidInput(f"the agent asks for a history; give SelfPlay history={history}")
        while self._ready < steps * self._size:
            views = games.views
            actions, extras = checked_answer(agent, "the agent", views, games.states.all_rows)
            hidden = games.states.other_hands() if self._keeps_hidden else np.empty((len(views), 0))
            decisions = _Decisions(
                views, actions, self._hands.copy(), hidden, self._checked(extras)
            )
            games.step(actions)
            self._record(decisions)
        return self._finished_hands()

    def close(self) -> None:
        """Drop the unfinished hands, and end the opponent's process if it has one."""
        self._games.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, extras: Mapping[str, Any]) -> dict[str, Array]:
        arrays = {name: _extra_array(name, value, self._size) for name, value in extras.items()}
        if self._unfinished:
            now, before = _shapes(arrays), _shapes(self._unfinished[-1].extras)
            if now != before:
                raise InvalidInput(
                    f"the agent returned the extras {now}, but unfinished hands have {before}; "
                    "return the same names and shapes every time, or make a new SelfPlay"
                )
        return arrays

    def _record(self, decisions: _Decisions) -> None:
        self._unfinished.append(decisions)
        self._moves += 1
        for ended, rewards in self._games.hand_ends:
            self._rewards.append((self._hands[ended], rewards))
            self._ready += int(self._moves[ended].sum())
            self._hands[ended] += self._size
            self._moves[ended] = 0

    def _finished_hands(self) -> Rollout:
        all_views, *columns, steps = zip(*self._unfinished, strict=True)
        extras = {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}
        views, (actions, hands, hidden) = concatenate(all_views), map(np.concatenate, columns)
        ended, rewards = map(np.concatenate, zip(*self._rewards, strict=True))
        is_over, seats = np.isin(hands, ended), views.seat
        rest, rows = np.flatnonzero(~is_over), np.flatnonzero(is_over)
        waiting = _Decisions(
            views[rest], actions[rest], hands[rest], hidden[rest], _rows_of(extras, rest)
        )
        self._unfinished = [waiting] if len(rest) else []
        self._rewards, self._ready = [], 0

        trajectories = hands[rows] * self.setup.players + seats[rows]
        rows, trajectories = rows[np.argsort(trajectories, kind="stable")], np.sort(trajectories)
        by_number = np.argsort(ended)
        returns = rewards[by_number[ended.searchsorted(hands[rows], sorter=by_number)], seats[rows]]
        is_last = np.append(trajectories[1:] != trajectories[:-1], True)
        returns = returns.astype(np.float32)
        targets = hidden[rows] if self._keeps_hidden else None
        return Rollout(
            views[rows], actions[rows], returns, is_last, _rows_of(extras, rows), targets
        )


def _extra_array(name: str, value: Any, count: int) -> Array:
    """Return a copy, since the agent may write to its own array again."""
    try:
        array = np.array(_without_tensors(value))
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"the agent's extra {shown(name)} is not an array: {error}") from None
    if array.shape[:1] != (count,):
        raise InvalidInput(
            f"the agent's extra {shown(name)} needs a row for each of {count} views, "
            f"but has the shape {array.shape}"
        )
    return array


def _without_tensors(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_tensors, value))
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _shapes(extras: dict[str, Array]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape[1:] for name, array in extras.items()}


def _rows_of(extras: dict[str, Array], rows: Array) -> dict[str, Array]:
    return {name: array[rows] for name, array in extras.items()}
