"""PPO for games with several seats, as a subclass of MaskablePPO."""

import copy
import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, explained_variance
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from agents.players.labels import short
from agents.players.network import checkpoint
from agents.players.network.checkpoint import Checkpoint, Lineage
from agents.players.network.modules import Weights, check_finite, output_of, tensors, weights_of
from agents.players.network.preprocessing import Columns, Senses, finite_numbers
from agents.training.config.devices import chosen_device
from agents.training.config.settings import Config
from agents.training.config.table_sizes import games_at_each
from agents.training.envs.games import Games, Opponent
from agents.training.envs.learner_env import Tables
from agents.training.envs.opponent_pool import SNAPSHOTS_A_RUN, Opposition, Snapshots
from agents.training.ppo.buffer import Experience, Lesson, sample
from agents.training.ppo.callbacks import GuardedPPO, NoRolloutBuffer
from agents.training.ppo.components import Parts
from agents.training.ppo.critic import Critic
from agents.training.ppo.loss import IMPOSSIBLE, Minibatch, checked_terms, find_the_nan
from agents.training.ppo.move_counts import MoveCounts
from agents.training.ppo.optimizer import Soap
from agents.training.ppo.policy import NetworkPolicy
from agents.training.process_group import Crew
from rummy_env import InvalidInput, Setup
from rummy_env.errors import check_memory
from rummy_env.jit import Array
from rummy_env.lowlevel import history_requested, spec_of, with_history
from rummy_env.threads import Background

_PPO_SETTINGS = (
    *("n_steps", "n_epochs", "batch_size", "gamma", "gae_lambda"),
    *("clip_range", "ent_coef", "vf_coef", "max_grad_norm"),
)
_WIDENED = {"hidden": torch.float32, "history": torch.int64}
"""A rollout keeps these in fewer bytes."""
_ROLLOUTS_HELD = 3
"""One is learnt from, and the next is played and then sampled."""
_LONGEST_STRIDE = 2
"""Workers make fewer and surer steps. At twice the learning rate, a seed locked in."""
_KIND_STEPS = 1_000_000
"""Habits such as knocking at once form in the first steps, however long the run is."""
_STEPS_WITHOUT_FOLDING, _SHARE_WITHOUT_FOLDING = 500_000, 0.7
"""For a beginner, giving a hand up really is best. If it may, it does so always, and then has no
play to learn from. So it may not, for so many steps, or so much of a short run."""


class _Played(NamedTuple):
    lesson: Lesson
    steps: list[dict[str, Any]]
    """What a callback is told of each."""
    moves: dict[str, float]


class Learner(GuardedPPO):
    """While it learns from one rollout, a second thread plays the next with the weights before.

    That order is fixed, so a seed gives the same agent however the threads are scheduled.
    """

    batch_size: int
    lesson: Lesson
    """The latest rollout, once there is one."""

    def __init__(
        self, config: Config, parts: Parts, logger: Logger, crew: Crew, steps_done: int = 0
    ) -> None:
        self._config, self._parts, self._crew = config, parts, crew
        torch.set_num_threads(max(1, config.threads - 1))
        # A resumed run must not play its first deals over again, nor a worker another's.
        entropy = [config.seed, steps_done, crew.rank]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        self._rng = np.random.default_rng([seed, 1])
        torch.manual_seed(seed)

        setup, count = config.setup, crew.part_of(config.n_envs)
        device = chosen_device(config.device, crew.local_rank)
        network = parts.new_network().to(device)
        self.senses = senses = Senses(parts.setup, network)
        self._check_memory(count)
        self._actor = parts.new_actor(device)
        self.opposition = Opposition(config, lambda: Snapshots(parts.new_actor(device), senses))
        games = list(self._new_games(count, seed))
        self.tables = Tables(games, senses, config.points_scale, history_requested(parts.shaping))
        players = self.tables.max_players
        self.critic = None if config.critic is None else Critic(parts, senses, device, players)
        self._experience = Experience(count, players, config.n_steps)
        self._counts = MoveCounts(setup)
        folding = () if config.is_fine_tuning else spec_of(setup).folding_kinds
        self._withheld = [at for at, action in enumerate(setup.actions) if action.kind in folding]
        self._upcoming: Callable[[], _Played] | None = None
        self._steps_played: list[dict[str, Any]] = []
        """Of the upcoming rollout."""
        self._snapshots_due = 0
        self._has_callbacks = False

        usual_batches = max(1, crew.size * config.batch_size // Config.batch_size)
        is_soap = parts.optimizer is Soap
        self._stride = min(crew.size, usual_batches, _LONGEST_STRIDE) if is_soap else 1
        super().__init__(
            NetworkPolicy,
            self.tables,
            learning_rate=lambda remaining: config.learning_rate * remaining,
            policy_kwargs={
                "network": network,
                "critic": self.critic and self.critic.module,
                "optimizer_class": parts.optimizer,
                "optimizer_kwargs": {"stride": self._stride} if is_soap else {},
            },
            seed=seed,
            device=device,
            **{name: getattr(config, name) for name in _PPO_SETTINGS},
        )
        self.set_logger(logger)
        self.steps = self.num_timesteps = steps_done
        """The decisions that have been learnt from, by all workers."""
        self.moves: dict[str, float] = {}
        """Of the latest rollout: how often each kind of move was made when it was on offer."""
        self.losses: dict[str, float] = {}
        """Of the latest update: each term's mean."""
        self.met_in_training: Lineage = frozenset()
        self._figures: dict[str, float] = {}
        """What the latest update logged."""
        self._own_attributes = frozenset(vars(self))

    @property
    def _batches_a_pass(self) -> int:
        """By the settings and not the lesson, since every worker must make as many steps."""
        share = self._config.train_share * self._config.rollout_size / self._crew.size
        return max(1, round(share / self.batch_size))

    def _new_games(self, count: int, seed: int) -> Iterator[Games]:
        config = self._config
        are_alone = [False, *(table["only_self"] for table in config.tables)]
        tables = zip(config.setups, games_at_each(config.tables, count), are_alone, strict=True)
        for place, (setup, size, is_alone) in enumerate(tables):
            opponents = [Opponent(None, 1)] if is_alone else self.opposition.opponents
            yield Games(setup, size, opponents, seed + place, config.stall_penalty)

    def _check_memory(self, games: int) -> None:
        config, given = self._config, self.senses(self.senses.trial_views())
        row = sum(column[0].nbytes for column in given.values())
        row += np.float32().itemsize * given["mask"].shape[1] * (config.loss is not None)
        rows = _ROLLOUTS_HELD * games * (config.n_steps + max(s.players for s in config.setups))
        check_memory(f"n_envs={config.n_envs} with n_steps={config.n_steps}", rows * row)

    def _setup_model(self) -> None:
        """As MaskablePPO's, without its buffer."""
        self.rollout_buffer = NoRolloutBuffer()  # type: ignore[assignment]
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        spaces = self.observation_space, self.action_space
        self.policy = NetworkPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.clip_range = FloatSchedule(self.clip_range)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> tuple[int, BaseCallback]:
        self._turn_snapshots(weights_of(self.policy.network))  # One may have the first move.
        return super()._setup_learn(*args, **kwargs)

    def _init_callback(self, callback: Any, progress_bar: bool = False) -> BaseCallback:
        self._has_callbacks = bool(callback)
        with self.running_callbacks():
            return super()._init_callback(callback, progress_bar)

    def begin(self, callback: Any = None, share_done: float = 0.0) -> BaseCallback:
        """Deal the games. Returns the callback to give to `update`."""
        steps_left = (self._config.steps or 10**15) - self.steps
        self._current_progress_remaining = 1 - share_done
        self._schedule_entropy()
        total, ready = self._setup_learn(steps_left, callback, reset_num_timesteps=False)
        with self.running_callbacks():
            ready.on_training_start({"self": self, "total_timesteps": total}, globals())
        self.follow_chief()
        return ready

    def update(self, share_done: float, callback: BaseCallback) -> bool:
        """One round of `learn`, where `share_done` of the budget sets the schedules. Returns
        whether the callback would go on. No thread is left at work."""
        self._current_progress_remaining = 1 - share_done
        goes_on = self.collect_rollouts(self.tables, callback)
        self.train()
        assert self._upcoming is not None
        self._upcoming()
        self.dump_logs()
        return goes_on

    @property
    def _share_done(self) -> float:
        return 1 - self._current_progress_remaining

    def _schedule_entropy(self) -> None:
        if "ent_coef" not in self.set_by_callbacks:
            config, share = self._config, self._share_done
            self.ent_coef = config.ent_coef ** (1 - share) * config.final_ent_coef**share

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """Take the rollout that was played meanwhile, and begin the next."""
        played = (self._upcoming or self._begin_rollout())()
        self.lesson, self.moves = played.lesson, played.moves
        self._schedule_entropy()
        # As under MaskablePPO, a callback finds the figures of the last update in the logger.
        for name, figure in self._figures.items():
            self.logger.record(name, figure)
        for kind, share in self.moves.items():
            self.logger.record(f"moves/{kind}", share)
        with self.running_callbacks():
            goes_on = self._report(played.steps, callback)
        self.follow_chief()
        self._upcoming = self._begin_rollout()
        return goes_on

    def _report(self, steps: list[dict[str, Any]], callback: BaseCallback) -> bool:
        callback.on_rollout_start()
        goes_on = True
        for number, step in enumerate(steps):
            vars(self)["num_timesteps"] += self._config.n_envs
            callback.update_locals(
                step
                | {"n_steps": number, "n_rollout_steps": self.n_steps}
                | {"env": self.env, "rollout_buffer": self.rollout_buffer}
            )
            goes_on = goes_on and bool(callback.on_step())
            assert self.ep_info_buffer is not None
            ended = np.flatnonzero(step["dones"])
            self.ep_info_buffer.extend(step["infos"][game]["episode"] for game in ended)
        callback.on_rollout_end()
        return goes_on

    def _begin_rollout(self) -> Callable[[], _Played]:
        """With the weights as they are now. Returns what waits for it."""
        weights = weights_of(self.policy.network)
        self._actor.take_up(weights)
        if self.critic is not None:
            self.critic.freeze()
        self._turn_snapshots(weights)
        if self.steps >= _STEPS_WITHOUT_FOLDING or self._share_done >= _SHARE_WITHOUT_FOLDING:
            self._withheld = []
        if self._config.threads == 1:
            return functools.cache(lambda: Background(self._play).result())
        return functools.cache(Background(self._play).result)

    def _turn_snapshots(self, weights: Weights) -> None:
        if (snapshots := self.opposition.snapshots) is not None:
            due = int(self._share_done * SNAPSHOTS_A_RUN)
            if not len(snapshots) or (due != self._snapshots_due and self._upcoming):
                snapshots.add(weights)
            self._snapshots_due = due
            snapshots.take_turns(self.steps // self._config.rollout_size)

    def _play(self) -> _Played:
        config = self._config
        self._play_steps(config.n_steps)
        steps, self._steps_played = self._steps_played, []
        (rng,) = self._rng.spawn(1)
        lesson = self._experience.harvest(self.gamma, self.gae_lambda, config.train_share, rng)
        return _Played(lesson, steps, self._counts.take_shares())

    def _play_steps(self, most: int) -> None:
        tables, steps = self.tables, self._steps_played
        for _ in range(min(most, self._config.n_steps - len(steps))):
            given = tables.given
            if self._withheld:  # No move that gives a hand up is ever the only one.
                given = given | {"mask": given["mask"].copy()}
                given["mask"][:, self._withheld] = False
            logits, values = self._actor(given)
            actions, log_probs = sample(logits, self._rng)
            decisions = given | {"action": actions, "old_log_prob": log_probs, "old_value": values}
            self._add_what_was_asked_for(decisions, logits)
            self._experience.add(tables.movers, decisions)
            self._counts.add(given["mask"], actions)
            new_obs, rewards, dones, infos = tables.step(actions)
            for ended, paid in tables.hand_ends:
                self._experience.end_hands(ended, paid)
            step: dict[str, Any] = {"dones": dones, "infos": infos}
            if self._has_callbacks:
                step |= _step_locals(decisions, new_obs, rewards)
            steps.append(step)

    def _play_while_waiting(self) -> None:
        """A worker with one thread would stand idle until the slowest has its gradients."""
        if self._config.threads == 1:
            self._play_steps(math.ceil(self.n_steps / (self._batches_a_pass * self.n_epochs)))

    def _add_what_was_asked_for(self, decisions: Columns, logits: Array) -> None:
        config, tables = self._config, self.tables
        if config.loss is not None or self.critic is not None:
            decisions["hidden"] = tables.other_hands()
        if config.loss is not None:
            log_policy = torch.from_numpy(logits).log_softmax(1).clamp_(min=IMPOSSIBLE)
            decisions["old_log_policy"] = log_policy.numpy()
        if self.critic is not None:
            decisions["old_value"] = self.critic.frozen_values(decisions)
        if (potential := self._parts.shaping) is not None:
            name, worths = f"the shaping {short(str(config.shaping))}", []
            for games, scale in zip(tables.each, tables.reward_scales, strict=True):
                views = with_history(games.views, history_requested(potential))
                worth = finite_numbers(name, potential(views), len(views))
                worths.append(np.float32(scale) * worth)
            decisions["potential"] = np.concatenate(worths)

    def train(self) -> None:
        """Learn from the latest rollout."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        parameters = [each for each in self.policy.parameters() if each.requires_grad]
        noted: dict[str, list[Tensor]] = defaultdict(list)
        for batch in self._minibatches():
            terms = checked_terms(self._parts.loss(batch))
            loss = torch.stack(list(terms.values())).sum()
            figures = _figures(batch, terms, loss)
            for name, number in figures.items():
                noted[name].append(number.detach())
            if self._is_past_target_kl(figures["train/approx_kl"]):
                break
            self.policy.optimizer.zero_grad()
            loss.backward()
            self._crew.average_gradients(parameters, meanwhile=self._play_while_waiting)
            norm = get_total_norm([each.grad for each in parameters if each.grad is not None])
            if not (loss + norm).isfinite():
                self._refuse_the_step(batch, terms)
            clip_grads_with_norm_(parameters, self.max_grad_norm, norm)
            self.policy.optimizer.step()
        self.policy.set_training_mode(False)
        self._n_updates += self.n_epochs
        self.steps += self._config.rollout_size
        self._log({name: torch.stack(each).mean().item() for name, each in noted.items()})

    def _is_past_target_kl(self, approx_kl: Tensor) -> bool:
        """By MaskablePPO's rule. All workers stop together."""
        if self.target_kl is None:
            return False
        return self._crew.most(approx_kl.item()) > 1.5 * self.target_kl

    def _minibatches(self) -> Iterator[Minibatch]:
        config, lesson, network = self._config, self.lesson, self.policy.network
        # A longer stride is sooner certain of a habit, so it needs more to keep it in doubt.
        kind_entropy = config.kind_entropy / math.sqrt(
            (1 + self.steps / _KIND_STEPS) / self._stride
        )
        for columns in lesson.minibatches(self._batches_a_pass, self.n_epochs):
            decisions: dict[str, Any] = tensors(columns, self.device)
            for name in decisions.keys() & _WIDENED:
                decisions[name] = decisions[name].to(_WIDENED[name])
            yield Minibatch(
                **decisions,
                **output_of(network, decisions)._asdict(),
                critic_value=self.critic.values(decisions) if self.critic else None,
                network=network,
                setup=self.senses.setup,
                progress=self._share_done,
                clip_range=self.clip_range(self._current_progress_remaining),  # type: ignore[operator]
                vf_coef=self.vf_coef,
                ent_coef=self.ent_coef,
                kind_coef=self.ent_coef * kind_entropy,
                kind_floor=config.kind_floor,
            )

    def _refuse_the_step(self, batch: Minibatch, terms: Mapping[str, Tensor]) -> None:
        find_the_nan(batch, terms)
        for name, parameter in self.policy.named_parameters():
            check_finite(f"the gradient of {name}", parameter.grad)
        raise InvalidInput("the gradients are too large to measure")

    def _log(self, figures: Mapping[str, float]) -> None:
        decisions, remaining = self.lesson.decisions, self._current_progress_remaining
        explained = explained_variance(decisions["old_value"], decisions["returns"])
        self._figures = {
            **figures,
            "train/explained_variance": explained,
            "train/learning_rate": self.lr_schedule(remaining),
            "train/clip_range": self.clip_range(remaining),  # type: ignore[operator]
            "train/n_updates": self._n_updates,
        }
        for name, figure in self._figures.items():
            self.logger.record(name, figure)
        self.losses = {n[len("loss/") :]: f for n, f in figures.items() if n.startswith("loss/")}

    def checkpoint(self, more: Mapping[str, Array] = {}, **progress: Any) -> Checkpoint:
        """The weights, and what their values are measured against."""
        config, arrays = self._config, weights_of(self.policy.network)
        arrays |= self.tables.standings() | dict(more)
        setup, progress = config.judged_by(config.episode), {"steps": self.steps, **progress}
        return Checkpoint(
            setup,
            config.architecture,
            arrays,
            progress,
            tables=config.seatings,
            returns=dataclasses.replace(config.returns, gamma=self.gamma),
            met_in_training=self.met_in_training,
        )

    def save(self, path: Any, *_: Any, **__: Any) -> None:
        """For callbacks that save the model: a checkpoint, where they would get a zip."""
        checkpoint.save(Path(str(path).removesuffix(".zip")), self.checkpoint())


def _step_locals(decisions: Columns, new_obs: Any, rewards: Array) -> dict[str, Any]:
    """Under MaskablePPO's names. The step has been recorded already, so a change to its actions
    or rewards would have no effect, and they are read-only."""
    actions, rewards = decisions["action"].view(), rewards.view()
    actions.flags.writeable = rewards.flags.writeable = False
    seen = {n: torch.tensor(decisions[n]) for n in ("observation", "history") if n in decisions}
    return {
        "obs_tensor": seen if "history" in seen else seen["observation"],
        "action_masks": decisions["mask"],
        "actions": actions,
        "values": torch.tensor(decisions["old_value"])[:, None],
        "log_probs": torch.tensor(decisions["old_log_prob"]),
        "new_obs": copy.deepcopy(new_obs),
        "rewards": rewards,
    }


def _figures(batch: Minibatch, terms: Mapping[str, Tensor], loss: Tensor) -> dict[str, Tensor]:
    """The terms of the loss, and what MaskablePPO logs."""
    change, entropy = batch.log_prob.detach() - batch.old_log_prob, batch.entropy.detach()
    figures = {f"loss/{name}": term for name, term in terms.items()}
    if "policy" in terms:
        figures["train/policy_gradient_loss"] = terms["policy"]
    return figures | {
        "train/loss": loss,
        "train/value_loss": batch.mean((batch.value.detach() - batch.returns).square()),
        "train/entropy_loss": -batch.mean(entropy),
        "train/approx_kl": batch.mean(change.expm1() - change),
        "train/clip_fraction": batch.mean((change.expm1().abs() > batch.clip_range).float()),
    }


def compile_learner(setup: Setup) -> None:
    """By one tiny update."""
    tiny = {"n_envs": 2, "n_steps": setup.players + 1, "threads": 1, "device": "cpu"}
    config = Config.of({"game": setup.game} | tiny)
    learner = Learner(config, Parts(config), Logger(None, []), Crew())
    learner.update(0, learner.begin())
    learner.tables.other_hands()
