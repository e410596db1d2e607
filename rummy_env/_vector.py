"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rummy_env._batch import marked_rows
from rummy_env._engine.jit import Array
from rummy_env._errors import IllegalMove, InvalidInput
from rummy_env._rendering import RENDER_MODES, check_render_mode, render
from rummy_env._setup import Setup
from rummy_env._solo import SoloGames, SoloOutcome, observation_space
from rummy_env._states import as_actions
from rummy_env._view import Views


class RummyVectorEnv(VectorEnv[Array, Array, Array]):
    """`num_envs` one-seat games, stepped together in compiled code.

    It takes the arguments of `RummyEnv`, and any of Gymnasium's three autoreset modes.
    """

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponent: Any = None,
        illegal: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self.render_mode = check_render_mode(render_mode)
        try:
            self._mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(mode.value for mode in AutoresetMode)
            raise InvalidInput(
                f"unknown autoreset_mode {autoreset_mode!r}; choose from {modes}"
            ) from None
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self._games = SoloGames(self.setup, num_envs, opponent, illegal)
        self.num_envs = num_envs
        self.single_observation_space = observation_space(self.setup)
        self.single_action_space = spaces.Discrete(len(self.setup.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def views(self) -> Views:
        """What the learner may know of each game, for `agent.act`."""
        return self._games.views()

    def action_masks(self) -> Array:
        return self.views()._masks.astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deal all games again, or those that `options["reset_mask"]` marks."""
        rows = self._games.states.all_rows
        if options and "reset_mask" in options:
            self.views()
            rows = marked_rows(options["reset_mask"], self.num_envs)
        if seed is not None:
            self._games.seed(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._games.deal(rows)
        return self._observe()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        games = self._games
        games.views()
        were_finished = np.flatnonzero(games.finished)
        if self._mode is AutoresetMode.DISABLED and len(were_finished):
            raise IllegalMove(f"game {were_finished[0]} is over; reset it with a reset_mask")
        outcome = games.step(as_actions(actions, self.num_envs))
        endings = _ending_info(outcome)
        if self._mode is AutoresetMode.SAME_STEP:
            endings |= self._deal_at_once(endings)
        else:
            games.deal(were_finished)
        observations, info = self._observe()
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info | endings

    def _deal_at_once(self, endings: dict[str, Any]) -> dict[str, Any]:
        finished = self._games.finished.copy()
        rows = np.flatnonzero(finished)
        if not len(rows):
            return {}
        final = np.full(self.num_envs, None, object)
        final[rows] = np.fromiter(self._games.final_observations(rows), object)
        self._games.deal(rows)
        return {
            "final_obs": final,
            "_final_obs": finished,
            "final_info": {key: value.copy() for key, value in endings.items()},
            "_final_info": finished.copy(),
        }

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        views = self.views()
        return views.observation, {
            "action_mask": views.action_mask,
            "_action_mask": np.ones(self.num_envs, bool),
            "seat": views.seat,
            "_seat": np.ones(self.num_envs, bool),
        }

    def render(self) -> Any:
        drawn = tuple(render(view, self.render_mode) for view in self.views())
        return drawn if self.render_mode in ("ansi", "rgb_array") else None


def _ending_info(outcome: SoloOutcome) -> dict[str, Any]:
    return {
        "end_reason": outcome.reasons,
        "_end_reason": outcome.reasons.astype(bool),
        "illegal": outcome.illegal,
        "_illegal": outcome.illegal.copy(),
    }
