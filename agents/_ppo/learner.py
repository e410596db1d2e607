"""MaskablePPO, one update at a time, with its state as plain arrays."""

from collections.abc import Mapping

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from agents._ppo.config import Config
from agents._ppo.network import Blueprint
from agents._ppo.policy import RummyPolicy
from agents._ppo.vec_env import ForNetwork, RummyVecEnv
from rummy_env import Agent
from rummy_env._engine.jit import Array

_PPO_SETTINGS = (
    "n_steps",
    "batch_size",
    "n_epochs",
    "gamma",
    "gae_lambda",
    "clip_range",
    "ent_coef",
    "vf_coef",
    "max_grad_norm",
)
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


class Learner:
    def __init__(self, config: Config, opponent: Agent, logger: Logger, steps_done: int) -> None:
        torch.set_num_threads(config.threads)
        setup = config.setup
        blueprint = Blueprint(setup, config.architecture)
        games = RummyVecEnv(
            setup.game, config.n_envs, opponent=opponent, illegal="raise", **setup.options
        )
        scale = config.points_scale if config.reward == "points" else 1.0
        self._config, self._share_done = config, 0.0
        self._model = MaskablePPO(
            RummyPolicy,
            ForNetwork(games, blueprint.inputs, scale),
            learning_rate=lambda _: config.learning_rate * (1 - self._share_done),
            policy_kwargs={"blueprint": blueprint},
            # A resumed run must not play its first deals over again.
            seed=int(np.random.SeedSequence([config.seed, steps_done]).generate_state(1)[0]),
            device="cpu",
            **{name: getattr(config, name) for name in _PPO_SETTINGS},
        )
        self._model.set_logger(logger)
        self._model.num_timesteps = steps_done
        assert isinstance(self._model.policy, RummyPolicy)
        self._policy = self._model.policy

    @property
    def steps(self) -> int:
        return self._model.num_timesteps

    def update(self, share_done: float) -> None:
        """Play one rollout and learn from it. `share_done` of the budget sets the learning rate."""
        self._share_done = share_done
        self._model.learn(self._config.n_envs * self._config.n_steps, reset_num_timesteps=False)

    def weights(self) -> dict[str, Array]:
        return self._policy.network.weights()

    def state(self) -> dict[str, Array]:
        """The weights and the optimiser's memory."""
        memory = self._policy.optimizer.state
        return self.weights() | {
            f"adam.{name}.{key}": value.cpu().numpy()
            for name, parameter in self._policy.network.layers.named_parameters()
            for key, value in memory.get(parameter, {}).items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for name, parameter in self._policy.network.layers.named_parameters():
            parameter.data.copy_(torch.tensor(arrays[name]))
            if f"adam.{name}.step" in arrays:
                # The fused optimiser checks no sizes, and the file may be anyone's.
                self._policy.optimizer.state[parameter] = {
                    key: torch.tensor(arrays[f"adam.{name}.{key}"])
                    .reshape(() if key == "step" else parameter.shape)
                    .to(parameter)
                    for key in _ADAM_STATE
                }
