"""What a loss is given, and PPO's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from agents.players.network.inputs import ActionMap
from agents.players.network.modules import check_finite
from agents.training.ppo.networks import legal_places, picked
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, shown

IMPOSSIBLE = -1e8
"""In place of the logarithm of 0, so that 0 times it is 0."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Minibatch:
    """n decisions to learn from, and what the network now makes of them.

    The decisions are a weighted sample of a rollout, so average over them with `mean`.
    """

    observation: Tensor
    """[n, numbers]: what the network is given, with any features of its own at the end."""
    mask: Tensor
    """bool [n, actions]: the legal actions."""
    history: Tensor | None = None
    """int64 [n, events, fields], if the network asks for it."""
    hidden: Tensor | None = None
    """[n, players - 1, 53]: how many of each card the other seats hold, from the mover's left,
    in the order of `Event.CARDS`. It is there for every loss of your own."""
    action: Tensor
    """int64 [n]: the action that was taken."""
    old_log_prob: Tensor
    """[n]: the logarithm of its chance, when it was taken."""
    old_log_policy: Tensor | None = None
    """[n, actions]: `log_policy` as it was then. It is there for every loss of your own."""
    old_value: Tensor
    """[n]: the value then; the critic's, if there is one."""
    advantage: Tensor
    """[n]: by generalised advantage estimation, and standardised over the rollout."""
    returns: Tensor
    """[n]: the target for the value."""
    weight: Tensor
    """[n]: how much of the rollout each decision stands for."""
    logits: Tensor
    """[n, actions]: as the network gave them, not masked."""
    value: Tensor
    """[n]: the network's."""
    extras: Mapping[str, Any]
    """The network's third output, if it has one."""
    critic_value: Tensor | None = None
    """[n]: that of the separate critic, if there is one."""
    network: nn.Module
    """The network that is being trained."""
    setup: Setup
    """The game, as the network was given it."""
    progress: float
    """How much of the run's budget is spent, from 0 to 1."""
    clip_range: float
    """The setting of that name."""
    vf_coef: float
    """The setting of that name."""
    ent_coef: float
    """The present weight of the entropy over actions."""
    kind_coef: float
    """The present weight of the entropy over kinds of move."""
    kind_floor: float = 0.0
    """The setting of that name."""

    def mean(self, values: Tensor) -> Tensor:
        """The rollout's average of a number for each decision, [n], estimated from this sample."""
        if not isinstance(values, Tensor) or values.shape != self.weight.shape:
            found = list(values.shape) if isinstance(values, Tensor) else shown(values)
            raise InvalidInput(f"mean takes a tensor of shape [{len(self.weight)}], not {found}")
        return (self.weight * values).mean()

    @cached_property
    def _legal(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each legal action's row, number and log probability. They are few among all actions."""
        places, (count, actions) = legal_places(self.mask), self.mask.shape
        row, logits = places // actions, picked(self.logits, places)
        top = logits.new_zeros(count).scatter_reduce_(
            0, row, logits.detach(), "amax", include_self=False
        )
        logits = logits - top[row]
        totals = logits.new_zeros(count).index_add(0, row, logits.exp())
        return row, places % actions, logits - totals.log().index_select(0, row)

    @cached_property
    def log_policy(self) -> Tensor:
        """[n, actions]: the logarithm of each action's chance; -1e8 for an illegal one."""
        row, action, log_policy = self._legal
        return log_policy.new_full(self.mask.shape, IMPOSSIBLE).index_put((row, action), log_policy)

    @cached_property
    def log_prob(self) -> Tensor:
        """[n]: that of the action taken."""
        row, action, log_policy = self._legal
        taken = log_policy * (action == self.action[row])
        return taken.new_zeros(len(self.mask)).index_add(0, row, taken)

    @cached_property
    def entropy(self) -> Tensor:
        """[n]: of the policy, in nats."""
        row, _, log_policy = self._legal
        terms = log_policy.exp() * log_policy
        return -terms.new_zeros(len(self.mask)).index_add(0, row, terms)

    @cached_property
    def kind_entropy(self) -> Tensor:
        """[n]: of the choice among kinds of move, such as to discard or to knock."""
        row, action, log_policy = self._legal
        kind_of, kinds = _kinds(self.setup, row.device)
        chances = log_policy.new_zeros(len(self.mask) * kinds)
        chances = chances.index_add(0, row * kinds + kind_of[action], log_policy.exp())
        return -(chances * (chances + 1e-12).log()).view(-1, kinds).sum(1)

    @cached_property
    def _kind_surprise(self) -> Tensor:
        """[n]: minus the logarithm of the chance of each kind on offer, summed."""
        row, action, log_policy = self._legal
        kind_of, kinds = _kinds(self.setup, row.device)
        places, zeros = row * kinds + kind_of[action], log_policy.new_zeros(len(self.mask) * kinds)
        top = zeros.scatter_reduce(0, places, log_policy.detach(), "amax", include_self=False)
        odds = zeros.index_add(0, places, (log_policy - top[places]).exp())
        return -(top + (odds + (odds == 0)).log()).view(-1, kinds).sum(1)


@lru_cache(maxsize=16)
def _kinds(setup: Setup, device: torch.device) -> tuple[Tensor, int]:
    actions = ActionMap(setup)
    return torch.tensor(actions.kind_of, device=device), actions.kinds


Loss = Callable[[Minibatch], Mapping[str, Tensor]]


def ppo_loss(batch: Minibatch) -> dict[str, Tensor]:
    """The terms that `agents.train` minimises unless it is given a `loss`: "policy", "value",
    "entropy" and "kind_entropy"; "kind_floor" if that is set, and "critic" if there is a separate
    one."""
    of_kind("batch", batch, Minibatch, "the Minibatch that a loss is given")
    ratio = (batch.log_prob - batch.old_log_prob).exp()
    clipped = ratio.clamp(1 - batch.clip_range, 1 + batch.clip_range)
    terms = {
        "policy": -batch.mean(torch.min(ratio * batch.advantage, clipped * batch.advantage)),
        "value": batch.vf_coef * batch.mean((batch.value - batch.returns).square()),
        "entropy": -batch.ent_coef * batch.mean(batch.entropy),
        # Left alone, a policy soon stops trying to wait where it could knock, or to call.
        "kind_entropy": -batch.kind_coef * batch.mean(batch.kind_entropy),
    }
    if batch.kind_floor:  # Entropy's gradient vanishes with a move's chance, and this does not.
        terms["kind_floor"] = batch.kind_floor * batch.mean(batch._kind_surprise)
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


def find_the_nan(batch: Minibatch, terms: Mapping[str, Tensor]) -> None:
    """Raises for the first thing that is not finite, on the way from the network to the loss."""
    name = type(batch.network).__name__
    check_finite(f"{name}'s logits", batch.logits[batch.mask])
    check_finite(f"{name}'s value", batch.value)
    check_finite("the critic's value", batch.critic_value)
    for key, extra in batch.extras.items():
        check_finite(f"{name}'s extra {key!r}", extra)
    for key, term in terms.items():
        check_finite(f"the loss term {key!r}", term)
