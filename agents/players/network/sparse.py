"""These kernels compute a linear layer and its gradients, and skip the zeros of their inputs.

About 60% of an observation's numbers are zero, and so are as many of a ReLU's outputs and their
gradients. The kernels work on tiles of 64 by 64, which stay in the processor's nearest cache.
`training/ppo/compiled.py` says what they gain against torch's matrix products.
"""

import itertools
import math
from typing import Any

import numpy as np

from rummy_env.jit import Array, kernel, routine
from rummy_env.jit.intrinsics import prefetch
from rummy_env.jit.vectors import BLOCK, nonzero_bits, partial_product

RELU, NO_RELU = np.float32(0), np.float32(-np.inf)
"""A layer's outputs are raised to one of these floors."""
SAME_ROW = -1

_HALF_BLOCK, _MIN_BLOCK = BLOCK // 2, 8
_CACHE_LINE = 64
_LOW_HALVES = tuple((2**BLOCK - 1) // (2**size + 1) for size in (32, 16, 8, 4, 2, 1))
"""Each has alternating runs of ones and zeros, of that length."""


def padded(columns: int) -> int:
    """Return the length of the rows of a matrix with this many columns: 8, or a multiple of 32."""
    return _MIN_BLOCK if columns <= _MIN_BLOCK else -(-columns // _HALF_BLOCK) * _HALF_BLOCK


def empty_floats(*shapes: tuple[int, ...]) -> list[Array]:
    """Return aligned arrays with spare floats behind them, since the kernels read whole vectors.

    The last axis of each is padded.
    """
    shapes = tuple((*shape[:-1], padded(shape[-1])) for shape in shapes)
    sizes = [math.prod(shape) for shape in shapes]
    floats = np.empty(sum(sizes) + BLOCK + _CACHE_LINE, np.float32)
    starts = itertools.accumulate(
        sizes, initial=-floats.ctypes.data % _CACHE_LINE // floats.itemsize
    )
    return [
        floats[a:b].reshape(shape)
        for (a, b), shape in zip(itertools.pairwise(starts), shapes, strict=True)
    ]


def zero_floats(*shapes: tuple[int, ...]) -> list[Array]:
    arrays = empty_floats(*shapes)
    for array in arrays:
        array.fill(0)
    return arrays


def _row_product(is_transposed: bool) -> Any:
    """Make a kernel like those of `partial_product`, for any number of columns up to BLOCK."""
    whole, half, narrow = (
        partial_product(lanes, is_transposed) for lanes in (BLOCK, _HALF_BLOCK, _MIN_BLOCK)
    )

    @kernel
    def compute(
        left: Array,
        right: Array,
        out: Array,
        base: Array,
        row: int,
        base_row: int,
        column: int,
        first: int,
        bits: int,
        floor: np.float32,
    ) -> None:
        if out.shape[1] - column >= BLOCK:
            whole(left, right, out, base, row, base_row, column, first, bits, floor)
        elif out.shape[1] > _MIN_BLOCK:
            half(left, right, out, base, row, base_row, column, first, bits, floor)
        else:
            narrow(left, right, out, base, row, base_row, column, first, bits, floor)

    return compute


_product_row, _transposed_product_row = _row_product(False), _row_product(True)


@kernel
def _lowest_bits(count: int) -> int:
    return (1 << count) - 1 if count < BLOCK else -1


@routine
def product(
    left: Array, right: Array, base: Array, base_row: int, floor: np.float32, out: Array
) -> None:
    """Compute out = max(base[base_row] + left @ right, floor). `base_row` may be SAME_ROW."""
    for first in range(0, len(right), BLOCK):
        in_range, least = _lowest_bits(len(right) - first), floor
        if first + BLOCK < len(right):
            least = NO_RELU
        for column in range(0, out.shape[1], BLOCK):
            ahead = nonzero_bits(left, 0, first) if len(out) else 0
            for row in range(len(out)):
                # Reading a row ahead hides the delay, which a mispredicted loop would expose.
                terms, ahead = (
                    ahead & in_range,
                    nonzero_bits(left, min(row + 1, len(out) - 1), first),
                )
                start = row if base_row == SAME_ROW else base_row
                _product_row(left, right, out, base, row, start, column, first, terms, least)
        base, base_row = out, SAME_ROW


@kernel
def linear(layer: Array, inputs: Array, floor: np.float32, out: Array) -> None:
    product(inputs, layer[: len(layer) - 1], layer, len(layer) - 1, floor, out)


@kernel
def _transpose_bits(words: Array) -> None:
    """Transpose 64 words of 64 bits, by swapping ever smaller squares across the diagonal."""
    for level in range(6):
        size, low = _HALF_BLOCK >> level, _LOW_HALVES[level]
        for pair in range(BLOCK // 2):
            word = np.uint64(pair + (pair & -size))
            other = word + np.uint64(size)
            swapped = ((words[word] >> size) ^ words[other]) & low
            words[word] ^= swapped << size
            words[other] ^= swapped


@routine
def add_layer_gradient(
    d_outputs: Array, inputs: Array, ones: Array, words: Array, d_weight: Array, d_bias: Array
) -> None:
    """Add d_outputs.T @ inputs to `d_weight`, and the sum of the rows of `d_outputs` to `d_bias`.

    `ones` is a row of BLOCK ones, and `words` is scratch space for as many int64.
    """
    for first in range(0, len(d_outputs), BLOCK):
        tile = d_outputs[first : first + BLOCK]
        for output in range(0, len(d_weight), BLOCK):
            for row in range(BLOCK):
                words[row] = nonzero_bits(tile, row, output) if row < len(tile) else 0
            _transpose_bits(words)
            for column in range(0, d_weight.shape[1], BLOCK):
                for row in range(output, min(output + BLOCK, len(d_weight))):
                    terms, ahead = words[row - output], first + BLOCK + row
                    prefetch(inputs[ahead : ahead + 1])  # Its rows are read in no order.
                    _transposed_product_row(
                        d_outputs,
                        inputs,
                        d_weight,
                        d_weight,
                        row,
                        row,
                        column,
                        first,
                        terms,
                        NO_RELU,
                    )
            rows = _lowest_bits(len(tile))
            _product_row(ones, tile, d_bias, d_bias, 0, 0, output, 0, rows, NO_RELU)
