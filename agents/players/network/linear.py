"""Linear layers in compiled code, for inputs that are mostly zero.

Observations and ReLU outputs are, so adding up only the rows of weights that count is faster than
multiplying whole matrices. The loops are written as vector instructions, because numba's own do
not keep their sums in registers. They may read and write up to BLOCK floats past a vector's end.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rummy_env.jit import Array, Record, kernel

BLOCK, _HALF_BLOCK, _LEAST_BLOCK = 64, 32, 8
_CACHE_LINE = 64

LAYER = np.dtype([("start", "i8"), ("inputs", "i8"), ("outputs", "i8")], align=True)
"""A layer's place among the weights: the bias, then a row for each input."""

_FLOATS = types.float32[::1]
_WORD, _LONG = ir.IntType(32), ir.IntType(64)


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
            part = np.zeros((len(rows), padded(rows.shape[1], _LEAST_BLOCK)), np.float32)
            part[:, : rows.shape[1]] = rows
            layers[name] = (start, len(rows) - 1, part.shape[1])
            parts.append(part.ravel())
            start += part.size
    return np.concatenate(parts, out=aligned_zeros(start))


class _Lanes:
    """Writes instructions on so many floats at once."""

    def __init__(self, builder: Any, count: int) -> None:
        self._builder, self._type = builder, ir.VectorType(ir.FloatType(), count)
        self.zero = self._type(None)

    def _at(self, data: Any, index: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(data, [index]), self._type.as_pointer())

    def load(self, data: Any, index: Any) -> Any:
        return self._builder.load(self._at(data, index), align=4)

    def store(self, values: Any, data: Any, index: Any) -> None:
        self._builder.store(values, self._at(data, index), align=4)

    def plus_product(self, sums: Any, values: Any, factor: Any) -> Any:
        builder, first = self._builder, ir.VectorType(_WORD, self._type.count)(None)
        factors = builder.insert_element(self.zero, factor, _WORD(0))
        product = builder.fmul(
            values, builder.shuffle_vector(factors, self.zero, first), flags=["contract"]
        )
        return builder.fadd(sums, product, flags=["contract"])

    def larger(self, one: Any, other: Any) -> Any:
        return self._builder.select(self._builder.fcmp_ordered(">", one, other), one, other)


def _unpacked(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value).data if kind == _FLOATS else value
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _block_of_layer(count: int) -> Callable[..., None]:
    """Make a function that works out `count` of a layer's outputs, from `column` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        weights, start, size, stride, column, inputs, base, out = _unpacked(
            context, builder, signature, args
        )
        lanes, tests, bias = (
            _Lanes(builder, count),
            _Lanes(builder, BLOCK),
            builder.add(start, column),
        )
        first_row = builder.gep(weights, [builder.add(bias, stride)])
        sums = cgutils.alloca_once_value(
            builder, builder.fadd(lanes.load(base, column), lanes.load(weights, bias))
        )
        with cgutils.for_range_slice(builder, _LONG(0), size, _LONG(BLOCK)) as (first, _):
            positive = builder.fcmp_ordered(">", tests.load(inputs, first), tests.zero)
            beyond = builder.sub(builder.add(first, _LONG(BLOCK)), size)
            beyond = builder.select(builder.icmp_signed(">", beyond, _LONG(0)), beyond, _LONG(0))
            bits = builder.and_(builder.bitcast(positive, _LONG), builder.lshr(_LONG(-1), beyond))
            left = cgutils.alloca_once_value(builder, bits)
            with cgutils.for_range(builder, builder.ctpop(bits)):
                bits = builder.load(left)
                builder.store(builder.and_(bits, builder.sub(bits, _LONG(1))), left)
                index = builder.add(first, builder.cttz(bits, ir.IntType(1)(1)))
                row = lanes.load(first_row, builder.mul(index, stride))
                factor = builder.load(builder.gep(inputs, [index]))
                builder.store(lanes.plus_product(builder.load(sums), row, factor), sums)
        lanes.store(builder.load(sums), out, column)

    signature = types.none(_FLOATS, *[types.int64] * 4, *[_FLOATS] * 3)
    return intrinsic(
        lambda _, weights, start, size, stride, column, inputs, base, out: (signature, generate)
    )


_whole_block, _half_block, _least_block = map(_block_of_layer, (BLOCK, _HALF_BLOCK, _LEAST_BLOCK))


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
            column += _LEAST_BLOCK


@intrinsic
def pool(_: Any, values: Any, count: Any, share: Any, mean: Any, most: Any) -> Any:
    """Take the positive part of `values` into a running mean and maximum."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values, count, share, mean, most = _unpacked(context, builder, signature, args)
        lanes = _Lanes(builder, _LEAST_BLOCK)
        with cgutils.for_range_slice(builder, _LONG(0), count, _LONG(_LEAST_BLOCK)) as (at, _):
            positive = lanes.larger(lanes.load(values, at), lanes.zero)
            lanes.store(lanes.plus_product(lanes.load(mean, at), positive, share), mean, at)
            lanes.store(lanes.larger(positive, lanes.load(most, at)), most, at)

    return types.none(_FLOATS, types.int64, types.float32, _FLOATS, _FLOATS), generate


@kernel
def copy_floats(source: Array, target: Array, count: int) -> None:
    for index in range(np.uint64(count)):
        target[index] = source[index]
