"""The learner is a MaskablePPO for games with several seats."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, explained_variance

from agents.players.network import checkpoint
from agents.players.network.architecture import Weights
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.metadata import Returns, builtin_agents, rule_changes
from agents.players.network.modules import weights_of
from agents.players.network.preprocessing import ObservationPreprocessor
from agents.training.config.devices import chosen_device
from agents.training.config.settings import Config
from agents.training.config.tables import games_per_table, training_table
from agents.training.envs.games import Opponent, TrainingGames
from agents.training.envs.learner_env import LearnerVecEnv
from agents.training.envs.opponent_pool import SNAPSHOTS_PER_RUN, OpponentPool, Snapshots
from agents.training.ppo.buffer import RolloutBatch
from agents.training.ppo.callbacks import GuardedPPO, NoRolloutBuffer
from agents.training.ppo.collector import RolloutCollector, RolloutResult
from agents.training.ppo.components import Components, Critic
from agents.training.ppo.optimizer import Soap
from agents.training.ppo.policy import NetworkPolicy
from agents.training.ppo.update import Hyperparameters, Updater
from agents.training.process_group import ProcessGroup
from rummy_env import Setup
from rummy_env.errors import check_memory
from rummy_env.lowlevel import history_requested, spec_of
from rummy_env.threads import Background

_PPO_SETTINGS = (
    *("n_steps", "n_epochs", "batch_size", "gamma", "gae_lambda"),
    *("clip_range", "ent_coef", "vf_coef", "max_grad_norm"),
)
_ROLLOUTS_IN_MEMORY = 3
"""One rollout is learnt from, in minibatches that are copies, while the next is played."""
_LARGEST_REUSED_BYTES = 31 * 2**20
_MAX_STRIDE = 2
"""Workers make fewer and less noisy steps. At twice the learning rate, one seed collapsed."""
_KIND_ENTROPY_STEPS = 1_000_000
"""Habits such as knocking at once form in the first steps, however long the run is."""
_STEPS_WITHOUT_FOLDING, _SHARE_WITHOUT_FOLDING = 500_000, 0.7
"""For a beginner, folding really is best. If it may fold, it always does, and has no play to learn
from. So folding is banned for this many steps, or for this share of a short run."""


class Learner(GuardedPPO):
    """While it learns from one rollout, a second thread plays the next with the previous weights.

    That order is fixed, so a seed gives the same agent however the threads are scheduled.
    """

    batch_size: int
    rollout: RolloutBatch

    def __init__(
        self,
        config: Config,
        components: Components,
        logger: Logger,
        group: ProcessGroup,
        steps_done: int = 0,
    ) -> None:
        self._config, self._components, self._group = config, components, group
        torch.set_num_threads(max(1, config.threads - 1))
        # A resumed run must not play its first deals again, and workers must not share deals.
        entropy = [config.seed, steps_done, group.rank]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        torch.manual_seed(seed)

        n_envs, shaping = group.local_envs(config.n_envs), components.shaping
        device = chosen_device(config.device, group.local_rank)
        network = components.build_network().to(device)
        self.preprocessor = preprocessor = ObservationPreprocessor(components.setup, network)
        self._check_memory(n_envs)
        _keep_freed_memory()
        actor = components.build_actor(device)
        self.pool = OpponentPool(
            config,
            components.opponents,
            lambda: Snapshots(components.build_actor(device), preprocessor),
        )
        tables = list(self._build_tables(n_envs, seed))
        env = LearnerVecEnv(tables, preprocessor, config.points_scale, history_requested(shaping))
        self.vec_env = env
        self.critic = None if config.critic is None else Critic(components, env, device)
        rng = np.random.default_rng([seed, 1])
        self._collector = RolloutCollector(config, env, actor, self.critic, shaping, rng)
        if not config.is_fine_tuning:
            folding, actions = spec_of(env.setup).folding_kinds, enumerate(env.setup.actions)
            self._collector.banned_actions = [n for n, action in actions if action.kind in folding]
        self._next_rollout: Callable[[], RolloutResult] | None = None
        self._snapshots_due = 0

        batch_ratio = max(1, group.size * config.batch_size // Config.batch_size)
        is_soap = components.optimizer is Soap
        self._stride = min(group.size, batch_ratio, _MAX_STRIDE) if is_soap else 1
        super().__init__(
            NetworkPolicy,
            env,
            learning_rate=lambda remaining: config.learning_rate * remaining,
            policy_kwargs={
                "network": network,
                "critic": self.critic and self.critic.module,
                "optimizer_class": components.optimizer,
                "optimizer_kwargs": {"stride": self._stride} if is_soap else {},
            },
            seed=seed,
            device=device,
            **{name: getattr(config, name) for name in _PPO_SETTINGS},
        )
        self.set_logger(logger)
        self._updater = Updater(self.policy, preprocessor.setup, group, self._play_while_waiting)
        self.steps = self.num_timesteps = steps_done
        """All workers together have learnt from this many decisions."""
        self.moves: dict[str, float] = {}
        """The latest rollout chose each kind of move this often, when it was legal."""
        self.losses: dict[str, float] = {}
        self._metrics: dict[str, float] = {}
        names = [*self.pool.builtin_names, config.clone or ""]
        self.met_in_training = builtin_agents(names, config.game, config.agent_versions)
        self._own_attributes = frozenset(vars(self))

    @property
    def _minibatches_per_epoch(self) -> int:
        """Count by the settings and not by the rollout, so that all workers make as many steps."""
        size = self._config.train_share * self._config.rollout_size / self._group.size
        return max(1, round(size / self.batch_size))

    def _build_tables(self, n_envs: int, seed: int) -> Iterator[TrainingGames]:
        config = self._config
        only_self = [False, *(table["only_self"] for table in config.tables)]
        sizes = games_per_table(config.tables, n_envs)
        for index, setup in enumerate(config.setups):
            opponents = [Opponent(None, 1)] if only_self[index] else self.pool.opponents
            terms = seed + index, config.stall_penalty, rule_changes(config.setup, setup)
            yield TrainingGames(setup, sizes[index], opponents, *terms)

    def _check_memory(self, n_envs: int) -> None:
        config, inputs = self._config, self.preprocessor.example_inputs()
        row_bytes = sum(column[0].nbytes for column in inputs.values())
        if config.loss is not None:  # The buffer then stores the old policy too.
            row_bytes += np.float32().itemsize * inputs["mask"].shape[1]
        steps = config.n_steps + max(setup.players for setup in config.setups)
        size = _ROLLOUTS_IN_MEMORY * n_envs * steps * row_bytes
        check_memory(f"n_envs={config.n_envs} with n_steps={config.n_steps}", size)

    def _setup_model(self) -> None:
        """Do as MaskablePPO does, but without its buffer."""
        self.rollout_buffer = NoRolloutBuffer()  # type: ignore[assignment]
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        spaces = self.observation_space, self.action_space
        self.policy = NetworkPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.clip_range = FloatSchedule(self.clip_range)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> tuple[int, BaseCallback]:
        self._rotate_snapshots(weights_of(self.policy.network))  # One may have the first move.
        return super()._setup_learn(*args, **kwargs)

    def _init_callback(self, callback: Any, progress_bar: bool = False) -> BaseCallback:
        self._collector.has_callbacks = bool(callback)
        with self.running_callbacks():
            return super()._init_callback(callback, progress_bar)

    def begin(self, callback: Any = None, progress: float = 0.0) -> BaseCallback:
        """Deal the games, and return the callback that `update` takes."""
        steps_left = (self._config.steps or 10**15) - self.steps
        self._current_progress_remaining = 1 - progress
        self._schedule_entropy()
        total, callback = self._setup_learn(steps_left, callback, reset_num_timesteps=False)
        with self.running_callbacks():
            callback.on_training_start({"self": self, "total_timesteps": total}, globals())
        self.sync_workers()
        return callback

    def update(self, progress: float, callback: BaseCallback) -> bool:
        """Run one iteration of `learn`, and return whether the callback wants to continue.

        `progress` is the share of the budget that is spent. No thread is left running.
        """
        self._current_progress_remaining = 1 - progress
        continue_training = self.collect_rollouts(self.vec_env, callback)
        self.train()
        assert self._next_rollout is not None
        self._next_rollout()
        self.dump_logs()
        return continue_training

    @property
    def _progress(self) -> float:
        return 1 - self._current_progress_remaining

    def _schedule_entropy(self) -> None:
        if "ent_coef" not in self.set_by_callbacks:
            config, progress = self._config, self._progress
            self.ent_coef = config.ent_coef ** (1 - progress) * config.final_ent_coef**progress

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """Take the rollout that was played in the background, and start the next."""
        self.rollout, steps, self.moves = (self._next_rollout or self._start_rollout())()
        self._schedule_entropy()
        # As under MaskablePPO, a callback finds the metrics of the last update in the logger.
        self._record(self._metrics | {f"moves/{kind}": n for kind, n in self.moves.items()})
        with self.running_callbacks():
            continue_training = self._replay_for_callback(steps, callback)
        self.sync_workers()
        self._next_rollout = self._start_rollout()
        return continue_training

    def _replay_for_callback(self, steps: list[dict[str, Any]], callback: BaseCallback) -> bool:
        callback.on_rollout_start()
        continue_training = True
        for index, step in enumerate(steps):
            vars(self)["num_timesteps"] += self._config.n_envs
            callback.update_locals(
                step
                | {"n_steps": index, "n_rollout_steps": self.n_steps}
                | {"env": self.env, "rollout_buffer": self.rollout_buffer}
            )
            continue_training = continue_training and bool(callback.on_step())
            assert self.ep_info_buffer is not None
            ended = np.flatnonzero(step["dones"])
            self.ep_info_buffer.extend(step["infos"][game]["episode"] for game in ended)
        callback.on_rollout_end()
        return continue_training

    def _start_rollout(self) -> Callable[[], RolloutResult]:
        """Start a rollout with the current weights, and return a function that waits for it."""
        weights = weights_of(self.policy.network)
        self._collector.actor.load_weights(weights)
        if self.critic is not None:
            self.critic.freeze()
        self._rotate_snapshots(weights)
        if self.steps >= _STEPS_WITHOUT_FOLDING or self._progress >= _SHARE_WITHOUT_FOLDING:
            self._collector.banned_actions = []
        finish = functools.partial(self._collector.finish, self.gamma, self.gae_lambda)
        if self._config.threads == 1:
            return functools.cache(lambda: Background(finish).result())
        return functools.cache(Background(finish).result)

    def _rotate_snapshots(self, weights: Weights) -> None:
        if (snapshots := self.pool.snapshots) is not None:
            due = int(self._progress * SNAPSHOTS_PER_RUN)
            if not snapshots.weights or (due != self._snapshots_due and self._next_rollout):
                snapshots.weights.append(weights)
            self._snapshots_due = due
            snapshots.select(self.steps // self._config.rollout_size)

    def _play_while_waiting(self) -> None:
        """Use the time in which a worker with one thread waits for the others' gradients."""
        if self._config.threads == 1:
            updates = self._minibatches_per_epoch * self.n_epochs
            self._collector.play(math.ceil(self.n_steps / updates))

    def train(self) -> None:
        """Learn from the latest rollout."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        config = self._config
        # With a longer stride the policy settles on a habit sooner, so it needs a larger bonus.
        decay = math.sqrt((1 + self.steps / _KIND_ENTROPY_STEPS) / self._stride)
        coefficients = {
            "progress": self._progress,
            "clip_range": self.clip_range(self._current_progress_remaining),  # type: ignore[operator]
            "vf_coef": self.vf_coef,
            "ent_coef": self.ent_coef,
            "kind_coef": self.ent_coef * (config.kind_entropy / decay),
            "kind_floor": config.kind_floor,
        }
        hyperparameters = Hyperparameters(
            loss=self._components.loss,
            minibatches=self._minibatches_per_epoch,
            epochs=self.n_epochs,
            max_grad_norm=self.max_grad_norm,
            target_kl=self.target_kl,
            coefficients=coefficients,
        )
        means = self._updater.run(self.rollout, hyperparameters)
        self.policy.set_training_mode(False)
        self._n_updates += self.n_epochs
        self.steps += config.rollout_size
        self._log_update(means)

    def _log_update(self, means: Mapping[str, float]) -> None:
        rollout, remaining = self.rollout, self._current_progress_remaining
        explained = explained_variance(rollout.column("old_value"), rollout.column("returns"))
        self._metrics = {
            **means,
            "train/explained_variance": explained,
            "train/learning_rate": self.lr_schedule(remaining),
            "train/clip_range": self.clip_range(remaining),  # type: ignore[operator]
            "train/n_updates": self._n_updates,
        }
        self._record(self._metrics)
        self.losses = checkpoint.with_prefix("loss/", means)

    def _record(self, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            self.logger.record(name, value)

    def checkpoint(self, more: Mapping[str, Any] = {}, **progress: Any) -> Checkpoint:
        config = self._config
        tables = config.setups if config.tables else []
        return Checkpoint(
            self._components.setup,
            self._components.architecture,
            weights_of(self.policy.network) | self.vec_env.state_dict() | dict(more),
            {"steps": self.steps, **progress},
            self.preprocessor.history,
            tuple(training_table(config.setup, each) for each in tables),
            msgspec.convert(vars(config) | {"gamma": self.gamma}, Returns),
            self.met_in_training,
        )

    def save(self, path: Any, *_: Any, **__: Any) -> None:
        """Write a checkpoint instead of a zip, for callbacks that save the model."""
        checkpoint.save(Path(str(path).removesuffix(".zip")), self.checkpoint())


def _keep_freed_memory() -> None:
    """Free one large block, which makes glibc keep twice as much freed memory for reuse.

    Otherwise it may return each minibatch's memory to the system, which then has to clear it again.
    That took up to 6% of the time of self-play.
    """
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)


def compile_learner(setup: Setup) -> None:
    """Compile the learner's kernels by running one tiny update."""
    tiny = {"n_envs": 2, "n_steps": setup.players + 1, "threads": 1, "device": "cpu"}
    config = Config.of({"game": setup.game} | tiny)
    learner = Learner(config, Components(config), Logger(None, []), ProcessGroup())
    learner.update(0, learner.begin())
    learner.vec_env.other_hands()
