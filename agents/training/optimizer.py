"""SOAP (Vyas et al., 2024, arXiv 2409.11321): Adam, in the eigenbasis of each layer's gradients.

A card's features are strongly correlated, which slows Adam; rotating them apart undoes that. The
layers are so small that the rotations cost little.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99
_STEPS_A_BASIS = 20
_EPSILON = 1e-7


def _basis(covariance: Tensor) -> Tensor:
    # On the CPU, since not every device has float64. The ridge keeps inputs that never vary from
    # upsetting the solver.
    scaled = covariance.cpu().double() / (covariance.trace().item() + 1e-30)
    scaled.diagonal().add_(torch.linspace(1e-9, 2e-9, len(scaled)))
    return torch.linalg.eigh(scaled).eigenvectors.float().contiguous().to(covariance.device)


class Soap(torch.optim.Optimizer):
    """Treats a layer's bias as the weight of one more input."""

    def __init__(self, layers: Iterable[Any], lr: float) -> None:
        super().__init__([{"params": [layer.weight, layer.bias]} for layer in layers], {"lr": lr})
        for weight, _ in (group["params"] for group in self.param_groups):
            outputs, inputs = weight.shape[0], weight.shape[1] + 1
            self.state[weight] = {
                "step": torch.zeros(()),
                "mean": torch.zeros(outputs, inputs),
                "square": torch.zeros(outputs, inputs),
                "output_covariance": torch.zeros(outputs, outputs),
                "input_covariance": torch.zeros(inputs, inputs),
                "output_basis": torch.eye(outputs),
                "input_basis": torch.eye(inputs),
            }

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weight, bias = group["params"]
            if weight.grad is not None:
                gradient = torch.cat([weight.grad, bias.grad[:, None]], 1)
                change = _direction(self.state[weight], gradient)
                weight.sub_(change[:, :-1], alpha=group["lr"])
                bias.sub_(change[:, -1], alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    """`mean` and `square` are Adam's moments, kept in the present bases."""
    step = int(state["step"].add_(1))
    if state["mean"].device != gradient.device:  # A policy moves after its optimiser is made.
        state.update({name: value.to(gradient.device) for name, value in state.items()})
    state["output_covariance"].addmm_(gradient, gradient.T, beta=_MEMORY)
    state["input_covariance"].addmm_(gradient.T, gradient, beta=_MEMORY)
    if step % _STEPS_A_BASIS == 0 or step == 2:
        _change_bases(state, steps_made=step - 1)
    rotated = state["output_basis"].T @ gradient @ state["input_basis"]
    state["mean"].lerp_(rotated, 1 - _MOMENTUM)
    state["square"].lerp_(rotated.square_(), 1 - _MEMORY)
    spread = (state["square"] / (1 - _MEMORY**step)).sqrt_().add_(_EPSILON)
    direction = state["mean"] / spread.mul_(1 - _MOMENTUM**step)
    return state["output_basis"] @ direction @ state["input_basis"].T


def _change_bases(state: dict[str, Tensor], steps_made: int) -> None:
    """The mean is turned into the newest eigenbases. Each square stays with its eigenvalue's rank.

    A step is the mean over the root of the square, and the mean may now lie where the square is
    nearly zero. One step of hundreds of times the learning rate would then make the policy certain
    of some move, which it never unlearns. So the square is raised to that of the mean, as a true
    mean square would be.
    """
    outputs, inputs = _basis(state["output_covariance"]), _basis(state["input_covariance"])
    mean = outputs.T @ (state["output_basis"] @ state["mean"] @ state["input_basis"].T) @ inputs
    least = (mean / (1 - _MOMENTUM**steps_made)).square() * (1 - _MEMORY**steps_made)
    square = state["square"].maximum(least)
    state.update(mean=mean, square=square, output_basis=outputs, input_basis=inputs)
