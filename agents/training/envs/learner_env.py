"""A learner's games as a VecEnv, which gives what its network reads."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from agents.players.network.preprocessing import Columns, Senses
from agents.players.network.value_unit import WIN_SCALE
from agents.training.envs.games import Games, HandEnds, pays_chances
from agents.training.envs.vec_env import NativeVecEnv, StepResult
from rummy_env import InvalidInput, Setup
from rummy_env.envs.single_agent import observation_spaces
from rummy_env.jit import Array
from rummy_env.lowlevel import check_actions


def reward_scale(setup: Setup, points_scale: float) -> float:
    """What the learner gets for each unit of the games' rewards."""
    if setup.reward == "points":
        return 1 / points_scale
    return WIN_SCALE if pays_chances(setup) else 1.0


class Tables(NativeVecEnv):
    """The games of each of a run's tables, one after another. What goes by seat has a column for
    each seat of the largest.

    A game is `done` when its episode ends, and its info then has "episode", as from a `Monitor`.
    """

    given: Columns
    """The network's arguments for the decisions that are due."""

    def __init__(
        self, each: Sequence[Games], senses: Senses, points_scale: float, history: int = 0
    ) -> None:
        """`history` is for readers of the views other than the network."""
        self.each, self.setup, self._senses = each, each[0].setup, senses
        self.reward_scales = [reward_scale(games.setup, points_scale) for games in each]
        self.max_players = max(games.setup.players for games in each)
        self._starts = np.cumsum([0, *(len(games.states.records) for games in each)])
        self._history = max(history, senses.history)
        self.hand_ends: list[HandEnds] = []
        """What the last step paid the learner."""
        self._started, self._is_locked = time.time(), False
        parts = observation_spaces(senses.setup, senses.history)
        if senses.features is not None:
            parts["observation"] = spaces.Box(-np.inf, np.inf, (senses.size,), np.float32)
        observations = spaces.Dict(parts) if senses.history else parts["observation"]
        actions = spaces.Discrete(len(self.setup.actions))
        super().__init__(int(self._starts[-1]), observations, actions)

    @property
    def movers(self) -> Array:
        return np.concatenate([games.views.seat for games in self.each])

    def other_hands(self) -> Array:
        hands = [games.states.other_hands() for games in self.each]
        return np.concatenate([_widened(some, self.max_players - 1) for some in hands])

    def standings(self) -> dict[str, Array]:
        main, *others = self.each
        arrays = main.standings.state(is_main=True)
        for games in others:
            arrays |= games.standings.state(is_main=False) if pays_chances(games.setup) else {}
        return arrays

    def restore_standings(self, arrays: Mapping[str, Array]) -> None:
        for games in self.each:
            games.standings.restore(arrays)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """For callbacks, which must not disturb the games between two of the learner's moves."""
        self._is_locked = True
        try:
            yield
        finally:
            self._is_locked = False

    def _check_unlocked(self, change: str) -> None:
        if self._is_locked:
            raise InvalidInput(
                f"a callback cannot {change} the games of training; make a RummyVecEnv of its own"
            )

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._check_unlocked("seed")
        return super().seed(seed)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._check_unlocked(f"set {attr_name} on")
        super().set_attr(attr_name, value, indices)

    def reset(self) -> Any:
        self._check_unlocked("reset")
        for games in self.each:
            games.start(self._history)
        return self._observe()

    def action_masks(self) -> Array:
        return self.given["mask"]

    def step_wait(self) -> StepResult:
        self._check_unlocked("step")
        movers, self.hand_ends = self.movers, list(self._play())
        rewards, dones = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        for ended, paid in reversed(self.hand_ends):
            rewards[ended] = paid[np.arange(len(ended)), movers[ended]]
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for game, episode in self._episodes_ended():
            dones[game], infos[game]["episode"] = True, episode
        return self._observe(), rewards, dones, infos

    def _episodes_ended(self) -> Iterator[tuple[int, dict[str, float]]]:
        """The earliest come last. Any other has ended before the learner could move in it."""
        seconds = round(time.time() - self._started, 6)
        for games, start in zip(self.each, self._starts.tolist(), strict=False):
            for ends in reversed(games.episode_ends):
                for game, earned, length in zip(*(part.tolist() for part in ends), strict=True):
                    yield start + game, {"r": earned, "l": length, "t": seconds}

    def _play(self) -> Iterator[HandEnds]:
        for games, start, scale in zip(self.each, self._starts, self.reward_scales, strict=False):
            rows = start + games.states.all_rows
            check_actions(games.views, self._actions[rows], rows)
            games.play(self._actions[rows])
            for ended, paid in games.hand_ends:
                yield HandEnds(start + ended, _widened(scale * paid, self.max_players))

    def _observe(self) -> Any:
        given, *others = each = [self._senses(games.views) for games in self.each]
        if others:
            given = {name: np.concatenate([some[name] for some in each]) for name in given}
        self.given = given
        if self._senses.history:
            return {name: given[name] for name in ("observation", "history")}
        return given["observation"]


def _widened(by_seat: Array, seats: int) -> Array:
    if by_seat.shape[1] == seats:
        return by_seat
    wide = np.zeros((len(by_seat), seats, *by_seat.shape[2:]), by_seat.dtype)
    wide[:, : by_seat.shape[1]] = by_seat
    return wide
