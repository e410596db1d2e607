"""This module compiles linear layers for inputs that are mostly zero.

Observations and ReLU outputs are sparse, so adding up only the rows of weights that count is faster
than multiplying whole matrices. Against the same network as numpy's matrix products, on one thread,
`ppo` against `greedy` at gin plays 1.9 times as fast, and training gains 7%.
"""

from collections.abc import Mapping

import numpy as np

from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.vectors import BLOCK, MIN_BLOCK, block_of_layer

_HALF_BLOCK = BLOCK // 2
_CACHE_LINE = 64

LAYER = np.dtype([("start", "i8"), ("inputs", "i8"), ("outputs", "i8")], align=True)
"""It locates a layer among the weights. The bias comes first, and then a row for each input."""


def round_up(count: int, multiple: int = BLOCK) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(count: int) -> Array:
    buffer = np.zeros(count + _CACHE_LINE, np.float32)
    return buffer[-buffer.ctypes.data % _CACHE_LINE // buffer.itemsize :][:count]


def pack_layers(layers: Mapping[str, tuple[Array, Array]], dtype: np.dtype) -> tuple[Array, Array]:
    """Return all weights and biases in one array, and a record of `dtype` that locates them."""
    parts, start, record = [], 0, np.zeros(1, dtype)
    for name, (weight, bias) in layers.items():
        part = np.zeros((1 + weight.shape[1], round_up(len(bias), MIN_BLOCK)), np.float32)
        part[:, : len(bias)] = np.vstack([bias, weight.T])
        record[name] = (start, len(part) - 1, part.shape[1])
        parts.append(part.ravel())
        start += part.size
    return np.concatenate(parts, out=aligned_zeros(start)), record


_whole_block, _half_block, _min_block = map(block_of_layer, (BLOCK, _HALF_BLOCK, MIN_BLOCK))


@kernel
def linear(weights: Array, layer: Record, inputs: Array, base: Array, out: Array) -> None:
    """Compute out = base + layer(relu(inputs))."""
    start, size, stride, column = layer.start, layer.inputs, layer.outputs, 0
    while column < stride:
        if stride - column >= BLOCK:
            _whole_block(weights, start, size, stride, column, inputs, base, out)
            column += BLOCK
        elif stride - column >= _HALF_BLOCK:
            _half_block(weights, start, size, stride, column, inputs, base, out)
            column += _HALF_BLOCK
        else:
            _min_block(weights, start, size, stride, column, inputs, base, out)
            column += MIN_BLOCK


@kernel
def copy_floats(source: Array, target: Array, count: int) -> None:
    for index in range(np.uint64(count)):
        target[index] = source[index]
