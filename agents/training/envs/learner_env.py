"""This vector environment holds the learner's games, and gives the inputs of its network."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from agents.players.network.preprocessing import Columns, ObservationPreprocessor
from agents.players.network.win_probability import WIN_SCALE
from agents.training.envs.games import HandEnds, TrainingGames, rewards_win_probability
from agents.training.envs.vec_env import StepResult
from rummy_env import InvalidInput, Setup
from rummy_env.envs.single_agent import observation_spaces
from rummy_env.jit import Array
from rummy_env.lowlevel import as_actions, check_actions


def _reward_scale(setup: Setup, points_scale: float) -> float:
    if setup.reward == "points":
        return 1 / points_scale
    return WIN_SCALE if rewards_win_probability(setup) else 1.0


class LearnerVecEnv(VecEnv):
    """This concatenates the games of a run's tables, and pads seats to the largest table.

    A game is `done` when its episode ends, and its info then has "episode", as from a `Monitor`.
    The argument `history` is for readers of the views other than the network.
    """

    render_mode = None
    inputs: Columns
    """The network gets these inputs for the next decisions."""

    def __init__(
        self,
        tables: Sequence[TrainingGames],
        preprocessor: ObservationPreprocessor,
        points_scale: float,
        history: int = 0,
    ) -> None:
        self.tables, self.setup, self.preprocessor = tables, tables[0].setup, preprocessor
        self.reward_scales = [_reward_scale(games.setup, points_scale) for games in tables]
        self.max_players = max(games.setup.players for games in tables)
        self._starts = np.cumsum([0, *(len(games.states.records) for games in tables)]).tolist()
        self._history = max(history, preprocessor.history)
        self.hand_ends: HandEnds = []
        """These hands ended in the last step. Their rewards are scaled."""
        self._started, self._is_locked = time.time(), False
        parts = observation_spaces(preprocessor.setup, preprocessor.history)
        if preprocessor.features is not None:
            shape = preprocessor.example_inputs()["observation"].shape[1:]
            parts["observation"] = spaces.Box(-np.inf, np.inf, shape, np.float32)
        observations = spaces.Dict(parts) if preprocessor.history else parts["observation"]
        actions = spaces.Discrete(len(self.setup.actions))
        super().__init__(self._starts[-1], observations, actions)

    @property
    def seats(self) -> Array:
        """Return the seat to move in each game."""
        return np.concatenate([games.views.seat for games in self.tables])

    def other_hands(self) -> Array:
        hands = [games.states.other_hands() for games in self.tables]
        return np.concatenate([_pad_seats(each, self.max_players - 1) for each in hands])

    def state_dict(self) -> dict[str, Array]:
        main, *others = self.tables
        arrays = main.win_model.state_dict(is_main=True)
        for games in others:
            if rewards_win_probability(games.setup):
                arrays |= games.win_model.state_dict(is_main=False)
        return arrays

    def load_state_dict(self, arrays: dict[str, Array]) -> None:
        for games in self.tables:
            games.win_model.load_state_dict(arrays)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep callbacks from disturbing the games between two of the learner's moves."""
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

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._check_unlocked(f"set {attr_name} on")
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the games share their attributes, so set one for all of them")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games have no method {method_name!r}, only action_masks")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        for games in self.tables:
            games.close()

    def reset(self) -> Any:
        self._check_unlocked("reset")
        for games in self.tables:
            games.reset(self._history)
        return self._observe()

    def action_masks(self) -> Array:
        return self.inputs["mask"]

    def step_async(self, actions: Array) -> None:
        self._actions = as_actions(actions, self.num_envs)

    def step_wait(self) -> StepResult:
        self._check_unlocked("step")
        seats, self.hand_ends = self.seats, []
        rewards, dones = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for games, start, scale in zip(self.tables, self._starts, self.reward_scales, strict=False):
            rows = start + games.states.all_rows
            check_actions(games.views, self._actions[rows], rows)
            games.step(self._actions[rows])
            for ended, by_seat in games.hand_ends:
                self.hand_ends.append((rows[ended], _pad_seats(scale * by_seat, self.max_players)))
            seconds = round(time.time() - self._started, 6)
            for game, (total, length) in games.episode_ends.items():
                dones[start + game] = True
                infos[start + game]["episode"] = {"r": total, "l": length, "t": seconds}
        for ended, by_seat in reversed(self.hand_ends):  # A game's first reward is its move's.
            rewards[ended] = by_seat[np.arange(len(ended)), seats[ended]]
        return self._observe(), rewards, dones, infos

    def _observe(self) -> Any:
        inputs, *others = parts = [self.preprocessor(games.views) for games in self.tables]
        if others:
            inputs = {name: np.concatenate([part[name] for part in parts]) for name in inputs}
        self.inputs = inputs
        if self.preprocessor.history:
            return {name: inputs[name] for name in ("observation", "history")}
        return inputs["observation"]


def _pad_seats(by_seat: Array, seats: int) -> Array:
    if by_seat.shape[1] == seats:
        return by_seat
    padded = np.zeros((len(by_seat), seats, *by_seat.shape[2:]), by_seat.dtype)
    padded[:, : by_seat.shape[1]] = by_seat
    return padded
