"""The few machine-level operations that numba lacks, by its interface for extensions."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model

from rummy_env.jit import plain

_NOT_POISON = ir.Constant(ir.IntType(1), 0)
_STACK_ALIGNMENT = 16
"""The most that LLVM raises a slot to. Our records stay aligned whichever of them share one."""


def or_plain(compiled: Callable[[Any], Any] = lambda function: function) -> Callable[[Any], Any]:
    """Decorate with `compiled`, or with the compiler off take the namesake in `plain.py`."""
    return (lambda function: getattr(plain, function.__name__)) if plain.IS_CHOSEN else compiled


@or_plain(intrinsic)
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@or_plain(intrinsic)
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], _NOT_POISON)


@or_plain(intrinsic)
def highest_bit(_: Any, bits: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _NOT_POISON))

    return types.int64(types.int64), generate


class _BitIterator(types.SimpleIteratorType):
    pass


_BIT_ITERATOR = _BitIterator("BitIterator", types.int64)


@register_model(_BitIterator)
class _BitIteratorModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, [("left", types.EphemeralPointer(types.int64))])


@or_plain(intrinsic)
def each_bit(_: Any, bits: Any) -> Any:
    """Iterate over the positions of the set bits, lowest first."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        iterator = context.make_helper(builder, _BIT_ITERATOR)
        iterator.left = cgutils.alloca_once_value(builder, args[0])
        return iterator._getvalue()

    return _BIT_ITERATOR(types.int64), generate


@lower_builtin("iternext", _BIT_ITERATOR)
def _next_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, _BIT_ITERATOR, args[0])
    left = builder.load(iterator.left)
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), iterator.left)
    bit_and_validity = context.make_helper(builder, signature.return_type)
    bit_and_validity.first = builder.cttz(left, _NOT_POISON)
    bit_and_validity.second = cgutils.is_not_null(builder, left)
    return bit_and_validity._getvalue()


@or_plain(intrinsic)
def copy_record(_: Any, target: Any, source: Any) -> Any:
    """A memory copy; plain assignment of a record compiles to one move per byte."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memcpy(builder, args[0], args[1], size, 1)

    return (types.none(target, source), generate) if target == source else None


@or_plain(intrinsic)
def clear_record(_: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)

    return types.none(record), generate


STREAM_FLOATS = 4
"""`stream` moves so many at once, and needs its target aligned to them."""


@or_plain(intrinsic)
def stream(_: Any, source: Any, target: Any) -> Any:
    """Copy all of `source` straight to memory, past the processor's caches."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        first, second = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip((source, target), args, strict=True)
        )
        vectors = ir.VectorType(ir.FloatType(), STREAM_FLOATS).as_pointer()
        start, step = first.nitems.type(0), first.nitems.type(STREAM_FLOATS)
        with cgutils.for_range_slice(builder, start, first.nitems, step) as (index, _):
            read, write = (
                builder.bitcast(builder.gep(array.data, [index]), vectors)
                for array in (first, second)
            )
            store = builder.store(builder.load(read, align=4), write, align=4 * STREAM_FLOATS)
            store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    return types.none(source, target), generate


@or_plain(intrinsic)
def finish_streaming(_: Any) -> Any:
    return types.none(), lambda _, builder, *__: builder.fence("seq_cst") and None


@or_plain()
def local_record(dtype: np.dtype[Any]) -> Callable[[], Any]:
    """Make a function that gives an unset record on its caller's stack. Never return one."""
    record = numba.from_dtype(dtype)

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():  # numba's own way would clear it, byte by byte.
            memory = builder.alloca(context.get_data_type(record))
        memory.align = _STACK_ALIGNMENT
        return memory

    return intrinsic(lambda _: (record(), generate))


@or_plain(intrinsic)
def bytes_above(_: Any, record: Any, floor: Any) -> Any:
    """A bit for each of a record's 64 signed bytes: whether it is more than `floor`."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        lanes, word = ir.VectorType(ir.IntType(8), 64), ir.IntType(32)
        floors = builder.insert_element(lanes(None), builder.trunc(args[1], lanes.element), word(0))
        floors = builder.shuffle_vector(floors, lanes(None), ir.VectorType(word, 64)(None))
        values = builder.load(builder.bitcast(args[0], lanes.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_signed(">", values, floors), ir.IntType(64))

    return (types.int64(record, types.int64), generate) if record.size == 64 else None


@or_plain()
def byte_spreader(stretches: Sequence[range]) -> Callable[[Any, int, Any, Any], None]:
    """Make `spread(floats, first, record, scale)`, which writes stretches of a record's signed
    bytes one after another, times `scale`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, first, record, scale = args
        floats = context.make_array(signature.args[0])(context, builder, array)
        word = ir.IntType(32)
        source = builder.bitcast(record, ir.IntType(8).as_pointer())
        if context.enable_boundscheck:
            last = builder.add(first, first.type(sum(map(len, stretches)) - 1))
            cgutils.do_boundscheck(context, builder, last, floats.nitems)
        for stretch in stretches:
            small, values, words = (
                ir.VectorType(kind, len(stretch)) for kind in (ir.IntType(8), ir.FloatType(), word)
            )
            scales = builder.insert_element(values(None), scale, word(0))
            scales = builder.shuffle_vector(scales, values(None), words(None))
            read = builder.bitcast(builder.gep(source, [word(stretch.start)]), small.as_pointer())
            write = builder.bitcast(builder.gep(floats.data, [first]), values.as_pointer())
            scaled = builder.fmul(builder.sitofp(builder.load(read, align=1), values), scales)
            builder.store(scaled, write, align=4)
            first = builder.add(first, first.type(len(stretch)))

    def spread(_: Any, floats: Any, first: Any, record: Any, scale: Any) -> Any:
        return types.none(types.float32[::1], types.int64, record, types.float32), generate

    return intrinsic(spread)


@or_plain()
def bit_spreader(count: int) -> Callable[[Any, int, int], None]:
    """Make `spread(floats, first, bits)`, which writes `count` bits as 0.0 and 1.0.

    It uses vector instructions and no branch, which is several times faster than a loop.
    """
    word = ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, first, bits = args
        floats = context.make_array(signature.args[0])(context, builder, array)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(
                context, builder, builder.add(first, first.type(count - 1)), floats.nitems
            )
        for start in range(0, count, word.width):
            lanes = min(word.width, count - start)
            words, values = ir.VectorType(word, lanes), ir.VectorType(ir.FloatType(), lanes)
            part = builder.trunc(builder.lshr(bits, bits.type(start)), word)
            spread = builder.shuffle_vector(
                builder.insert_element(words(None), part, word(0)), words(None), words(None)
            )
            spread = builder.and_(
                builder.lshr(spread, words(list(range(lanes)))), words([1] * lanes)
            )
            target = builder.gep(floats.data, [builder.add(first, first.type(start))])
            builder.store(
                builder.sitofp(spread, values),
                builder.bitcast(target, values.as_pointer()),
                align=4,
            )

    signature = types.none(types.float32[::1], types.int64, types.int64)
    return intrinsic(lambda _, floats, first, bits: (signature, generate))
