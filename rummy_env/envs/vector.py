"""This module has the native Gymnasium vector environment."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rummy_env.core.indices import marked_rows
from rummy_env.core.setup import Setup
from rummy_env.core.states import as_actions
from rummy_env.core.view import Views
from rummy_env.envs.action_spaces import masked
from rummy_env.envs.gym import SubEnv, implied_seed, single_agent_reset_options
from rummy_env.envs.rendering import RENDER_FPS, RENDER_MODES, check_render_mode
from rummy_env.envs.single_agent import LearnerStep, SingleAgentGames
from rummy_env.errors import (
    IllegalMove,
    InvalidInput,
    flag,
    length,
    of_kind,
    optional_seed,
    shown,
    whole_number,
)
from rummy_env.jit import Array


class RummyVectorEnv(VectorEnv[Array, Array, Array]):
    """This steps `num_envs` single-agent games together in compiled code.

    It takes the arguments of `RummyEnv`, and any of Gymnasium's three autoreset modes.
    `max_episode_steps` truncates an episode as `TimeLimit` would.
    """

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponent: Any = None,
        illegal: str = "retry",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        full_info: bool = False,
        history: int = 0,
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self.render_mode = check_render_mode(render_mode)
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and not (
            isinstance(autoreset_mode, str) and autoreset_mode in modes
        ):
            raise InvalidInput(
                f"unknown autoreset_mode {shown(autoreset_mode)}; choose from {', '.join(modes)}"
            )
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        if max_episode_steps is not None:
            whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self._has_full_info = flag("full_info", full_info)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._games = SingleAgentGames(
            self.setup, num_envs, opponent, illegal, history, max_episode_steps
        )
        self.num_envs = num_envs
        self.single_observation_space = self._games.observation_space
        self.single_action_space = spaces.Discrete(len(self.setup.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._mask_action_spaces()

    def _mask_action_spaces(self) -> None:
        self.single_action_space = masked(self.single_action_space, self._sampling_masks)
        self.action_space = masked(self.action_space, self._sampling_masks)

    def _sampling_masks(self) -> Array | None:
        return self._games.sampling_masks()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._mask_action_spaces()

    def views(self) -> Views:
        """Return what the learner may know of each game, for `agent.act`."""
        return self._games.views()

    def action_masks(self) -> Array:
        """Return the learner's legal actions as booleans, with a row for each game."""
        return self.views()._masks.astype(bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Deal all games again, or those that `options["reset_mask"]` marks; only they are seeded.

        With a list of seeds, each game plays as a `RummyEnv` with its seed would. Each then has an
        opponent of its own, which is slower.
        """
        games, given = self._games.copy(), single_agent_reset_options(options)
        rows = games.states.all_rows
        if "reset_mask" in given:
            games.views()
            rows = marked_rows(given["reset_mask"], self.num_envs)
        if isinstance(seed, list | tuple | range) or getattr(seed, "ndim", 0) > 0:
            seeds, seed = self._one_each("seed", seed), None
            seeds = list(map(optional_seed, seeds))
            seeded = [row for row in rows.tolist() if seeds[row] is not None]
            games.seed_each([seeds[row] for row in seeded], np.array(seeded, np.intp))
        else:
            seed = optional_seed(seed)
            own = implied_seed(self, not games.is_dealt) if seed is None else seed
            if own is not None:
                games.seed(own, rows)
        games.deal(rows)
        super().reset(seed=seed)
        return self._commit(games, self._ending_info(None))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Make one move in each game. Returns arrays of what `RummyEnv.step` does."""
        self.views()
        games = self._games.copy()
        were_finished = np.flatnonzero(games.finished)
        if self.autoreset_mode is AutoresetMode.DISABLED and len(were_finished):
            raise IllegalMove(f"game {were_finished[0]} is over; reset it with a reset_mask")
        outcome = games.step(as_actions(actions, self.num_envs))
        endings = self._ending_info(outcome)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            endings |= self._deal_at_once(games, endings)
        else:
            games.deal(were_finished)
        observations, info = self._commit(games, endings)
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    def _ending_info(self, outcome: LearnerStep | None) -> dict[str, Any]:
        if self._has_full_info:
            everyone, reasons = np.ones(self.num_envs, bool), np.full(self.num_envs, "", object)
            if outcome is not None:
                reasons = np.where(outcome.reasons.astype(bool), outcome.reasons, reasons)
            illegal = ~everyone if outcome is None else outcome.illegal
            return _with_info_masks({"end_reason": reasons, "illegal": illegal}, everyone)
        if outcome is None:
            return {}
        endings = _with_info_masks({"end_reason": outcome.reasons}, outcome.reasons.astype(bool))
        return endings | _with_info_masks({"illegal": outcome.illegal}, outcome.illegal)

    def _deal_at_once(self, games: SingleAgentGames, endings: dict[str, Any]) -> dict[str, Any]:
        finished = games.finished.copy()
        rows = np.flatnonzero(finished)
        if not len(rows):
            return {}
        views, final = games.views_of(rows), np.full(self.num_envs, None, object)
        masks = np.zeros((self.num_envs, len(self.setup.actions)), np.int8)
        final[rows], masks[rows] = (
            np.fromiter(games.observations_by_env(views), object),
            views._masks,
        )
        info = _with_info_masks({"action_mask": masks, "seat": games.seats * finished}, finished)
        info |= {key: value.copy() for key, value in endings.items()}
        games.deal(rows)
        return _with_info_masks({"final_obs": final, "final_info": info}, finished)

    def _commit(
        self, games: SingleAgentGames, endings: dict[str, Any]
    ) -> tuple[Array, dict[str, Any]]:
        views, everyone = games.views(), np.ones(self.num_envs, bool)
        info = (
            _with_info_masks({"action_mask": views.action_mask, "seat": views.seat}, everyone)
            | endings
        )
        observations, self._games = games.observations(views), games
        if self.render_mode == "human":
            self.render()
        return observations, info

    def render(self) -> Any:
        """Return each game's text or picture, by `render_mode`; under "human" it prints them."""
        drawn = self.call("render")
        return drawn if self.render_mode in ("ansi", "rgb_array") else None

    @functools.cached_property
    def _sub_envs(self) -> list[SubEnv]:
        return [SubEnv(self, row, self.single_observation_space) for row in range(self.num_envs)]

    def _one_each(self, what: str, values: Any) -> Any:
        if length(values) != self.num_envs:
            raise InvalidInput(f"{what} needs one value for each of {self.num_envs} games")
        return values

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return each game's attribute, or its method's result, as in `call("action_masks")`.

        A game offers what a `RummyEnv` does, but cannot be stepped or reset alone.
        """
        found = [member.find(name) for member in self._sub_envs]
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Do what `call` does, with no arguments."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Keep a value with each game, for `get_attr`: one for all, or a list with one each."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        for member, value in zip(self._sub_envs, self._one_each("values", values), strict=True):
            setattr(member, of_kind("name", name, str, "text"), value)


def _with_info_masks(values: dict[str, Any], games: Array) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which games have set it."""
    return values | {f"_{key}": games.copy() for key in values}
