"""Linear layers in compiled code, for inputs that are mostly zero.

Observations and ReLU outputs are, so adding up only the rows of weights that count is faster than
multiplying whole matrices. Timed in turns against the same network as numpy's matrix products, on
one thread, `ppo` against `greedy` at gin plays 1.9 times as fast; training gains 7%.
"""

from collections.abc import Mapping

import numpy as np

from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.vectors import BLOCK, MIN_BLOCK, block_of_layer

_HALF_BLOCK = BLOCK // 2
_CACHE_LINE = 64

LAYER = np.dtype([("start", "i8"), ("inputs", "i8"), ("outputs", "i8")], align=True)
"""A layer's place among the weights: the bias, then a row for each input."""


def padded(count: int, multiple: int = BLOCK) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(count: int) -> Array:
    spare = np.zeros(count + _CACHE_LINE, np.float32)
    return spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][:count]


def lay_out(weights: Mapping[str, Array], layers: Array) -> Array:
    """All layers in one array. Fills in the record `layers`, which has a field for each."""
    parts, start = [], 0
    for name in layers.dtype.names or ():
        if f"{name}.weight" in weights:
            rows = np.vstack([weights[f"{name}.bias"], weights[f"{name}.weight"].T])
            part = np.zeros((len(rows), padded(rows.shape[1], MIN_BLOCK)), np.float32)
            part[:, : rows.shape[1]] = rows
            layers[name] = (start, len(rows) - 1, part.shape[1])
            parts.append(part.ravel())
            start += part.size
    return np.concatenate(parts, out=aligned_zeros(start))


_whole_block, _half_block, _least_block = map(block_of_layer, (BLOCK, _HALF_BLOCK, MIN_BLOCK))


@kernel
def linear(weights: Array, layer: Record, inputs: Array, base: Array, out: Array) -> None:
    """out = base + layer(relu(inputs))."""
    start, size, stride, column = layer.start, layer.inputs, layer.outputs, 0
    while column < stride:
        if stride - column >= BLOCK:
            _whole_block(weights, start, size, stride, column, inputs, base, out)
            column += BLOCK
        elif stride - column >= _HALF_BLOCK:
            _half_block(weights, start, size, stride, column, inputs, base, out)
            column += _HALF_BLOCK
        else:
            _least_block(weights, start, size, stride, column, inputs, base, out)
            column += MIN_BLOCK


@kernel
def copy_floats(source: Array, target: Array, count: int) -> None:
    for index in range(np.uint64(count)):
        target[index] = source[index]
