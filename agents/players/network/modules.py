"""This module builds, calls, stores and plays a torch network, and checks all that it returns."""

import contextlib
import functools
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.importing import Source, describe_error, label_of
from agents.players.names import short_label
from agents.players.network.agent import Forward, PPOAgent
from agents.players.network.architecture import OwnArchitecture, Weights
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.preprocessing import Columns, ObservationPreprocessor
from rummy_env import InvalidInput, Setup, Views
from rummy_env.errors import shown
from rummy_env.jit import Array
from rummy_env.lowlevel import history_requested, layout_of
from rummy_env.threads import Lock

ModuleFactory = Callable[..., nn.Module]

_LIBRARIES = (str(Path(torch.__file__).parent), str(Path(__file__).parents[2]), contextlib.__file__)


class Output(NamedTuple):
    logits: Tensor
    value: Tensor
    extras: Mapping[str, Any]


class TorchNetwork:
    """This runs a torch module without gradients. It has the interface of `CompiledNetwork`."""

    def __init__(self, module: nn.Module, device: torch.device | str = "cpu") -> None:
        self._module, self._device = module.to(device).eval(), device

    def load_weights(self, weights: Weights) -> None:
        load_weights(self._module, weights)

    @torch.no_grad()
    def __call__(self, inputs: Columns) -> tuple[Array, Array]:
        """Return logits, which are -inf for illegal actions, and values."""
        logits, value, _ = call_network(self._module, to_tensors(inputs, self._device))
        all_logits, values = (part.detach().float().cpu().numpy() for part in (logits, value))
        for name, numbers in [("logits", all_logits[inputs["mask"]]), ("value", values)]:
            check_finite(f"{type(self._module).__name__}'s {name}", torch.from_numpy(numbers))
        return np.where(inputs["mask"], all_logits, np.float32(-np.inf)), values


@contextlib.contextmanager
def wrap_errors(what: str) -> Iterator[None]:
    """Turn any error of a user's code into one line that says where it was raised."""
    try:
        yield
    except InvalidInput:
        raise
    except Exception as error:
        reason = describe_error(error)
        frames = traceback.extract_tb(error.__traceback__)
        if users := [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]:
            reason += f" ({Path(users[-1].filename).name}, line {users[-1].lineno})"
        raise InvalidInput(f"{what} failed: {reason}") from error


def build_module(
    role: str, factory: ModuleFactory, setup: Setup, kwargs: Mapping[str, Any]
) -> nn.Module:
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InvalidInput(f"{role} must be a class of torch modules, not {shown(factory)}")
    call = ", ".join(["setup", *(f"{name}={value!r}" for name, value in kwargs.items())])
    with wrap_errors(call := f"{short_label(label_of(factory))}({call})"):
        module = factory(setup, **kwargs)
    if not isinstance(module, nn.Module):
        raise InvalidInput(f"{call} must give a torch.nn.Module, not {shown(module)}")
    return module


def build_network(factory: ModuleFactory, setup: Setup, kwargs: Mapping[str, Any]) -> nn.Module:
    """Build a network and call it once, which checks it and gives lazy layers their sizes."""
    network = build_module("policy", factory, setup, kwargs).eval()
    name, preprocessor = type(network).__name__, ObservationPreprocessor(setup, network)
    with wrap_errors(f"{name}.features"):
        inputs = preprocessor.example_inputs()
    shape = list(inputs["observation"].shape)
    with wrap_errors(f"{name}.forward, on an observation of shape {shape},"):
        TorchNetwork(network)(inputs)
    return network


def to_tensors(columns: Columns, device: torch.device | str) -> dict[str, Tensor]:
    return {name: torch.as_tensor(column, device=device) for name, column in columns.items()}


def call_network(network: nn.Module, inputs: Mapping[str, Tensor]) -> Output:
    history = {"history": inputs["history"].long()} if "history" in inputs else {}
    result = network(inputs["observation"], inputs["mask"], **history)
    name = type(network).__name__
    if not isinstance(result, tuple | list) or len(result) not in (2, 3):
        raise InvalidInput(f"{name}.forward must return (logits, value) or (logits, value, extras)")
    logits, value, extras = result if len(result) == 3 else Output(result[0], result[1], {})
    check_shape(f"{name}'s logits", logits, inputs["mask"].shape)
    check_shape(f"{name}'s value", value, inputs["mask"].shape[:1])
    if not isinstance(extras, Mapping):
        raise InvalidInput(f"{name}'s extras must be a dict, not a {type(extras).__name__}")
    return Output(logits, value, extras)


def check_shape(what: str, value: Any, shape: tuple[int, ...]) -> None:
    if not isinstance(value, Tensor) or not value.is_floating_point():
        kind = value.dtype if isinstance(value, Tensor) else type(value).__name__
        raise InvalidInput(f"{what} must be a tensor of floats, not {kind}")
    if value.shape != shape:
        raise InvalidInput(f"{what} must have the shape {list(shape)}, not {list(value.shape)}")


def check_finite(what: str, value: Any) -> None:
    if isinstance(value, Tensor) and not value.isfinite().all():
        raise InvalidInput(f"there is a NaN or an infinity in {what}")


def to_array(tensor: Tensor) -> Array:
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor  # numpy has no bfloat16.
    return tensor.detach().cpu().numpy().copy()


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: to_array(tensor) for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights, *, strict: bool = True) -> None:
    """Load the weights. Unless `strict`, the network may have more, which stay as they are."""
    own, mismatch = network.state_dict(), f"the weights do not fit {type(network).__name__}"
    for name in dict.fromkeys([*weights, *(own if strict else [])]):
        if name not in own or name not in weights:
            raise InvalidInput(
                f"{mismatch}: only {'it has' if name in own else 'they have'} {name}"
            )
        if weights[name].shape != own[name].shape:
            shapes = f"{list(weights[name].shape)} there, and {list(own[name].shape)} in the class"
            raise InvalidInput(f"{mismatch}: {name} is {shapes}")
    network.load_state_dict({n: torch.tensor(array) for n, array in weights.items()}, strict=False)


class OwnNetworkAgent(PPOAgent):
    """The agent is pickled as its class and its weights."""

    thread_safe = True

    def __init__(
        self, policy: ModuleFactory | str, name: str, checkpoint: Checkpoint, *args: Any
    ) -> None:
        super().__init__(name, checkpoint, *args)
        # A name is imported again in each process that gets the agent.
        self._policy = Source.of("policy", policy) if isinstance(policy, str) else policy
        self._lock = Lock()  # A network may keep state during its forward pass.
        self.history = history_requested(self._module)
        if checkpoint.history not in (None, self.history):
            trained = f"{name} was trained with history={checkpoint.history}"
            warnings.warn(f"{trained}, but its class asks for {self.history}", stacklevel=1)

    @functools.cached_property
    def _module(self) -> nn.Module:
        return self.build_module()

    def build_module(self) -> nn.Module:
        saved = self.checkpoint
        assert isinstance(saved.architecture, OwnArchitecture)
        factory = self._policy.find() if isinstance(self._policy, Source) else self._policy
        with torch.random.fork_rng(devices=[]):
            network = build_network(factory, saved.setup, saved.architecture.policy_kwargs)
        load_weights(network, saved.weights)
        return network

    def _build_network(self, setup: Setup) -> Forward:
        trained = self.checkpoint.setup
        if (size := layout_of(setup, trained.observation).size) != trained.observation_size:
            raise InvalidInput(
                f"{self.name} reads {trained.observation_size} numbers, and these rules give {size}"
            )
        preprocessor = self._build_preprocessor(trained, self._module)
        network = TorchNetwork(self._module)

        def forward(views: Views) -> tuple[Array, Array]:
            with self._lock:
                return network(preprocessor(views))

        return forward

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_module"}
