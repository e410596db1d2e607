"""Choosing a device, with a simulated GPU."""

import pytest
import torch

from agents.training.config.devices import chosen_device
from rummy_env import InvalidInput

FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 256.00 MiB.")
OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore.")


@pytest.fixture
def gpu(monkeypatch):
    """Makes a GPU visible, on which some of torch's functions fail."""

    def simulate(**errors):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
        for name in ("ones", "empty"):

            def make(*shape, device, name=name, **_):
                if name in errors:
                    raise errors[name]
                return torch.zeros(2, 2)

            monkeypatch.setattr(torch, name, make)

    return simulate


@pytest.mark.parametrize(
    ("errors", "reason"), [({"empty": FULL}, "out of memory"), ({"ones": OLD}, "no kernel image")]
)
def test_auto_takes_the_cpu_and_gives_torchs_reason(errors, reason, gpu):
    gpu(**errors)
    with pytest.warns(UserWarning, match=f"training on the CPU.*{reason}"):
        assert chosen_device("auto") == torch.device("cpu")


def test_a_gpu_that_works_is_shared_out_and_one_that_was_asked_for_must_work(gpu):
    gpu()
    assert [str(chosen_device("auto", rank)) for rank in range(3)] == ["cuda", "cuda:1", "cuda:0"]
    gpu(ones=OLD)
    with pytest.raises(InvalidInput, match=r"cannot use the device 'cuda' .*no kernel image"):
        chosen_device("cuda")
