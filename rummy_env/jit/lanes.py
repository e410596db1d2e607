"""Kernels can work on 16 numbers, or on 16 words of bits, side by side in vector registers.

Both kinds take `&`, `|`, `~`, `<<` and `>>`, so a kernel for one word also serves for 16. Numbers
also take `+`, `-`, `*` and comparisons, which give 0 or 1. An int stands for itself in every lane.
There is no `+=` or the like.

A number is an int16, and `>>` takes no negative one. A word is kept as four quarters of 16 bits,
and a shift drops the bits that leave their quarter. Plain Python carries them over instead, so a
caller must not depend on either.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rummy_env.jit.intrinsics import or_plain

Numbers: TypeAlias = Any
Words: TypeAlias = Any

LANES, QUARTERS = 16, 4
_SHORT, _INDEX = ir.IntType(16), ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, shorts: int) -> None:
        super().__init__(f"Lanes({shorts})")
        self.vector = ir.VectorType(_SHORT, shorts)


_NUMBERS, _WORDS = _Lanes(LANES), _Lanes(QUARTERS * LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _picked(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    order = ir.VectorType(_INDEX, len(places))(list(places))
    return builder.shuffle_vector(vector, vector.type(None), order)


def _in_every_lane(builder: Any, whole: Any, kind: _Lanes, is_word: bool) -> Any:
    quarters = builder.bitcast(whole, ir.VectorType(_SHORT, QUARTERS))
    places = [place // LANES if is_word else 0 for place in range(kind.vector.count)]
    return _picked(builder, quarters, places)


def _kind_of(one: Any, other: Any) -> Any:
    """Return the type of an operation's result, or None if it is not one on lanes."""
    kinds = {each for each in (one, other) if not isinstance(each, types.Integer)}
    return kinds.pop() if kinds in ({_NUMBERS}, {_WORDS}) else None


def _generator(operate: Callable[..., Any], is_shift: bool = False) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, operands = signature.return_type, []
        for given, value in zip(signature.args, args, strict=True):
            if given == kind:
                operands.append(value)
            else:
                whole = context.cast(builder, value, given, types.int64)
                operands.append(_in_every_lane(builder, whole, kind, not is_shift))
        return operate(builder, *operands)

    return generate


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, one, other: builder.zext(builder.icmp_signed(sign, one, other), one.type)


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, *both: builder.select(builder.icmp_signed(sign, *both), *both)


for _operator, _operate in {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
    operator.add: ir.IRBuilder.add,
    operator.sub: ir.IRBuilder.sub,
    operator.mul: ir.IRBuilder.mul,
    operator.eq: _comparison("=="),
    operator.gt: _comparison(">"),
    operator.le: _comparison("<="),
}.items():
    type_callable(_operator)(lambda _: _kind_of)
    _generate = _generator(_operate, _operator in (operator.lshift, operator.rshift))
    for _operands in [(_Lanes, _Lanes), (_Lanes, types.Integer), (types.Integer, _Lanes)]:
        lower_builtin(_operator, *_operands)(_generate)

type_callable(operator.invert)(lambda _: lambda lanes: _kind_of(lanes, lanes))
lower_builtin(operator.invert, _Lanes)(_generator(ir.IRBuilder.not_))


@or_plain(intrinsic)
def minimum(_: Any, one: Any, other: Any) -> Any:
    return _NUMBERS(one, other), _generator(_choice("<"))


@or_plain(intrinsic)
def maximum(_: Any, one: Any, other: Any) -> Any:
    return _NUMBERS(one, other), _generator(_choice(">"))


@or_plain(intrinsic)
def in_every_lane(_: Any, number: Any) -> Any:
    return _NUMBERS(number), _generator(lambda _, numbers: numbers)


@or_plain(intrinsic)
def rotations(_: Any, words: Any) -> Any:
    """Return a word, or 16 words, rotated up by one, two and three quarters."""
    kind = _WORDS if words == _WORDS else types.int64

    def rotated(builder: Any, value: Any, quarters: int) -> Any:
        if kind == _WORDS:
            count = value.type.count
            return _picked(builder, value, [(n - quarters * LANES) % count for n in range(count)])
        up, down = (value.type(_SHORT.width * n) for n in (quarters, QUARTERS - quarters))
        return builder.or_(builder.shl(value, up), builder.lshr(value, down))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        each = [rotated(builder, args[0], quarters) for quarters in range(1, QUARTERS)]
        return context.make_tuple(builder, signature.return_type, each)

    return types.UniTuple(kind, QUARTERS - 1)(kind), generate


@or_plain(intrinsic)
def sum_of_quarters(_: Any, words: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        firsts = range(0, QUARTERS * LANES, LANES)
        quarters = (_picked(builder, args[0], range(first, first + LANES)) for first in firsts)
        return functools.reduce(builder.add, quarters)

    return _NUMBERS(_WORDS), generate


@or_plain(intrinsic)
def read_words(_: Any, record: Any) -> Any:
    """Read a record of int16: the first quarter of each word, then the second, and so on."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(args[0], _WORDS.vector.as_pointer()), align=2)

    return (_WORDS(record), generate) if record.size == 2 * QUARTERS * LANES else None


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array, first = context.make_array(signature.args[0])(context, builder, args[0]), args[1]
    if context.enable_boundscheck:
        last = builder.add(first, first.type(LANES - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    return builder.bitcast(builder.gep(array.data, [first]), _NUMBERS.vector.as_pointer())


@or_plain(intrinsic)
def read_numbers(_: Any, shorts: Any, first: Any) -> Any:
    """Read from an array of int16, from `first` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=2)

    return (_NUMBERS(shorts, types.int64), generate) if shorts.dtype == types.int16 else None


@or_plain(intrinsic)
def write_numbers(_: Any, shorts: Any, first: Any, numbers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=2)

    signature = types.none(shorts, types.int64, _NUMBERS)
    return (signature, generate) if shorts.dtype == types.int16 else None
