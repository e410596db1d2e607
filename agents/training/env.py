"""A learner's games as a VecEnv, which gives what its network reads."""

from typing import Any

import numpy as np
from gymnasium import spaces

from agents.players.network.senses import Columns, Senses
from agents.players.network.value_unit import WIN_SCALE
from agents.training.games import Games, pays_chances
from agents.training.vec_env import NativeVecEnv, StepResult
from rummy_env.core.view import check_actions
from rummy_env.envs.solo import observation_spaces
from rummy_env.jit import Array


class Table(NativeVecEnv):
    """A game is `done` when a hand ends, in a match too, since the next hand's cards are luck."""

    given: Columns
    """The network's arguments for the decisions that are due."""

    def __init__(self, games: Games, senses: Senses, points_scale: float, history: int = 0) -> None:
        """`history` is for readers of the views other than the network."""
        self.games, self.setup, self._senses = games, games.setup, senses
        self.reward_scale = 1.0
        """What the learner gets for each unit of the games' rewards."""
        if self.setup.reward == "points":
            self.reward_scale = 1 / points_scale
        elif pays_chances(self.setup):
            self.reward_scale = WIN_SCALE
        self._history = max(history, senses.history)
        parts = observation_spaces(senses.setup, senses.history)
        if senses.features is not None:
            parts["observation"] = spaces.Box(-np.inf, np.inf, (senses.size,), np.float32)
        observations = spaces.Dict(parts) if senses.history else parts["observation"]
        count, actions = len(games.states.records), len(self.setup.actions)
        super().__init__(count, observations, spaces.Discrete(actions))

    def reset(self) -> Any:
        self.games.start(self._history)
        return self._observe()

    def action_masks(self) -> Array:
        return self.given["mask"]

    def step_wait(self) -> StepResult:
        games, movers = self.games, self.games.views.seat
        check_actions(games.views, self._actions, games.states.all_rows)
        games.play(self._actions)
        rewards, dones = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        for ended, paid in reversed(games.hand_ends):
            rewards[ended], dones[ended] = paid[np.arange(len(ended)), movers[ended]], True
        return self._observe(), self.reward_scale * rewards, dones, [{}] * self.num_envs

    def _observe(self) -> Any:
        self.given = given = self._senses(self.games.views)
        if self._senses.history:
            return {name: given[name] for name in ("observation", "history")}
        return given["observation"]
