"""This module limits what the callbacks of stable-baselines3 may read and set on the learner."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import FloatSchedule

from agents.training.envs.learner_env import LearnerVecEnv
from agents.training.ppo.policy import NetworkPolicy
from agents.training.process_group import ProcessGroup
from rummy_env import InvalidInput
from rummy_env.errors import real_number, whole_number

_RANGES = {
    "learning_rate": (0, 1),
    "lr_schedule": (0, 1),
    "clip_range": (0, 10**6),
    "ent_coef": (0, 10**6),
    "vf_coef": (0, 10**6),
    "max_grad_norm": (0, 10**300),
    "gamma": (0, 1),
    "gae_lambda": (0, 1),
    "target_kl": (0, 10**6),
    "n_epochs": (1, 10**4),
    "batch_size": (2, 10**9),
}
"""A callback may set these hyperparameters."""
_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range")
_LOGGING = ("verbose", "_logger", "_custom_logger", "ep_info_buffer", "ep_success_buffer")


class NoRolloutBuffer:
    """This stands in for MaskablePPO's buffer, which has room for only one seat of each game."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse(name)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        self._refuse(name)

    def _refuse(self, name: str) -> NoReturn:
        raise InvalidInput(
            f"a callback cannot use rollout_buffer.{name}, since this learner keeps decisions by "
            "seat; read the steps in `locals`, set gamma and gae_lambda on the model, or give a "
            "`loss`, which gets the advantages and returns"
        )


class GuardedPPO(MaskablePPO):
    """What a callback sets on it takes effect in every worker, or is refused."""

    policy: NetworkPolicy
    vec_env: LearnerVecEnv
    _group: ProcessGroup
    set_by_callbacks: Mapping[str, Any] = {}
    """The latest value of each such hyperparameter replaces the run's own schedule."""
    _guarded: frozenset[str] = frozenset()
    """While callbacks run, these attributes are checked when they are set."""
    _own_attributes: frozenset[str]

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._guarded:
            super().__setattr__(name, value)
        elif name in _RANGES:
            self.set_hyperparameters({name: value})
        elif value is not getattr(self, name):
            raise InvalidInput(
                f"a callback cannot set model.{name}; it can set {', '.join(_RANGES)}"
            )

    def set_hyperparameters(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            value = _checked_hyperparameter(name, value)
            key = "lr_schedule" if name == "learning_rate" else name  # That is what training reads.
            vars(self).update({name: value}, set_by_callbacks={**self.set_by_callbacks, key: value})
            if name in _SCHEDULES:
                vars(self)[key] = FloatSchedule(value)

    @contextlib.contextmanager
    def running_callbacks(self) -> Iterator[None]:
        modules, rates = list(self.policy.children()), self._learning_rates()
        optimizer = self.policy.optimizer
        vars(self)["_guarded"] = self._own_attributes.difference(_LOGGING)
        try:
            with self.vec_env.locked():
                yield
        finally:
            del vars(self)["_guarded"]
        if list(self.policy.children()) != modules or self.policy.optimizer is not optimizer:
            raise InvalidInput(
                "a callback cannot replace the network or the optimizer; give yours to train "
                "as `policy` or `optimizer`"
            )
        scheduled = self.lr_schedule(self._current_progress_remaining)
        if self._learning_rates() not in (rates, [scheduled] * len(rates)):
            raise InvalidInput(
                "a callback set the optimizer's learning rate, which the next update would "
                "overwrite; set model.learning_rate instead"
            )

    def _learning_rates(self) -> list[float]:
        return [group["lr"] for group in self.policy.optimizer.param_groups]

    def sync_workers(self) -> None:
        """Broadcast what callbacks have set, since they run only on rank 0. Send the weights too:
        a callback may have changed them, and different processors round differently."""
        if self._group.size == 1:
            return
        parameters, groups = list(self.policy.parameters()), self.policy.optimizer.param_groups
        remaining = self._current_progress_remaining
        values, trainable, group_settings = self._group.broadcast(
            (
                {n: v(remaining) if callable(v) else v for n, v in self.set_by_callbacks.items()},
                [parameter.requires_grad for parameter in parameters],
                [{key: group[key] for key in group.keys() - {"params"}} for group in groups],
            )
        )
        self._group.broadcast_parameters(parameters)
        if self._group.rank:
            self.set_hyperparameters(values)
            for parameter, is_trainable in zip(parameters, trainable, strict=True):
                parameter.requires_grad_(is_trainable)
            for group, settings in zip(groups, group_settings, strict=True):
                group.update(settings)


def _checked_hyperparameter(name: str, value: Any) -> Any:
    if (name in _SCHEDULES and callable(value)) or (name == "target_kl" and value is None):
        return value
    check = whole_number if name in ("n_epochs", "batch_size") else real_number
    return check(f"model.{name}", value, *_RANGES[name])
