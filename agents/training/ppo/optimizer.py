"""SOAP (Vyas et al., 2024, arXiv 2409.11321) is Adam in the eigenbasis of each layer's gradients.

A card's features are strongly correlated, which slows Adam; rotating them apart undoes that. The
layers are so small that the rotations cost little.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from rummy_env import InvalidInput
from rummy_env.errors import real_number, shown, whole_number

_BETA1, _BETA2 = 0.9, 0.99
_BASIS_INTERVAL = 20
_EPSILON = 1e-7
_MAX_ROTATED = 512
"""The time to find a basis grows with the cube of its size."""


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
            step_size = group["lr"] * group["stride"] ** 0.5
            for layer in _layers(group["params"]):
                if all(part.grad is None for part in layer):
                    continue
                blocks = [_gradient_block(part) for part in layer]
                gradient, state = torch.cat(blocks, 1), self.state[layer[0]]
                if not state:
                    state.update(_initial_state(gradient))
                direction = _direction(state, gradient, group["stride"])
                changes = direction.split([b.shape[1] for b in blocks], 1)
                for part, change in zip(layer, changes, strict=True):
                    part.sub_(change.reshape(part.shape), alpha=step_size)
        return loss


def _layers(parameters: list[Tensor]) -> Iterator[list[Tensor]]:
    remaining = parameters[::-1]
    while remaining:
        weight = remaining.pop()
        has_bias = weight.dim() > 1 and bool(remaining) and remaining[-1].shape == weight.shape[:1]
        yield [weight, remaining.pop()] if has_bias else [weight]


def _gradient_block(parameter: Tensor) -> Tensor:
    """Return the gradient with a row for each output."""
    gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
    return gradient.reshape(len(gradient) if gradient.dim() else 1, -1)


def _initial_state(gradient: Tensor) -> dict[str, Tensor]:
    state = {"mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    for side, size in zip(("output", "input"), gradient.shape, strict=True):
        if gradient.shape[1] > 1 and size <= _MAX_ROTATED:
            state[f"{side}_covariance"] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size).to(gradient)
    return state | {"step": torch.zeros(())}


def _basis(covariance: Tensor) -> Tensor:
    # On the CPU, since not every device has float64. The ridge keeps inputs that never vary from
    # upsetting the solver.
    scaled = covariance.cpu().double() / (covariance.trace().item() + 1e-30)
    scaled.diagonal().add_(torch.linspace(1e-9, 2e-9, len(scaled)))
    return torch.linalg.eigh(scaled).eigenvectors.contiguous().to(covariance)


def _rotate(state: dict[str, Tensor], matrix: Tensor) -> Tensor:
    matrix = state["output_basis"].T @ matrix if "output_basis" in state else matrix
    return matrix @ state["input_basis"] if "input_basis" in state else matrix


def _rotate_back(state: dict[str, Tensor], matrix: Tensor) -> Tensor:
    matrix = state["output_basis"] @ matrix if "output_basis" in state else matrix
    return matrix @ state["input_basis"].T if "input_basis" in state else matrix


def _direction(state: dict[str, Tensor], gradient: Tensor, stride: int) -> Tensor:
    """Return the update. `mean` and `square` are Adam's moments, in the current bases."""
    step, beta1, beta2 = int(state["step"].add_(1)), _BETA1**stride, _BETA2**stride
    for name, rows in [("output_covariance", gradient), ("input_covariance", gradient.T)]:
        if name in state:
            state[name].addmm_(rows, rows.T, beta=beta2)
    if step % (_BASIS_INTERVAL // stride) == 0 or step == 2:
        _change_bases(state, steps_made=(step - 1) * stride)
    rotated = _rotate(state, gradient)
    state["mean"].lerp_(rotated, 1 - beta1)
    state["square"].lerp_(rotated.square_(), 1 - beta2)
    denominator = (state["square"] / (1 - beta2**step)).sqrt_().add_(_EPSILON)
    return _rotate_back(state, state["mean"] / denominator.mul_(1 - beta1**step))


def _change_bases(state: dict[str, Tensor], steps_made: int) -> None:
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
