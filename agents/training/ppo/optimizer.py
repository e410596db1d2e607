"""SOAP (Vyas et al., 2024, arXiv 2409.11321) is Adam in the eigenbasis of each layer's gradients.

A card's features are strongly correlated, which slows Adam; rotating them apart undoes that. The
layers are so small that the rotations cost little.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from rummy_env import InvalidInput
from rummy_env.errors import real_number, shown, whole_number

_BETA1, _BETA2 = 0.9, 0.99
_EARLY_STEPS = 200
_EARLY_INTERVAL, _LATER_INTERVAL = 20, 50
"""The bases change after this many steps. That can be rarer once the covariances have settled."""
_LATER_SAMPLING = 3
"""After the early steps, the covariances take one gradient in this many."""
_PLAIN_ADAM: dict[str, Any] = {"eps": 1e-7, "amsgrad": False, "weight_decay": 0, "maximize": False}
_MAX_ROTATED = 512
"""The time to find a basis grows with the cube of its size."""

_State = dict[str, Tensor]


class Soap(torch.optim.Optimizer):
    """The default optimizer runs Adam in a basis that decorrelates each layer's gradients.

    A matrix and the bias that follows it are one layer. A side longer than 512 is not rotated, and
    neither is a lone vector: there it is plain Adam.

    Args:
        params: Give a network's `parameters()`, or groups of them, as for any torch optimiser.
        lr: This is the learning rate.
        stride: Each step counts as this many, which suits minibatches that many times larger.
            The betas are raised to this power, and `lr` is multiplied by its square root.
    """

    __module__ = "agents"  # A zip of stable-baselines3 may name the class.
    _holds_bases = False

    def __init__(self, params: Iterable[Any], lr: float = 3e-3, stride: int = 1) -> None:
        lr, stride = real_number("lr", lr, 0, 10**6), whole_number("stride", stride, 1, 10)
        try:
            super().__init__(params, {"lr": lr, "stride": stride})
        except (TypeError, ValueError, KeyError, OverflowError) as error:
            raise InvalidInput(f"cannot optimise {shown(params)}: {error}") from None

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the parameters. Return the result of `closure`, if one is given."""
        if closure is not None and not callable(closure):
            raise InvalidInput(f"closure must be a function, not {shown(closure)}")
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            layers = [
                layer
                for layer in _layers(group["params"])
                if any(part.grad is not None for part in layer)
            ]
            if layers:
                self._step_layers(layers, group["lr"], group["stride"])
        return loss

    def _step_layers(self, layers: list[list[Tensor]], lr: float | Tensor, stride: int) -> None:
        """The states' `mean` and `square` are Adam's moments, in the current bases."""
        states, gradients = [self.state[layer[0]] for layer in layers], list(map(_gradient, layers))
        for state, gradient in zip(states, gradients, strict=True):
            # Reading a count of steps that lies on a GPU would wait for it.
            counter = gradient.device if self._holds_bases else "cpu"
            if not state:
                state.update(_initial_state(gradient), step=torch.zeros((), device=counter))
            state["step"] = state["step"].to(counter)
            if self._holds_bases:
                _add_covariances(state, gradient, stride, 1)
            else:
                _follow_gradients(state, gradient, stride)
        changes = [torch.zeros_like(gradient) for gradient in gradients]
        adam(
            changes,
            list(map(_rotate, states, gradients)),
            exp_avgs=[state["mean"] for state in states],
            exp_avg_sqs=[state["square"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            **_PLAIN_ADAM,
            fused=self._holds_bases or all(each.is_cpu for each in changes),
            beta1=_BETA1**stride,
            beta2=_BETA2**stride,
            lr=lr * stride**0.5,
        )
        for layer, state, change in zip(layers, states, changes, strict=True):
            _add_to(layer, _rotate_back(state, change))


@contextlib.contextmanager
def without_waiting(optimizer: torch.optim.Optimizer, lr: Tensor) -> Iterator[None]:
    """Let a `Soap` make steps that are all alike and never wait for the GPU, on which `lr` lies.

    Finding a basis does wait, so any change of bases that falls due is made at the end. Any other
    optimizer is left as it is.
    """
    if type(optimizer) is not Soap or len(optimizer.param_groups) != 1:
        yield
        return
    (group,) = optimizer.param_groups
    own_lr, stride = group["lr"], group["stride"]
    first = max(_steps_made(optimizer.state.values()), default=0)
    group["lr"], optimizer._holds_bases = lr, True
    try:
        yield
    finally:
        optimizer.param_groups[0]["lr"], optimizer._holds_bases = own_lr, False
    last = max(_steps_made(optimizer.state.values()), default=0)
    if _changes_by(last, stride) > _changes_by(first, stride):
        states = list(filter(None, optimizer.state.values()))
        for state, steps in zip(states, _steps_made(states), strict=True):
            _change_bases(state, steps * stride)


def _steps_made(states: Iterable[_State]) -> list[int]:
    return [int(state["step"]) for state in states if state]


def _changes_by(step: int, stride: int) -> int:
    """Count the changes of bases up to a step."""
    early = min(step * stride, _EARLY_STEPS)
    return (step >= 2) + early // _EARLY_INTERVAL + (step * stride - early) // _LATER_INTERVAL


def _layers(parameters: list[Tensor]) -> Iterator[list[Tensor]]:
    remaining = parameters[::-1]
    while remaining:
        weight = remaining.pop()
        has_bias = weight.dim() > 1 and bool(remaining) and remaining[-1].shape == weight.shape[:1]
        yield [weight, remaining.pop()] if has_bias else [weight]


def _gradient(layer: list[Tensor]) -> Tensor:
    """Return the gradient with a row for each output, and the bias's in the last column."""
    gradients = [torch.zeros_like(part) if part.grad is None else part.grad for part in layer]
    return torch.cat(
        [each.reshape(each.shape[0] if each.dim() else 1, -1) for each in gradients], 1
    )


def _add_to(layer: list[Tensor], change: Tensor) -> None:
    weight, *biases = layer
    for bias in biases:
        bias.add_(change[:, -1])
        change = change[:, :-1]
    weight.add_(change if weight.dim() == 2 else change.reshape(weight.shape))


def _initial_state(gradient: Tensor) -> _State:
    state = {"mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    for side, size in zip(("output", "input"), gradient.shape, strict=True):
        if gradient.shape[1] > 1 and 1 < size <= _MAX_ROTATED:
            state[f"{side}_covariance"] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
    return state


def _basis(covariance: Tensor) -> Tensor:
    # On the CPU, since not every device has float64. The ridge keeps inputs that never vary from
    # upsetting the solver.
    scaled = covariance.cpu().double() / (covariance.trace().item() + 1e-30)
    scaled.diagonal().add_(torch.linspace(1e-9, 2e-9, len(scaled)))
    return torch.linalg.eigh(scaled).eigenvectors.contiguous().to(covariance)


def _rotate(state: _State, matrix: Tensor) -> Tensor:
    matrix = state["output_basis"].T @ matrix if "output_basis" in state else matrix
    return matrix @ state["input_basis"] if "input_basis" in state else matrix


def _rotate_back(state: _State, matrix: Tensor) -> Tensor:
    matrix = state["output_basis"] @ matrix if "output_basis" in state else matrix
    return matrix @ state["input_basis"].T if "input_basis" in state else matrix


def _add_covariances(state: _State, gradient: Tensor, stride: int, steps: int) -> None:
    """Let one gradient stand for those of this many steps."""
    columns, weights = gradient.T, {"beta": _BETA2 ** (stride * steps), "alpha": steps}
    if "output_covariance" in state:
        state["output_covariance"].addmm_(gradient, columns, **weights)
    if "input_covariance" in state:
        state["input_covariance"].addmm_(columns, gradient, **weights)


def _follow_gradients(state: _State, gradient: Tensor, stride: int) -> None:
    """Update the covariances and the bases, if that is due at the coming step."""
    step = int(state["step"]) + 1
    interval = 1 if step * stride <= _EARLY_STEPS else _LATER_SAMPLING
    if step % interval == 0:
        _add_covariances(state, gradient, stride, interval)
    if _changes_by(step, stride) > _changes_by(step - 1, stride):
        _change_bases(state, (step - 1) * stride)


def _change_bases(state: _State, steps_made: int) -> None:
    """Rotate the mean into the newest eigenbases. Each square stays with its eigenvalue's rank.

    A step is the mean over the root of the square, and the mean may now lie where the square is
    nearly zero. One step of hundreds of times the learning rate would then make the policy certain
    of some move, which it never unlearns. So the square is raised to that of the mean, as a true
    mean square would be.
    """
    unrotated = _rotate_back(state, state["mean"])
    for side in ("output", "input"):
        if f"{side}_basis" in state:
            state[f"{side}_basis"] = _basis(state[f"{side}_covariance"])
    mean = _rotate(state, unrotated)
    minimum = (mean / (1 - _BETA1**steps_made)).square() * (1 - _BETA2**steps_made)
    state.update(mean=mean, square=state["square"].maximum(minimum))
