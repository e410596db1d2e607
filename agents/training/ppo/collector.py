"""The rollout collector plays the learner's games with a frozen copy of its network."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
import torch

from agents.players.names import short_label
from agents.players.network.architecture import ActionMap
from agents.players.network.preprocessing import Columns, finite_numbers
from agents.training.config.settings import Config
from agents.training.envs.learner_env import LearnerVecEnv
from agents.training.envs.opponent_pool import Actor
from agents.training.ppo.buffer import RolloutBatch, RolloutBuffer
from agents.training.ppo.components import Critic
from agents.training.ppo.distribution import IMPOSSIBLE
from rummy_env import Setup
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import count_bits, each_bit
from rummy_env.lowlevel import history_requested, with_history


class RolloutResult(NamedTuple):
    batch: RolloutBatch
    steps: list[dict[str, Any]]
    """A callback gets these `locals` for each step."""
    moves: dict[str, float]


class RolloutCollector:
    def __init__(
        self,
        config: Config,
        env: LearnerVecEnv,
        actor: Actor,
        critic: Critic | None,
        shaping: Any,
        rng: np.random.Generator,
    ) -> None:
        self._config, self._env, self.actor = config, env, actor
        self._critic, self._shaping, self._rng = critic, shaping, rng
        self._buffer = RolloutBuffer(env.num_envs, env.max_players, config.n_steps)
        self._counts = MoveCounts(env.setup)
        self._steps: list[dict[str, Any]] = []
        self.banned_actions: list[int] = []
        """None of these may ever be the only legal action."""
        self.has_callbacks = False
        sample_actions(np.empty((0, 0), np.float32), rng)  # Compile before the clock runs.

    def finish(self, gamma: float, gae_lambda: float) -> RolloutResult:
        """Play the rest of the current rollout, and return it."""
        self.play(self._config.n_steps)
        steps, self._steps = self._steps, []
        (rng,) = self._rng.spawn(1)
        batch = self._buffer.compute_advantages(gamma, gae_lambda, self._config.train_share, rng)
        return RolloutResult(batch, steps, self._counts.pop_shares())

    def play(self, max_steps: int) -> None:
        env = self._env
        for _ in range(min(max_steps, self._config.n_steps - len(self._steps))):
            inputs = env.inputs
            if self.banned_actions:
                inputs = inputs | {"mask": inputs["mask"].copy()}
                inputs["mask"][:, self.banned_actions] = False
            logits, values = self.actor(inputs)
            actions, log_probs = sample_actions(logits, self._rng)
            decisions = inputs | {"action": actions, "old_log_prob": log_probs, "old_value": values}
            self._add_optional_columns(decisions, logits)
            self._buffer.add(env.seats, decisions)
            self._counts.add(inputs["mask"], actions)
            new_obs, rewards, dones, infos = env.step(actions)
            for hand_ends in env.hand_ends:
                self._buffer.end_hands(*hand_ends)
            step = _callback_locals(decisions, new_obs, rewards) if self.has_callbacks else {}
            self._steps.append(step | {"dones": dones, "infos": infos})

    def _add_optional_columns(self, decisions: Columns, logits: Array) -> None:
        """Add what a user's loss, critic or shaping needs."""
        config, env = self._config, self._env
        if config.loss is not None or self._critic is not None:
            decisions["hidden"] = env.other_hands()
        if config.loss is not None:
            log_policy = torch.from_numpy(logits).log_softmax(1).clamp_(min=IMPOSSIBLE)
            decisions["old_log_policy"] = log_policy.numpy()
        if self._critic is not None:
            decisions["old_value"] = self._critic.frozen_values(decisions)
        if self._shaping is not None:
            name, potentials = f"the shaping {short_label(str(config.shaping))}", []
            for games, scale in zip(env.tables, env.reward_scales, strict=True):
                views = with_history(games.views, history_requested(self._shaping))
                potential = finite_numbers(name, self._shaping(views), len(views))
                potentials.append(np.float32(scale) * potential)
            decisions["potential"] = np.concatenate(potentials)


def _callback_locals(decisions: Columns, new_obs: Any, rewards: Array) -> dict[str, Any]:
    """Use MaskablePPO's names. Actions and rewards are read-only: the buffer already has them."""
    actions, rewards = decisions["action"].view(), rewards.view()
    actions.flags.writeable = rewards.flags.writeable = False
    obs = {n: torch.tensor(decisions[n]) for n in ("observation", "history") if n in decisions}
    return {
        "obs_tensor": obs if "history" in obs else obs["observation"],
        "action_masks": decisions["mask"],
        "actions": actions,
        "values": torch.tensor(decisions["old_value"])[:, None],
        "log_probs": torch.tensor(decisions["old_log_prob"]),
        "new_obs": copy.deepcopy(new_obs),
        "rewards": rewards,
    }


def sample_actions(logits: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return an action for each row, and its log probability."""
    actions, log_probs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    scratch = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1], np.float32)
    _sample(logits, rng.random(len(logits)), *scratch, actions, log_probs)
    return actions, log_probs


@entry_point("learner")
def _sample(
    all_logits: Array, uniforms: Array, legal: Array, odds: Array, actions: Array, log_probs: Array
) -> None:
    for row in range(len(all_logits)):
        logits, count = all_logits[row], np.uint64(0)
        for action in range(len(logits)):
            legal[count] = action
            count += np.uint64(logits[action] > -math.inf)
        maximum, total = logits[legal[0]], 0.0
        for index in range(count):
            maximum = max(maximum, logits[legal[index]])
        for index in range(count):
            odds[index] = math.exp(logits[legal[index]] - maximum)
            total += odds[index]
        remaining = uniforms[row] * total
        for index in range(count):
            if remaining >= 0:
                remaining -= odds[index]
                actions[row] = legal[index]
        log_probs[row] = logits[actions[row]] - maximum - math.log(total)


class MoveCounts:
    """This counts the kinds of move where there is a choice, to show a policy that collapses."""

    def __init__(self, setup: Setup) -> None:
        self._actions = ActionMap(setup)
        self._chosen, self._legal = np.zeros((2, self._actions.kinds), np.int64)
        self.add(np.empty((0, 0), bool), np.empty(0, np.int64))  # Compile before the clock runs.

    def add(self, masks: Array, actions: Array) -> None:
        _count(masks.view(np.int8), actions, self._actions.kind_of, self._chosen, self._legal)

    def pop_shares(self) -> dict[str, float]:
        """Return how often each kind was chosen when it was legal, and reset the counts."""
        kinds = self._actions.kind_names
        counts = zip(kinds, self._chosen.tolist(), self._legal.tolist(), strict=True)
        self._chosen[:] = self._legal[:] = 0
        return {kind: chosen / legal for kind, chosen, legal in counts if legal}


@entry_point("learner")
def _count(masks: Array, actions: Array, kind_of: Array, chosen: Array, legal: Array) -> None:
    for row in range(len(masks)):
        mask, kinds = masks[row], 0
        for action in range(len(mask)):
            kinds |= mask[action] << kind_of[action]
        if count_bits(kinds) > 1:
            chosen[kind_of[actions[row]]] += 1
            for kind in each_bit(kinds):
                legal[kind] += 1
