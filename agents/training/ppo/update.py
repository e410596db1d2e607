"""An update makes an optimizer step for each minibatch of a rollout."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from agents.players.network.modules import call_network, check_finite, to_tensors
from agents.training.ppo.buffer import RolloutBatch
from agents.training.ppo.components import call_critic
from agents.training.ppo.distribution import compile_policy_terms
from agents.training.ppo.loss import Loss, Minibatch, check_loss_is_finite, checked_terms, ppo_loss
from agents.training.ppo.networks import CardNetwork, compile_card_network
from agents.training.ppo.optimizer import without_waiting
from agents.training.ppo.policy import NetworkPolicy
from agents.training.ppo.upload import DeviceRollout
from agents.training.process_group import ProcessGroup
from rummy_env import InvalidInput, Setup

_MINIBATCH_DTYPES = {"hidden": torch.float32, "history": torch.int64}
"""The rollout buffer stores these columns in fewer bytes."""
_SCHEDULED = ("progress", "clip_range", "ent_coef", "kind_coef")
_CHECK = "loss and gradient norm"


class Hyperparameters(NamedTuple):
    """These hold for one update."""

    loss: Loss
    minibatches: int
    epochs: int
    max_grad_norm: float
    target_kl: float | None
    coefficients: Mapping[str, Any]
    """These are fields of each `Minibatch`."""


class Updater:
    """On a GPU, every update runs the same operations on the same shapes, and waits only at its
    end, so it could be captured as a CUDA graph. Several workers, or a `target_kl`, must wait."""

    def __init__(
        self,
        policy: NetworkPolicy,
        setup: Setup,
        group: ProcessGroup,
        while_waiting: Callable[[], None],
    ) -> None:
        self._policy, self._setup = policy, setup
        self._group, self._while_waiting = group, while_waiting
        self._uploaded = DeviceRollout(policy.device)
        if policy.device.type == "cpu":  # Compile before the clock runs.
            compile_policy_terms()
            if any(isinstance(module, CardNetwork) for module in policy.network.modules()):
                compile_card_network(setup)

    def run(self, rollout: RolloutBatch, given: Hyperparameters) -> dict[str, float]:
        """Learn from a rollout, and return the mean of each metric."""
        parts = rollout.minibatches(given.minibatches, given.epochs)
        if self._policy.device.type == "cpu":
            columns = (rollout.take(rows) | {"weight": weights} for rows, weights in parts)
            minibatches = (to_tensors(each, "cpu") for each in columns)
            return self._steps(minibatches, given, may_wait=True)
        optimizer, uploaded = self._policy.optimizer, self._uploaded
        numbers = {name: given.coefficients[name] for name in _SCHEDULED}
        numbers["lr"] = optimizer.param_groups[0]["lr"]
        size = math.ceil(rollout.capacity / given.minibatches)
        scheduled = uploaded.upload(rollout, parts, size, numbers)
        lr = scheduled.pop("lr")
        if given.loss is ppo_loss:  # A user's loss is promised floats.
            given = given._replace(coefficients={**given.coefficients, **scheduled})
        if self._group.size == 1 and given.target_kl is None:
            weights, state = copy.deepcopy((self._policy.state_dict(), optimizer.state_dict()))
            with without_waiting(optimizer, lr):
                means = self._steps(uploaded.minibatches(), given, may_wait=False)
                if math.isfinite(means.pop(_CHECK)):
                    return means
                # Go back and check each step, to name the fault before it reaches the weights.
                self._policy.load_state_dict(weights)
                optimizer.load_state_dict(state)
        return self._steps(uploaded.minibatches(), given, may_wait=True)

    def _steps(
        self, minibatches: Iterable[dict[str, Tensor]], given: Hyperparameters, may_wait: bool
    ) -> dict[str, float]:
        parameters = [each for each in self._policy.parameters() if each.requires_grad]
        series: dict[str, list[Tensor]] = defaultdict(list)
        for decisions in minibatches:
            metrics, has_stepped = self._step(decisions, parameters, given, may_wait)
            for name, metric in metrics.items():
                series[name].append(metric)
            if not has_stepped:
                break
        means = torch.stack([torch.stack(each).float().mean() for each in series.values()])
        return dict(zip(series, means.cpu().tolist(), strict=True))

    def _step(
        self,
        decisions: dict[str, Tensor],
        parameters: list[Any],
        given: Hyperparameters,
        may_wait: bool,
    ) -> tuple[dict[str, Tensor], bool]:
        batch = self._minibatch(decisions, given.coefficients)
        terms = checked_terms(given.loss(batch))
        loss = torch.stack(list(terms.values())).sum()
        metrics = _metrics_of(batch, terms, loss)
        if self._exceeds(given.target_kl, metrics["train/approx_kl"]):
            return metrics, False
        self._policy.optimizer.zero_grad()
        loss.backward()
        self._group.average_gradients(parameters, self._while_waiting)
        norm = get_total_norm([each.grad for each in parameters if each.grad is not None])
        if not may_wait:
            metrics[_CHECK] = loss.detach() + norm
        elif not math.isfinite(loss.item() + norm.item()):
            self._name_fault(batch, terms)
        clip_grads_with_norm_(parameters, given.max_grad_norm, norm)
        self._policy.optimizer.step()
        return metrics, True

    def _minibatch(self, decisions: dict[str, Any], coefficients: Mapping[str, Any]) -> Minibatch:
        network, critic = self._policy.network, self._policy.critic
        for name in decisions.keys() & _MINIBATCH_DTYPES:
            decisions[name] = decisions[name].to(_MINIBATCH_DTYPES[name])
        return Minibatch(
            **decisions,
            **call_network(network, decisions)._asdict(),
            critic_value=None if critic is None else call_critic(critic, decisions),
            network=network,
            setup=self._setup,
            **coefficients,
        )

    def _exceeds(self, target_kl: float | None, approx_kl: Tensor) -> bool:
        """Apply MaskablePPO's rule, so that all workers stop together."""
        if target_kl is None:
            return False
        return self._group.all_reduce_max(approx_kl.item()) > 1.5 * target_kl

    def _name_fault(self, batch: Minibatch, terms: Mapping[str, Tensor]) -> None:
        check_loss_is_finite(batch, terms)
        for name, parameter in self._policy.named_parameters():
            check_finite(f"the gradient of {name}", parameter.grad)
        raise InvalidInput("the gradients are too large to measure")


@torch.no_grad()
def _metrics_of(batch: Minibatch, terms: Mapping[str, Tensor], loss: Tensor) -> dict[str, Tensor]:
    """Return the terms of the loss, and what MaskablePPO logs."""
    log_ratio = batch.log_prob - batch.old_log_prob
    change = log_ratio.expm1()
    metrics = {f"loss/{name}": term.detach() for name, term in terms.items()}
    if "policy" in terms:
        metrics["train/policy_gradient_loss"] = metrics["loss/policy"]
    return metrics | {
        "train/loss": loss.detach(),
        "train/value_loss": batch.mean((batch.value - batch.returns).square()),
        "train/entropy_loss": -batch.mean(batch.entropy),
        "train/approx_kl": batch.mean(change - log_ratio),
        "train/clip_fraction": batch.mean((change.abs() > batch.clip_range).float()),
    }
