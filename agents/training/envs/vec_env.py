"""This vector environment gives stable-baselines3 a batch of compiled games."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from rummy_env import Setup
from rummy_env.envs.action_spaces import masked
from rummy_env.envs.gym import BLANK_INFO, SubEnv
from rummy_env.envs.rendering import check_render_mode
from rummy_env.envs.single_agent import LearnerStep, SingleAgentGames
from rummy_env.errors import flag, of_kind, optional_seed, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import NO_ACTIONS, as_actions, masks_of
from rummy_env.threads import commit

StepResult = tuple[Array, Array, Array, list[dict[str, Any]]]


class _MonitoredSubEnv(SubEnv):
    """This game also keeps the statistics of its episodes, under a `Monitor`'s names."""

    def __init__(self, owner: Any, row: int, observations: spaces.Space[Any]) -> None:
        super().__init__(owner, row, observations)
        self.episode_returns: list[float] = []
        self.episode_lengths: list[int] = []
        self.episode_times: list[float] = []

    def get_episode_rewards(self) -> list[float]:
        return self.episode_returns

    def get_episode_lengths(self) -> list[int]:
        return self.episode_lengths

    def get_episode_times(self) -> list[float]:
        return self.episode_times

    def get_total_steps(self) -> int:
        return self._owner._steps_made


class RummyVecEnv(VecEnv):
    """This VecEnv steps `num_envs` single-agent games together, in compiled code.

    It has the action masks that MaskablePPO asks for, and stands in for a `DummyVecEnv` of
    `Monitor`s. The other arguments are those of `rummy_env.RummyEnv`.
    """

    render_mode: str | None = None

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponent: Any = None,
        illegal: str = "retry",
        seed: int | None = None,
        render_mode: str | None = None,
        full_info: bool = False,
        history: int = 0,
        **options: Any,
    ) -> None:
        self.setup, self.render_mode = Setup(game, **options), check_render_mode(render_mode)
        self._blank_info = BLANK_INFO if flag("full_info", full_info) else {}
        self._games = SingleAgentGames(self.setup, num_envs, opponent, illegal, history)
        self._started, self._steps_made = time.time(), 0
        self._actions = NO_ACTIONS
        observations = self._games.observation_space
        self._sub_envs = [_MonitoredSubEnv(self, row, observations) for row in range(num_envs)]
        actions = masked(spaces.Discrete(len(self.setup.actions)), self._sampling_masks)
        super().__init__(num_envs, observations, actions)
        self.metadata = self.metadata | {"render_fps": SubEnv.metadata["render_fps"]}
        if seed is not None:
            self.seed(seed)

    def _sampling_masks(self) -> Array | None:
        return self._games.sampling_masks()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, action_space=masked(state["action_space"], self._sampling_masks))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed for the next `reset`."""
        return super().seed(optional_seed(seed))

    def reset(self) -> Array:
        """Deal every game again, and return an observation for each."""
        games = self._games.copy()
        if self._seeds[0] is not None:
            games.seed(self._seeds[0], games.states.all_rows)
        games.deal(games.states.all_rows)
        changes = {"_games": games, "_seeds": [None] * self.num_envs}
        commit((self, changes | {"reset_infos": self._infos(games)}))
        self._reset_options()
        return games.observations(games.views())

    def step_async(self, actions: Array) -> None:
        """Store one action for each game. Nothing moves until `step_wait`."""
        self._actions = as_actions(actions, self.num_envs)

    def step_wait(self) -> StepResult:
        """Play the actions of `step_async`; `step` does both. A finished game is dealt again."""
        self._games.views()
        games = self._games.copy()
        outcome = games.step(as_actions(self._actions, self.num_envs))
        dones = outcome.terminated | outcome.truncated
        rows = np.flatnonzero(dones)
        endings = self._endings(games, outcome, rows)
        games.deal(rows)
        infos, reset_infos = self._infos(games, {"TimeLimit.truncated": False}), self.reset_infos[:]
        for row in np.flatnonzero(outcome.reasons).tolist():
            infos[row]["end_reason"] = outcome.reasons[row]
        for row in np.flatnonzero(outcome.illegal).tolist():
            infos[row]["illegal"] = True
        for row, ending in endings.items():
            reset_infos[row] = {key: infos[row][key] for key in ("action_mask", "seat")}
            reset_infos[row] |= self._blank_info
            infos[row] |= ending
        observations = games.observations(games.views())
        changes = {"_games": games, "_steps_made": self._steps_made + 1, "reset_infos": reset_infos}
        commit((self, changes))
        for row, ending in endings.items():
            member = self._sub_envs[row]
            member.episode_returns.append(ending["episode"]["r"])
            member.episode_lengths.append(ending["episode"]["l"])
            member.episode_times.append(ending["episode"]["t"])
        return observations, outcome.rewards.astype(np.float32), dones, infos

    def _infos(self, games: SingleAgentGames, more: Mapping[str, Any] = {}) -> list[dict[str, Any]]:
        views, more = games.views(), {**self._blank_info, **more}
        both = zip(views.action_mask, views.seat.tolist(), strict=True)
        return [{"action_mask": mask, "seat": seat, **more} for mask, seat in both]

    def _endings(
        self, games: SingleAgentGames, outcome: LearnerStep, rows: Array
    ) -> dict[int, dict[str, Any]]:
        seconds = round(time.time() - self._started, 6)
        finals = games.observations_by_env(games.views_of(rows))
        return {
            row: {
                "action_mask": np.zeros(len(self.setup.actions), np.int8),
                "seat": games.seats.item(row),
                "terminal_observation": observation,
                "TimeLimit.truncated": outcome.truncated.item(row),
                "episode": {"r": games.earned.item(row), "l": games.steps.item(row), "t": seconds},
                "end_reason": outcome.reasons[row],
                "illegal": outcome.illegal.item(row),
            }
            for row, observation in zip(rows.tolist(), finals, strict=True)
        }

    def action_masks(self) -> Array:
        """Return the legal actions as booleans, with a row for each game."""
        return masks_of(self._games.views()).astype(bool)

    def _get_indices(self, indices: Any) -> Sequence[int]:
        if indices is None:
            return range(self.num_envs)
        is_many = isinstance(indices, Iterable) and getattr(indices, "ndim", 1) > 0
        count = self.num_envs
        return [
            whole_number("an index", at, -count, count - 1)
            for at in (indices if is_many else [indices])
        ]

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method of a monitored `RummyEnv`. A single game cannot be stepped or reset."""
        if of_kind("method_name", method_name, str, "text") == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])  # This is faster.
        return [method(*method_args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return each game's attribute, or else the one that they share."""
        members = [self._sub_envs[row] for row in self._get_indices(indices)]
        is_shared = hasattr(self, of_kind("attr_name", attr_name, str, "text"))
        return [
            getattr(self, attr_name)
            if is_shared and not hasattr(member, attr_name)
            else member.find(attr_name)
            for member in members
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute on some games, or on all of them and on this environment too."""
        rows = self._get_indices(indices)
        for row in rows:
            setattr(self._sub_envs[row], of_kind("attr_name", attr_name, str, "text"), value)
        if len(set(rows)) == self.num_envs:
            setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Report a `Monitor`, so that `evaluate_policy` gives the rewards before any scaling."""
        is_monitor = issubclass(Monitor, of_kind("wrapper_class", wrapper_class, type, "a class"))
        return [is_monitor] * len(self._get_indices(indices))

    def close(self) -> None:
        """Do nothing, since there is nothing to release."""

    def get_images(self) -> list[Array | None]:
        """Return each game's picture, in the render mode "rgb_array"."""
        is_drawn = self.render_mode == "rgb_array"
        return [member.render() if is_drawn else None for member in self._sub_envs]
