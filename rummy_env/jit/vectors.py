"""These write a network's inner loops as vector instructions, which keep sums in registers."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rummy_env.jit.intrinsics import or_plain

BLOCK = 64
"""`nonzero_bits` reads this many floats, even past the end of its matrix."""

_MATRIX = types.float32[:, ::1]
_WORD, _LONG = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, matrix: Any, row: Any, column: Any, lanes: int = 0) -> Any:
    """Return a pointer to one float of a matrix, or to a vector of `lanes` floats."""
    array = context.make_array(_MATRIX)(context, builder, matrix)
    width = builder.extract_value(array.shape, 1)
    address = builder.gep(array.data, [builder.add(builder.mul(row, width), column)])
    kind = ir.VectorType(ir.FloatType(), lanes) if lanes else ir.FloatType()
    return builder.bitcast(address, kind.as_pointer())


def _multiply_add(builder: Any, one: Any, other: Any, sums: Any) -> Any:
    return builder.fadd(sums, builder.fmul(one, other, flags=["contract"]), flags=["contract"])


def _spread(builder: Any, number: Any, lanes: int) -> Any:
    floats = builder.insert_element(ir.VectorType(ir.FloatType(), lanes)(None), number, _WORD(0))
    return builder.shuffle_vector(floats, floats, ir.VectorType(_WORD, lanes)(None))


@or_plain(intrinsic)
def larger(_: Any, one: Any, other: Any) -> Any:
    """Return the larger of two floats that are not negative, by comparing them as integers.

    In a loop, a comparison of floats becomes a masked store, which is slow.
    """

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        maximum = builder.module.declare_intrinsic(
            "llvm.smax", [_WORD], ir.FunctionType(_WORD, [_WORD] * 2)
        )
        words = [builder.bitcast(number, _WORD) for number in args]
        return builder.bitcast(builder.call(maximum, words), ir.FloatType())

    return types.float32(types.float32, types.float32), generate


@or_plain(intrinsic)
def multiply_add(_: Any, one: Any, other: Any, total: Any) -> Any:
    """Return one * other + total, rounded once if the processor can do that."""
    signature = types.float32(types.float32, types.float32, types.float32)
    return signature, lambda _, builder, __, args: _multiply_add(builder, *args)


@or_plain(intrinsic)
def nonzero_bits(_: Any, matrix: Any, row: Any, first: Any) -> Any:
    """Return a bit for each of a row's BLOCK floats from `first` on, set unless it is zero."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        matrix, row, first = args
        floats = builder.load(_address(context, builder, matrix, row, first, BLOCK), align=4)
        return builder.bitcast(builder.fcmp_unordered("!=", floats, floats.type(None)), _LONG)

    return types.int64(_MATRIX, types.int64, types.int64), generate


@or_plain()
def partial_product(lanes: int, is_transposed: bool) -> Callable[..., None]:
    """Make a function that computes a part of `left @ right`, or of `left.T @ right`.

    The part is `lanes` columns of one row, and has the terms `first + n` for each bit n of `bits`.
    The function adds them in order to a row of `base`, and writes that to `out`, or else `floor`
    where that is larger.
    """

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        left, right, out, base, row, base_row, column, first, bits, floor = args

        def vector_in(matrix: Any, row: Any) -> Any:
            return _address(context, builder, matrix, row, column, lanes)

        sums = cgutils.alloca_once_value(builder, builder.load(vector_in(base, base_row), align=4))
        remaining = cgutils.alloca_once_value(builder, bits)
        # A counted loop would be unrolled, and its remainder is one more branch to mispredict.
        test, body, end = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        with builder.goto_block(test):
            bits = builder.load(remaining)
            builder.cbranch(builder.icmp_signed("!=", bits, _LONG(0)), body, end)
        with builder.goto_block(body):
            builder.store(builder.and_(bits, builder.sub(bits, _LONG(1))), remaining)
            term = builder.add(first, builder.cttz(bits, ir.IntType(1)(1)))
            place = (term, row) if is_transposed else (row, term)
            factors = _spread(
                builder, builder.load(_address(context, builder, left, *place)), lanes
            )
            floats = builder.load(vector_in(right, term), align=4)
            builder.store(_multiply_add(builder, floats, factors, builder.load(sums)), sums)
            builder.branch(test)
        builder.position_at_end(end)
        floors, floats = _spread(builder, floor, lanes), builder.load(sums)
        floats = builder.select(builder.fcmp_ordered(">", floors, floats), floors, floats)
        builder.store(floats, vector_in(out, row), align=4)

    signature = types.none(*[_MATRIX] * 4, *[types.int64] * 5, types.float32)
    return intrinsic(
        lambda _, left, right, out, base, row, base_row, column, first, bits, floor: (
            signature,
            generate,
        )
    )
