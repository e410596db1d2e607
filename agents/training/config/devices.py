"""This module turns the setting `device` into a torch device."""

import warnings

import torch

from rummy_env import InvalidInput
from rummy_env.errors import message_of, shown

_MIN_FREE_BYTES = 2**28
"""A GPU with less free memory than this counts as full."""
_DEVICE_ERRORS = (RuntimeError, AssertionError, ImportError, torch.cuda.DeferredCudaCallError)


def chosen_device(name: str, local_rank: int = 0) -> torch.device:
    """Return a device that works. A machine's workers divide its GPUs by their `local_rank`."""
    if name == "auto" and not torch.cuda.is_available():
        return torch.device("cpu")
    try:
        device = torch.device("cuda" if name == "auto" else name)
        if device == torch.device("cuda") and local_rank:
            device = torch.device("cuda", local_rank % max(torch.cuda.device_count(), 1))
        # A GPU that is too old for this torch fails only when a kernel runs on it.
        matrix = torch.ones(2, 2, device=device)
        (matrix @ matrix).sum().item()
        if name == "auto":
            torch.empty(_MIN_FREE_BYTES, dtype=torch.uint8, device=device)
    except _DEVICE_ERRORS as error:
        reason = message_of(str(error).strip().partition("\n")[0])
        if name != "auto":
            raise InvalidInput(
                f"torch cannot use the device {shown(name)} ({reason}); choose from auto, cpu, cuda"
            ) from None
        warnings.warn(f"training on the CPU, as torch cannot use the GPU: {reason}", stacklevel=1)
        return torch.device("cpu")
    return device
