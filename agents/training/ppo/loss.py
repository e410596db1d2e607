"""A loss maps a minibatch to named terms. This module has the minibatch and PPO's loss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from agents.players.network.architecture import ActionMap
from agents.players.network.modules import check_finite
from agents.training.ppo.distribution import IMPOSSIBLE, PolicyTerms, policy_terms
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, shown


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Minibatch:
    """A minibatch holds n decisions to learn from, and the network's current outputs for them.

    The decisions are a weighted sample of a rollout, so average over them with `mean`.
    """

    observation: Tensor
    """The network's input is [n, numbers], with any features of its own at the end."""
    mask: Tensor
    """The legal actions are true in this bool [n, actions]."""
    history: Tensor | None = None
    """The events are int64 [n, events, fields], if the network asks for them."""
    hidden: Tensor | None = None
    """The other seats hold these counts of each card, [n, players - 1, 53]. Seats start at the
    mover's left, and cards are in the order of `Event.CARDS`. Every loss of your own gets it."""
    action: Tensor
    """These actions were taken, as int64 [n]."""
    old_log_prob: Tensor
    """The action had this log probability when it was taken, [n]."""
    old_log_policy: Tensor | None = None
    """This was `log_policy` during the rollout, [n, actions]. Every loss of your own gets it."""
    old_value: Tensor
    """This was the value during the rollout, [n]. It is the separate critic's, if there is one."""
    advantage: Tensor
    """The generalised advantage estimates are normalised over the rollout, [n]."""
    returns: Tensor
    """The returns are the targets for the value, [n]."""
    weight: Tensor
    """The importance weights correct for the sampling from the rollout, [n]."""
    logits: Tensor
    """The network's logits are not masked, [n, actions]."""
    value: Tensor
    """The network predicts this value, [n]."""
    extras: Mapping[str, Any]
    """This is the network's third output, if it has one."""
    critic_value: Tensor | None = None
    """The separate critic predicts this value, [n], if there is such a critic."""
    network: nn.Module
    """This network is being trained."""
    setup: Setup
    """The network was built for this setup."""
    progress: float
    """This fraction of the run's budget is spent."""
    clip_range: float
    """PPO lets a probability ratio move this far from 1."""
    vf_coef: float
    """The value loss has this weight."""
    ent_coef: float
    """The entropy over actions currently has this weight."""
    kind_coef: float
    """The entropy over kinds of move currently has this weight."""
    kind_floor: float = 0.0
    """The term that keeps every kind of move in use has this weight."""

    def mean(self, values: Tensor) -> Tensor:
        """Estimate the rollout's mean of a number that is given for each decision, as [n]."""
        if not isinstance(values, Tensor) or values.shape != self.weight.shape:
            found = list(values.shape) if isinstance(values, Tensor) else shown(values)
            raise InvalidInput(f"mean takes a tensor of shape [{len(self.weight)}], not {found}")
        return (self.weight * values).mean()

    @cached_property
    @torch.enable_grad()  # A loss may read one term without a gradient, and then another with it.
    def _terms(self) -> PolicyTerms:
        kinds = _kinds(self.setup, self.mask.device)
        return policy_terms(self.logits, self.mask, self.action, *kinds)

    @cached_property
    @torch.enable_grad()
    def log_policy(self) -> Tensor:
        """Return each action's log probability, [n, actions]. An illegal action has -1e8."""
        log_total = self.logits.gather(1, self.action[:, None]) - self.log_prob[:, None]
        return (self.logits - log_total).where(self.mask, IMPOSSIBLE)

    @property
    def log_prob(self) -> Tensor:
        """Return the log probability of the action that was taken, [n]."""
        return self._terms.log_prob

    @property
    def entropy(self) -> Tensor:
        """Return the policy's entropy in nats, [n]."""
        return self._terms.entropy

    @property
    def kind_entropy(self) -> Tensor:
        """Return the entropy over kinds of move, such as discarding or knocking, [n]."""
        return self._terms.kind_entropy


@lru_cache(maxsize=16)
def _kinds(setup: Setup, device: torch.device) -> tuple[Tensor, int]:
    actions = ActionMap(setup)
    return torch.tensor(actions.kind_of, device=device), actions.kinds


Loss = Callable[[Minibatch], Mapping[str, Tensor]]


def ppo_loss(batch: Minibatch) -> dict[str, Tensor]:
    """Return the terms that `agents.train` minimises by default.

    They are "policy", "value", "entropy" and "kind_entropy". The terms "kind_floor" and "critic"
    are added if the run has those settings.
    """
    of_kind("batch", batch, Minibatch, "the Minibatch that a loss is given")
    ratio = (batch.log_prob - batch.old_log_prob).exp()
    clipped = ratio.clamp(1 - batch.clip_range, 1 + batch.clip_range)
    terms = {
        "policy": -batch.mean(torch.min(ratio * batch.advantage, clipped * batch.advantage)),
        "value": batch.vf_coef * batch.mean((batch.value - batch.returns).square()),
        "entropy": -batch.ent_coef * batch.mean(batch.entropy),
        # Without it, a policy soon stops exploring moves such as delaying a knock, or calling.
        "kind_entropy": -batch.kind_coef * batch.mean(batch.kind_entropy),
    }
    if batch.kind_floor:  # Unlike entropy, it still has a gradient as a probability nears 0.
        terms["kind_floor"] = batch.kind_floor * batch.mean(batch._terms.kind_surprisal)
    if batch.critic_value is not None:
        terms["critic"] = batch.vf_coef * batch.mean((batch.critic_value - batch.returns).square())
    return terms


def checked_terms(terms: Any) -> Mapping[str, Tensor]:
    if not isinstance(terms, Mapping) or not all(isinstance(name, str) for name in terms):
        raise InvalidInput(f"the loss must return a dict of named terms, not {shown(terms)}")
    for name, term in terms.items():
        if not isinstance(term, Tensor) or term.dim():
            found = f"of shape {list(term.shape)}" if isinstance(term, Tensor) else shown(term)
            raise InvalidInput(
                f"the loss term {name!r} must be a tensor of one number, such as batch.mean "
                f"gives, not {found}"
            )
    if not any(term.requires_grad for term in terms.values()):
        raise InvalidInput("no term of the loss depends on the network's weights")
    return terms


def check_loss_is_finite(batch: Minibatch, terms: Mapping[str, Tensor]) -> None:
    """Raise for the first number that is not finite, on the way from the network to the loss."""
    name = type(batch.network).__name__
    check_finite(f"{name}'s logits", batch.logits[batch.mask])
    check_finite(f"{name}'s value", batch.value)
    check_finite("the critic's value", batch.critic_value)
    for key, extra in batch.extras.items():
        check_finite(f"{name}'s extra {key!r}", extra)
    for key, term in terms.items():
        check_finite(f"the loss term {key!r}", term)
