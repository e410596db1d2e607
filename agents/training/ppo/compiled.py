"""This runs a `CardNetwork` in compiled code, as one operation of torch's autograd.

The forward pass is the one that plays, and `backward.py` differentiates it. Against torch's own
operations, in `CardNetwork._plain`, that makes self-play at gin 28% faster.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.forward import HEADS, Layers, Shape, joined_heads, layers_of
from agents.training.ppo.backward import ForwardPass
from rummy_env.jit import Array
from rummy_env.threads import run_all

Layer = Callable[[Tensor], Tensor]
Outputs = tuple[Tensor, Tensor, Tensor]
"""These are the logits, the values and the trunk."""
PlainForward = Callable[[Mapping[str, Layer], Tensor, Tensor, Tensor], Outputs]
"""It takes the layers by name, the observation, the whole hand's numbers and the mask."""

_MIN_DECISIONS = 32
"""For fewer decisions, converting the weights takes longer than torch's own forward pass."""
_MIN_DECISIONS_A_THREAD = 128


def is_eager() -> bool:
    """Return False while torch traces, exports, compiles or transforms the network."""
    is_recorded = torch.compiler.is_compiling() or torch.jit.is_tracing()
    return not is_recorded and not torch._C._are_functorch_transforms_active()


def is_plain_float(tensor: Any) -> bool:
    return (
        type(tensor) in (Tensor, nn.Parameter) and tensor.is_cpu and tensor.dtype == torch.float32
    )


def _is_plain_linear(layer: nn.Module) -> bool:
    """Return whether a layer does nothing but what its weight and bias say."""
    if type(layer) is not nn.Linear or layer._forward_hooks or layer._forward_pre_hooks:
        return False
    has_hooks = layer._backward_hooks or layer._backward_pre_hooks
    return not has_hooks and is_plain_float(layer.weight) and is_plain_float(layer.bias)


def can_compile(layers: Mapping[str, nn.Module], observation: Tensor, numbers: Tensor) -> bool:
    """Return False if a user has replaced a layer, added a hook, or wants an input's gradient."""
    return (
        is_eager()
        and not torch.is_autocast_enabled("cpu")
        and len(observation) >= _MIN_DECISIONS
        and all(is_plain_float(each) and not each.requires_grad for each in (observation, numbers))
        and all(map(_is_plain_linear, layers.values()))
    )


def run_compiled(
    plain: PlainForward,
    shape: Shape,
    layers: Mapping[str, nn.Linear],
    observation: Tensor,
    numbers: Tensor,
    mask: Tensor,
) -> Outputs:
    """Return what `plain` would. The sizes of all the arguments must fit `shape`."""
    parameters = [each for layer in layers.values() for each in (layer.weight, layer.bias)]
    tensors = observation, numbers, mask.bool(), *parameters
    if not torch.is_grad_enabled():
        return _Parts(shape, list(layers), tensors, keeps_activations=False).outputs()
    outputs: Outputs = _Compiled.apply(plain, shape, list(layers), *tensors)
    return outputs


def as_array(tensor: Tensor) -> Array:
    return np.ascontiguousarray(tensor.detach().numpy())


class _Parts:
    """This is a forward pass in which each of torch's threads has a part of the decisions."""

    def __init__(
        self,
        shape: Shape,
        names: list[str],
        tensors: Sequence[Tensor],
        keeps_activations: bool = True,
    ) -> None:
        observations, scalars, masks, *parameters = map(as_array, tensors)
        pairs = zip(parameters[::2], parameters[1::2], strict=True)
        self._parameters = dict(zip(names, pairs, strict=True))
        joined = joined_heads(self._parameters)
        layers, self._weights = layers_of(joined), [weight for weight, _ in joined]
        count = max(1, min(torch.get_num_threads(), len(masks) // _MIN_DECISIONS_A_THREAD))
        bounds = [len(masks) * part // count for part in range(count + 1)]
        self._rows = list(map(slice, bounds, bounds[1:]))
        self._passes = self._in_threads(
            lambda _, *inputs: ForwardPass(layers, shape, keeps_activations, *inputs),
            [observations, scalars, masks.view(np.int8)],
        )

    def _in_threads(self, work: Callable[..., Any], arrays: list[Array]) -> list[Any]:
        results: list[Any] = [None] * len(self._rows)

        def run(part: int) -> None:
            results[part] = work(part, *(array[self._rows[part]] for array in arrays))

        run_all(run, range(len(results)))
        return results

    def outputs(self) -> Outputs:
        parts = zip(*(each.outputs for each in self._passes), strict=True)
        logits, values, trunk = (torch.from_numpy(np.concatenate(each)) for each in parts)
        return logits, values, trunk

    def gradients(self, d_outputs: Sequence[Tensor]) -> list[Tensor]:
        shares = self._in_threads(
            lambda part, *own: self._passes[part].gradients(self._weights, *own),
            list(map(as_array, d_outputs)),
        )
        found: dict[str, list[Any]] = {
            name: [sum(each) for each in zip(*pairs, strict=True)]
            for name, *pairs in zip(Layers._fields, *shares, strict=True)
        }
        for name in filter(self._parameters.__contains__, HEADS):
            outputs = len(self._parameters[name][1])
            found[name] = [each[:outputs] for each in found["heads"]]
            found["heads"] = [each[outputs:] for each in found["heads"]]
        return [torch.from_numpy(each) for name in self._parameters for each in found[name]]


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, plain: PlainForward, shape: Shape, names: list[str], *tensors: Tensor
    ) -> Outputs:
        ctx.save_for_backward(*tensors)
        parts = ctx.parts = _Parts(shape, names, tensors)
        ctx.plain, ctx.shape, ctx.names = plain, shape, names
        return parts.outputs()

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        # Like torch, free the activations now, since a caller may keep the loss for long.
        tensors, parts, ctx.parts = ctx.saved_tensors, ctx.parts, None
        if torch.is_grad_enabled():
            return *[None] * 6, *_differentiable_gradients(ctx, d_outputs)
        return *[None] * 6, *(parts or _Parts(ctx.shape, ctx.names, tensors)).gradients(d_outputs)


def _differentiable_gradients(ctx: Any, d_outputs: tuple[Tensor, ...]) -> list[Tensor | None]:
    """Run the plain version again, for a caller who asks for `create_graph`."""
    observation, numbers, mask, *parameters = ctx.saved_tensors
    layers = {
        name: functools.partial(nn.functional.linear, weight=weight, bias=bias)
        for name, weight, bias in zip(ctx.names, parameters[::2], parameters[1::2], strict=True)
    }
    pairs = zip(ctx.plain(layers, observation, numbers, mask), d_outputs, strict=True)
    outputs, d_outputs = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    gradients = iter(torch.autograd.grad(outputs, trained, d_outputs, create_graph=True))
    return [next(gradients) if parameter.requires_grad else None for parameter in parameters]
