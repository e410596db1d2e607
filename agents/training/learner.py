"""MaskablePPO, one update at a time, with its state as plain arrays."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from agents.players.network.blueprint import Blueprint
from agents.players.network.forward import Network
from agents.training.env import Table
from agents.training.move_counts import MoveCounts
from agents.training.opponents import SNAPSHOTS_A_RUN, Opposition
from agents.training.policy import RummyPolicy
from agents.training.rollouts import Decisions, Experience, Lesson, sample
from agents.training.settings import Config
from rummy_env import InvalidInput, Setup
from rummy_env.core.setup import spec_of
from rummy_env.errors import check_memory, shown
from rummy_env.jit import Array
from rummy_env.threads import Background

_PPO_SETTINGS = ("n_epochs", "batch_size", "clip_range", "vf_coef", "max_grad_norm")
_ROLLOUTS_HELD = 3
"""One is learnt from, and the next is played and then sampled."""
_KIND_STEPS = 1_000_000
"""Habits such as knocking at once form in the first steps, however long the run is."""
_STEPS_WITHOUT_FOLDING, _SHARE_WITHOUT_FOLDING = 500_000, 0.7
"""For a beginner, giving a hand up really is best. If it may, it does so always, and then has no
play to learn from. So it may not, for so many steps, or so much of a short run."""


def _without(masks: Array, actions: list[int]) -> Array:
    """No move that gives a hand up is ever the only one."""
    masks = masks.copy()
    masks[:, actions] = False
    return masks


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InvalidInput(
            f"this torch cannot use the device {shown(name)}; choose from auto, cpu, cuda"
        ) from None
    return torch.device(name)


class Learner:
    """While PPO learns from one rollout, a second thread plays the next with the weights before.

    That order is fixed, so a seed gives the same agent however the threads are scheduled.
    """

    table_class, policy_class = Table, RummyPolicy

    def __init__(self, config: Config, logger: Logger, steps_done: int = 0) -> None:
        self._config, self._share_done, self.steps = config, 0.0, steps_done
        torch.set_num_threads(max(1, config.threads - 1))
        # A resumed run must not play its first deals over again.
        seed = int(np.random.SeedSequence([config.seed, steps_done]).generate_state(1)[0])
        self._rng = np.random.default_rng([seed, 1])
        setup = config.setup
        self.blueprint = blueprint = Blueprint(setup, config.architecture)
        row = np.float32().itemsize * blueprint.inputs.size + len(setup.actions)
        rollouts = _ROLLOUTS_HELD * config.n_envs * (config.n_steps + setup.players)
        check_memory(f"n_envs={config.n_envs} with n_steps={config.n_steps}", rollouts * row)
        self.opposition = opposition = Opposition(config, blueprint)
        self._table = self.table_class(
            setup, blueprint.inputs, config.n_envs, opposition.opponents, config.points_scale, seed
        )
        folding = spec_of(setup).folding_kinds if config.init is None else ()
        self._withheld = [at for at, action in enumerate(setup.actions) if action.kind in folding]
        self._counts = MoveCounts(setup)
        self.moves: dict[str, float] = {}
        """Of the latest rollout: how often each kind of move was made when it was on offer."""
        self._experience = Experience(
            config.n_envs, setup.players, config.n_steps, self._table.row_size, len(setup.actions)
        )
        self._model = MaskablePPO(
            self.policy_class,
            self._table,
            learning_rate=lambda _: config.learning_rate * (1 - self._share_done),
            n_steps=2,  # Its own buffer is never filled: see Lesson.
            normalize_advantage=False,
            policy_kwargs={"blueprint": blueprint},
            seed=seed,
            device=_device(config.device),
            **{name: getattr(config, name) for name in _PPO_SETTINGS},
        )
        self._model.set_logger(logger)
        assert isinstance(self._model.policy, RummyPolicy)
        self._policy = self._model.policy
        self._observations: Array | None = None
        self._lesson: Lesson | None = None

    def update(self, share_done: float) -> None:
        """Learn from one rollout. `share_done` of the budget sets the schedules."""
        config, model = self._config, self._model
        if (snapshots := self.opposition.snapshots) is not None:
            parts = [int(share * SNAPSHOTS_A_RUN) for share in (self._share_done, share_done)]
            if parts[0] != parts[1] or not len(snapshots):
                snapshots.add(self.weights())
            snapshots.take_turns(self.steps // config.rollout_size)
        self._share_done = share_done
        model.ent_coef = config.ent_coef ** (1 - share_done) * config.final_ent_coef**share_done
        self._policy.kind_entropy = config.kind_entropy / math.sqrt(1 + self.steps / _KIND_STEPS)
        if self.steps >= _STEPS_WITHOUT_FOLDING or share_done >= _SHARE_WITHOUT_FOLDING:
            self._withheld = []
        self._actor = self._make_actor()
        lesson: Any = self._lesson or Background(self._play).result()
        model.rollout_buffer = lesson
        if config.threads == 1:
            model.train()
        playing = Background(self._play)
        if config.threads > 1:
            model.train()
        self._lesson = playing.result()
        self.steps += config.rollout_size
        self.moves = self._counts.take_shares()
        for kind, share in self.moves.items():
            model.logger.record(f"moves/{kind}", share)
        model.logger.dump(self.steps)

    def _make_actor(self) -> Network:
        return Network(self.blueprint, self.weights())

    def _play(self) -> Lesson:
        config, table = self._config, self._table
        rows: Any = table.reset() if self._observations is None else self._observations
        for _ in range(config.n_steps):
            masks = table.action_masks()
            if self._withheld:
                masks = _without(masks, self._withheld)
            logits, values = self._actor.on_rows(rows, masks)
            actions, log_probs = sample(logits, self._rng)
            self._counts.add(masks, actions)
            self._experience.add(table.seats, Decisions(rows, masks, actions, log_probs, values))
            rows = table.play(actions)
            for games, rewards in table.hand_ends:
                self._experience.end_hands(games, rewards)
        self._observations = rows
        (rng,) = self._rng.spawn(1)
        lesson = self._experience.harvest(config.gamma, config.gae_lambda, config.train_share, rng)
        lesson.device = self._model.device
        return lesson

    def weights(self) -> dict[str, Array]:
        return self._policy.network.weights()

    def is_sound(self) -> bool:
        return all(np.isfinite(array).all() for array in self.weights().values())

    def knowledge(self) -> dict[str, Array]:
        """The weights, and what their values are measured against."""
        return self.weights() | self._table.standings.state()

    def _memory(self) -> dict[str, torch.Tensor]:
        state = self._policy.optimizer.state
        return {
            f"optimizer.{name}.{key}": value
            for name, parameter in self._policy.network.layers.named_parameters()
            for key, value in state.get(parameter, {}).items()
        }

    def state(self) -> dict[str, Array]:
        """All that a resumed run needs."""
        memory = {name: value.cpu().numpy() for name, value in self._memory().items()}
        snapshots = self.opposition.snapshots
        past = {} if snapshots is None else snapshots.state()
        return self.knowledge() | memory | past

    def restore(self, arrays: Mapping[str, Array], share_done: float) -> None:
        self._share_done = share_done
        self.start_from(arrays)
        for name, value in self._memory().items():
            value.copy_(torch.tensor(arrays[name]).reshape(value.shape))
        if self.opposition.snapshots is not None:
            self.opposition.snapshots.restore(arrays)

    def start_from(self, weights: Mapping[str, Array]) -> None:
        for name, parameter in self._policy.network.layers.named_parameters():
            parameter.data.copy_(torch.tensor(weights[name]))
        self._table.standings.restore(weights)


def compile_learner(setup: Setup) -> None:
    """By one tiny update."""
    tiny = {"n_envs": 2, "n_steps": setup.players + 1, "threads": 1, "device": "cpu"}
    Learner(Config.of({"game": setup.game} | tiny), Logger(None, [])).update(0)
