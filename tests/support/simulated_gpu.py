"""This device computes on the CPU, but keeps a GPU's rules, and records all that it is asked."""

import collections

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_flatten, tree_map, tree_map_only

DEVICE = torch.device("meta")
"""Every build of torch knows this name, and treats it as no CPU."""

aten = torch.ops.aten
_COPIES = (aten._to_copy.default, aten.copy_.default)
_DEPEND_ON_DATA = (torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        shape, layout = held.shape, {"strides": held.stride(), "dtype": held.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, shape, **layout, device=DEVICE)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise AssertionError("the simulated GPU is used outside its block")


class SimulatedGpu(TorchDispatchMode):
    """`log` has a kind and a description for each operation that touches the device.

    The kind is "upload", "wait" or "kernel". A description has all that a CUDA graph would fix: the
    operation, its tensors' shapes, and its other arguments.
    """

    def __init__(self):
        super().__init__()
        self.log = []

    def counts(self):
        return collections.Counter(kind for kind, _ in self.log)

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        given = tree_flatten((args, kwargs))[0]
        tensors = [each for each in given if isinstance(each, torch.Tensor)]
        on_host = [each for each in tensors if not isinstance(each, OnDevice)]
        reads_device = len(on_host) < len(tensors)
        if not reads_device and kwargs.get("device") != DEVICE:
            return operation(*args, **kwargs)
        stays = (kwargs.get("device") or tensors[0].device) == DEVICE
        if operation not in _COPIES:
            assert not any(each.dim() for each in on_host), f"{operation} mixes two devices"
            stays = kwargs.get("device") in (None, DEVICE)
        if not stays or any(tag in operation.tags for tag in _DEPEND_ON_DATA):
            kind = "wait"
        else:
            kind = "upload" if operation in _COPIES and on_host else "kernel"
        self.log.append((kind, (operation, *map(_described, given))))

        held_args, held_kwargs = tree_map(_on_host, (args, kwargs))
        if operation is aten._to_copy.default:
            held_kwargs["device"] = torch.device("cpu")
        result = operation(*held_args, **held_kwargs)
        if not stays:
            return result
        wrapped = tree_map_only(torch.Tensor, OnDevice, result)
        return return_and_correct_aliasing(operation, args, kwargs, wrapped)


def _on_host(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.held if isinstance(value, OnDevice) else value


def _described(value):
    if not isinstance(value, torch.Tensor):
        return value
    return value.shape if value.dim() or isinstance(value, OnDevice) else value.item()
