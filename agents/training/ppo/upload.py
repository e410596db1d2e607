"""This puts all that one update needs on a GPU, in one copy and in shapes that never change."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from agents.training.ppo.buffer import RolloutBatch
from rummy_env.jit import Array

_ALIGNMENT = 256
"""Each array begins at a multiple of this many bytes, as a tensor of its own would."""


class DeviceRollout:
    """A rollout's size varies, so each minibatch is padded with repeats that have no weight."""

    def __init__(self, device: torch.device) -> None:
        self._bytes = torch.empty(0, dtype=torch.uint8, device=device)
        """It is written over at each upload, so that its address stays the same too."""

    def upload(
        self,
        rollout: RolloutBatch,
        parts: Sequence[tuple[Array, Array]],
        size: int,
        numbers: Mapping[str, float],
    ) -> dict[str, Tensor]:
        """Upload the decisions, and pad the rows of each minibatch in `parts` to `size`.

        `numbers` go with them, and are returned as tensors.
        """
        columns = {name: each for name, each in rollout.take().items() if name != "weight"}
        all_rows = np.stack([np.resize(rows, size) for rows, _ in parts])
        weights = np.stack(
            [np.pad(own * (size / len(own)), (0, size - len(own))) for _, own in parts]
        )
        arrays = [all_rows, weights, np.array([*numbers.values()], np.float32), *columns.values()]
        shapes = [array.shape for array in arrays[:3]]
        shapes += [(rollout.capacity, *column.shape[1:]) for column in columns.values()]
        self._rows, self._weights, values, *tensors = self._copy(arrays, shapes)
        self._columns = dict(zip(columns, tensors, strict=True))
        return dict(zip(numbers, values, strict=True))

    def _copy(self, arrays: list[Array], shapes: list[tuple[int, ...]]) -> list[Tensor]:
        """Copy each array to the start of a tensor of its shape."""
        sizes = [math.prod(s) * array.itemsize for array, s in zip(arrays, shapes, strict=True)]
        *starts, end = itertools.accumulate((n + -n % _ALIGNMENT for n in sizes), initial=0)
        staged = np.zeros(end, np.uint8)
        if len(self._bytes) != end:
            self._bytes = self._bytes.new_empty(end)
        tensors = []
        for array, shape, start, size in zip(arrays, shapes, starts, sizes, strict=True):
            own = staged[start : start + size].view(array.dtype).reshape(shape)
            own[: len(array)] = array
            dtype = torch.from_numpy(own).dtype
            tensors.append(self._bytes[start : start + size].view(dtype).view(shape))
        self._bytes.copy_(torch.from_numpy(staged))
        return tensors

    def minibatches(self) -> Iterator[dict[str, Tensor]]:
        for rows, weight in zip(self._rows, self._weights, strict=True):
            columns = {name: each.index_select(0, rows) for name, each in self._columns.items()}
            yield columns | {"weight": weight}
