"""These write a network's inner loops as vector instructions, which keep sums in registers."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rummy_env.jit.intrinsics import or_plain

BLOCK, MIN_BLOCK = 64, 8
"""These functions may read and write up to BLOCK floats past a vector's end."""

_FLOATS = types.float32[::1]
_WORD, _LONG = ir.IntType(32), ir.IntType(64)


class _Lanes:
    """This writes instructions on so many floats at once."""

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


@or_plain()
def block_of_layer(count: int) -> Callable[..., None]:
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


@or_plain(intrinsic)
def pool(_: Any, values: Any, count: Any, share: Any, mean: Any, most: Any) -> Any:
    """Take the positive part of `values` into a running mean and maximum."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values, count, share, mean, most = _unpacked(context, builder, signature, args)
        lanes = _Lanes(builder, MIN_BLOCK)
        with cgutils.for_range_slice(builder, _LONG(0), count, _LONG(MIN_BLOCK)) as (at, _):
            positive = lanes.larger(lanes.load(values, at), lanes.zero)
            lanes.store(lanes.plus_product(lanes.load(mean, at), positive, share), mean, at)
            lanes.store(lanes.larger(positive, lanes.load(most, at)), most, at)

    return types.none(_FLOATS, types.int64, types.float32, _FLOATS, _FLOATS), generate
