"""The one-seat Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rummy_env._engine.jit import Array
from rummy_env._errors import IllegalMove
from rummy_env._game import Game, as_action
from rummy_env._rendering import RENDER_MODES, check_render_mode, render
from rummy_env._setup import Setup
from rummy_env._solo import SoloGames, observation_space
from rummy_env._view import View

_NO_ACTION = -1


class RummyEnv(gymnasium.Env[Array, np.int64]):
    """One seat, drawn at random for each episode, against an agent in the other seats.

    Args:
        game: One of `GAMES`.
        opponent: Any agent; random play by default.
        illegal: "forfeit" ends the episode with `setup.worst_reward`; "raise" raises `IllegalMove`.
        render_mode: "ansi", "human" or "rgb_array".
        **options: Those of `Setup`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        opponent: Any = None,
        illegal: str = "forfeit",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = observation_space(self.setup)
        self.action_space = spaces.Discrete(len(self.setup.actions))
        self._games = SoloGames(self.setup, 1, opponent, illegal)

    @property
    def game(self) -> Game:
        """A copy of the game in progress."""
        self._games.views()
        return Game._around(self._games.states.take([0]))

    def view(self) -> View:
        """What the learner may know, for an agent to choose from."""
        return self._games.views()[0]

    def action_masks(self) -> Array:
        """The learner's legal actions as booleans, as sb3-contrib expects."""
        return self._games.views()._masks[0].astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._games.seed(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._games.deal(self._games.states.all_rows)
        return self._observe()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._games.views()
        if self._games.finished[0]:
            raise IllegalMove("the episode is over; call reset()")
        number = as_action(action)
        outcome = self._games.step(np.array([number if abs(number) < 2**63 else _NO_ACTION]))
        observation, info = self._observe()
        if outcome.reasons[0] is not None:
            info["end_reason"] = outcome.reasons[0]
        if outcome.illegal[0]:
            info["illegal"] = True
        reward = outcome.rewards.item()
        return observation, reward, outcome.terminated.item(), outcome.truncated.item(), info

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        views = self._games.views()
        return views.observation[0], {
            "action_mask": views.action_mask[0],
            "seat": views.seat.item(),
        }

    def render(self) -> Any:
        """The table as the learner sees it."""
        return render(self.view(), self.render_mode)
