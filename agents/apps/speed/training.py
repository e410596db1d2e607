"""These timers train at gin with default settings, on one core. A step is a learner's decision."""

import contextlib
import functools
import io
import json
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from agents.apps.speed.playing import GAME, RULES
from agents.training.run.process import preserve_globals
from agents.training.run.train import train
from rummy_env.jit import Array

_LEARNER = 0


def self_play_rate(seconds: float) -> float:
    """Return our trainer's steps per second, against its default mix of opponents."""
    _warm_up()
    return _self_play(minutes=max(seconds, 0.001) / 60)  # `train` refuses a much smaller budget.


@functools.cache
def _warm_up() -> None:
    _self_play(steps=1)


def _self_play(**budget: Any) -> float:
    """Go by the run's own clock, which starts after start-up and is read before the evaluation.

    A callback could time the run too, but the trainer would then copy every step for it.
    """
    settings: dict[str, Any] = {"opponent": "self", "threads": 1, "device": "cpu", **budget}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        out = Path(folder, "run")
        try:
            train(GAME, out=out, preset=RULES, evaluations=1, eval_hands=1, **settings)
        except KeyboardInterrupt:
            raise KeyboardInterrupt from None  # Its advice to resume names a deleted folder.
        (end,) = json.loads((out / "progress.json").read_text())["evaluations"]
    return end["steps"] / end["seconds"]


def stock_ppo_rate(seconds: float) -> float:
    """Return the steps per second of MaskablePPO, over whole rollouts and their updates."""
    with preserve_globals():
        torch.set_num_threads(1)
        model = MaskablePPO("MlpPolicy", OpenSpielGin(), seed=0, device="cpu")
        model.set_logger(Logger(None, []))  # The default logger leaves a folder behind.
        started = time.perf_counter()
        while True:
            model.learn(model.n_steps, reset_num_timesteps=False)
            if (elapsed := time.perf_counter() - started) >= seconds:
                return model.num_timesteps / elapsed


class OpenSpielGin(gymnasium.Env[Array, np.int64]):
    """The learner plays hands of OpenSpiel's gin against random moves, the cheapest opponent."""

    def __init__(self) -> None:
        import pyspiel

        self._game, self._rng = pyspiel.load_game("gin_rummy"), random.Random(0)
        self.observation_space = spaces.Box(0, 1, (self._game.observation_tensor_size(),))
        self.action_space = spaces.Discrete(self._game.num_distinct_actions())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._rng.seed(seed)
        self._state = self._game.new_initial_state()
        return self._play_to_learner(), {}

    def step(self, action: np.int64) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._state.apply_action(action)
        observation = self._play_to_learner()
        return observation, self._state.returns()[_LEARNER], self._state.is_terminal(), False, {}

    def action_masks(self) -> Array:
        mask = np.zeros(self._game.num_distinct_actions(), bool)
        mask[self._state.legal_actions()] = True
        return mask

    def _play_to_learner(self) -> Array:
        """Play chance and the opponent, and return the learner's observation."""
        state = self._state
        while not state.is_terminal() and state.current_player() != _LEARNER:
            state.apply_action(self._rng.choice(state.legal_actions()))
        return np.array(state.observation_tensor(_LEARNER), np.float32)
