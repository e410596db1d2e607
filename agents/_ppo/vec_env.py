"""The native stable-baselines3 VecEnv."""

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from rummy_env import Setup
from rummy_env._engine.jit import Array
from rummy_env._solo import SoloGames, observation_space
from rummy_env._states import as_actions

StepResult = tuple[Array, Array, Array, list[dict[str, Any]]]


class NativeVecEnv(VecEnv):
    """What SB3 expects of a list of environments, for games that are one array."""

    render_mode = None

    @abstractmethod
    def action_masks(self) -> Array: ...

    def step_async(self, actions: Array) -> None:
        self._actions = as_actions(actions, self.num_envs)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games have no method {method_name!r}, only action_masks")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The games share their attributes."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the games share their attributes, so set one for all of them")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def close(self) -> None:
        pass


class RummyVecEnv(NativeVecEnv):
    """`num_envs` one-seat games for stable-baselines3, stepped together in compiled code.

    It has the action masks that MaskablePPO asks for, and reports finished episodes as a
    `Monitor` would. The other arguments are those of `rummy_env.RummyEnv`.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponent: Any = None,
        illegal: str = "forfeit",
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self._games = SoloGames(self.setup, num_envs, opponent, illegal)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        actions = spaces.Discrete(len(self.setup.actions))
        super().__init__(num_envs, observation_space(self.setup), actions)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> Array:
        if self._seeds[0] is not None:
            self._games.seed(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._games.deal(self._games.states.all_rows)
        self._returns[:], self._lengths[:] = 0.0, 0
        return self._games.views().observation

    def step_wait(self) -> StepResult:
        games = self._games
        outcome = games.step(self._actions)
        self._returns += outcome.rewards
        self._lengths += 1
        dones = outcome.terminated | outcome.truncated
        rows = np.flatnonzero(dones)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, observation in zip(rows.tolist(), games.final_observations(rows), strict=True):
            infos[row] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": outcome.truncated.item(row),
                "episode": {"r": self._returns.item(row), "l": self._lengths.item(row)},
                "end_reason": outcome.reasons[row],
                "illegal": outcome.illegal.item(row),
            }
        self._returns[rows], self._lengths[rows] = 0.0, 0
        games.deal(rows)
        return games.views().observation, outcome.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self._games.views()._masks.astype(bool)
