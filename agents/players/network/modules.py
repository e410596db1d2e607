"""Making, calling and storing a torch network, with every answer checked."""

import contextlib
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.labels import label_of, short
from agents.players.network.preprocessing import Columns, Senses
from rummy_env import InvalidInput, Setup
from rummy_env.errors import shown
from rummy_env.jit import Array

Maker = Callable[..., nn.Module]
Weights = Mapping[str, Array]

_NOT_THE_USERS = (
    str(Path(torch.__file__).parent),
    str(Path(__file__).parents[2]),
    contextlib.__file__,
)


class Output(NamedTuple):
    logits: Tensor
    value: Tensor
    extras: Mapping[str, Any]


@contextlib.contextmanager
def blamed(what: str) -> Iterator[None]:
    """For the first use of a user's code, which can fail in any way."""
    try:
        yield
    except InvalidInput:
        raise
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]:
            reason += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
        raise InvalidInput(f"{what} failed: {reason}") from error


def made(role: str, maker: Maker, setup: Setup, kwargs: Mapping[str, Any]) -> nn.Module:
    if isinstance(maker, nn.Module) or not callable(maker):
        raise InvalidInput(f"{role} must be a class of torch modules, not {shown(maker)}")
    call = ", ".join(["setup", *(f"{name}={value!r}" for name, value in kwargs.items())])
    with blamed(call := f"{short(label_of(maker))}({call})"):
        module = maker(setup, **kwargs)
    if not isinstance(module, nn.Module):
        raise InvalidInput(f"{call} must give a torch.nn.Module, not {shown(module)}")
    return module


def tried(maker: Maker, setup: Setup, kwargs: Mapping[str, Any]) -> nn.Module:
    """A new network that has answered once, which also gives lazy layers their sizes."""
    network = made("policy", maker, setup, kwargs).eval()
    name, senses = type(network).__name__, Senses(setup, network)
    with blamed(f"{name}.features"):
        given = senses(senses.trial_views())
    with blamed(f"{name}.forward, on an observation of shape {list(given['observation'].shape)},"):
        logits_and_values(network, given, torch.device("cpu"))
    return network


def tensors(columns: Columns, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.as_tensor(column, device=device) for name, column in columns.items()}


def output_of(network: nn.Module, given: Mapping[str, Tensor]) -> Output:
    history = {"history": given["history"].long()} if "history" in given else {}
    answer = network(given["observation"], given["mask"], **history)
    name = type(network).__name__
    if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
        raise InvalidInput(f"{name}.forward must return (logits, value) or (logits, value, extras)")
    logits, value, extras = answer if len(answer) == 3 else Output(answer[0], answer[1], {})
    check_shape(f"{name}'s logits", logits, given["mask"].shape)
    check_shape(f"{name}'s value", value, given["mask"].shape[:1])
    if not isinstance(extras, Mapping):
        raise InvalidInput(f"{name}'s extras must be a dict, not a {type(extras).__name__}")
    return Output(logits, value, extras)


def check_shape(what: str, found: Any, shape: tuple[int, ...]) -> None:
    if not isinstance(found, Tensor) or not found.is_floating_point():
        kind = found.dtype if isinstance(found, Tensor) else type(found).__name__
        raise InvalidInput(f"{what} must be a tensor of floats, not {kind}")
    if found.shape != shape:
        raise InvalidInput(f"{what} must have the shape {list(shape)}, not {list(found.shape)}")


def check_finite(what: str, found: Any) -> None:
    if isinstance(found, Tensor) and not found.isfinite().all():
        raise InvalidInput(f"there is a NaN or an infinity in {what}")


@torch.no_grad()
def logits_and_values(
    network: nn.Module, given: Columns, device: torch.device
) -> tuple[Array, Array]:
    """An illegal action's logit is -inf."""
    logits, value, _ = output_of(network, tensors(given, device))
    all_logits, values = (part.detach().float().cpu().numpy() for part in (logits, value))
    for name, numbers in [("logits", all_logits[given["mask"]]), ("value", values)]:
        check_finite(f"{type(network).__name__}'s {name}", torch.from_numpy(numbers))
    return np.where(given["mask"], all_logits, np.float32(-np.inf)), values


def as_array(tensor: Tensor) -> Array:
    """A copy. numpy has no bfloat16."""
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return tensor.detach().cpu().numpy().copy()


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: as_array(tensor) for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights, *, may_have_more: bool = False) -> None:
    """If the network `may_have_more`, its other weights stay as they are."""
    own, misfit = network.state_dict(), f"the weights do not fit {type(network).__name__}"
    for name in dict.fromkeys([*weights, *([] if may_have_more else own)]):
        if name not in own or name not in weights:
            raise InvalidInput(f"{misfit}: only {'it has' if name in own else 'they have'} {name}")
        if weights[name].shape != own[name].shape:
            shapes = f"{list(weights[name].shape)} there, and {list(own[name].shape)} in the class"
            raise InvalidInput(f"{misfit}: {name} is {shapes}")
    network.load_state_dict({n: torch.tensor(array) for n, array in weights.items()}, strict=False)
