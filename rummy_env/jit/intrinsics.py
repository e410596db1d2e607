"""This adds the few machine-level operations that numba lacks, through its extension interface."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model

from rummy_env.jit import plain

_NOT_POISON = ir.Constant(ir.IntType(1), 0)
_FLOATS = types.float32[::1]
_BLOCK = 8
"""A vector register holds this many floats."""
_LANES = 64
"""There is one lane for each bit of a word."""
_LINE = 64
"""A line of the processor's cache has this many bytes."""
_STACK_ALIGNMENT = 32
"""This aligns the whole frame for vectors. LLVM raises no slot's alignment above it, so our records
stay aligned whichever of them share one."""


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
    """Copy memory, since plain assignment of a record compiles to one move per byte."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memcpy(builder, args[0], args[1], size, 1)

    return (types.none(target, source), generate) if target == source else None


@or_plain(intrinsic)
def clear_record(_: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)

    return types.none(record), generate


@or_plain(intrinsic)
def clear_after(_: Any, record: Any, first_field: Any) -> Any:
    """Clear all of a record but its first field, which is a record too."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        rest = cgutils.pointer_add(builder, args[0], first_field.size)
        size = context.get_constant(types.intp, record.size - first_field.size)
        cgutils.memset(builder, rest, size, 0)

    return types.none(record, first_field), generate


@or_plain(intrinsic)
def clear_floats(_: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)

    return types.none(_FLOATS), generate


def _copy_in_blocks(
    context: Any, builder: Any, arrays: Any, start: Any, count: Any, place: Callable[..., Any]
) -> None:
    """Copy `count` floats, eight to a store. `place(at, lane)` finds float number `at + lane`."""
    source, target = (context.make_array(_FLOATS)(context, builder, array) for array in arrays)
    block, number = ir.VectorType(ir.FloatType(), _BLOCK), count.type
    last_block = builder.sub(count, number(block.count))
    if context.enable_boundscheck:
        last = builder.add(start, builder.sub(count, number(1)))
        cgutils.do_boundscheck(context, builder, last_block, count)
        cgutils.do_boundscheck(context, builder, last, target.nitems)

    def copy_block(at: Any) -> None:
        values = block(None)
        for lane in map(number, range(block.count)):
            base, offset = place(at, lane)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, builder.add(base, offset), source.nitems)
            value = builder.load(builder.gep(builder.gep(source.data, [base]), [offset]))
            values = builder.insert_element(values, value, lane)
        write = builder.gep(target.data, [builder.add(start, at)])
        builder.store(values, builder.bitcast(write, block.as_pointer()), align=4)

    with cgutils.for_range_slice(builder, number(0), last_block, number(block.count)) as (at, _):
        copy_block(at)
    copy_block(last_block)  # It may overlap the one before.


@or_plain(intrinsic)
def copy_strided(
    _: Any, source: Any, first: Any, step: Any, target: Any, start: Any, count: Any
) -> Any:
    """Set `target[start : start + count] = source[first::step][:count]`, for a count of 8 or
    more."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        source, first, step, target, start, count = args

        def place(at: Any, lane: Any) -> tuple[Any, Any]:
            return builder.add(first, builder.mul(at, step)), builder.mul(lane, step)

        _copy_in_blocks(context, builder, (source, target), start, count, place)

    whole = types.int64
    return types.none(_FLOATS, whole, whole, _FLOATS, whole, whole), generate


@or_plain(intrinsic)
def gather(_: Any, source: Any, first: Any, offsets: Any, target: Any, start: Any) -> Any:
    """Write `source[first + offsets]` to `target` from `start` on, for 8 offsets or more."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, first, offsets, target, start = args
        offsets = context.make_array(signature.args[2])(context, builder, offsets)

        def place(at: Any, lane: Any) -> tuple[Any, Any]:
            offset = builder.load(builder.gep(offsets.data, [builder.add(at, lane)]))
            return first, builder.zext(offset, first.type)

        _copy_in_blocks(context, builder, (source, target), start, offsets.nitems, place)

    return types.none(_FLOATS, types.int64, types.uint32[::1], _FLOATS, types.int64), generate


@or_plain(intrinsic)
def prefetch(_: Any, array: Any) -> Any:
    """Start bringing a contiguous array into the processor's cache, and do not wait for it."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        parts, word = context.make_array(array)(context, builder, args[0]), ir.IntType(32)
        start = builder.bitcast(parts.data, cgutils.voidptr_t)
        hint = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.VoidType(), [start.type, word, word, word]),
            "llvm.prefetch.p0",
        )
        size = builder.mul(parts.nitems, parts.itemsize)
        to_read, second_level, data = word(0), word(2), word(1)
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_LINE)) as (at, _):
            builder.call(hint, [builder.gep(start, [at]), to_read, second_level, data])

    return types.none(array), generate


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


def _load_lanes(builder: Any, pointer: Any, element: Any) -> Any:
    lanes = ir.VectorType(element, _LANES)
    return builder.load(builder.bitcast(pointer, lanes.as_pointer()), align=1)


def _lanes_above(builder: Any, args: Any, width: int) -> Any:
    record, floor = args
    values, word = _load_lanes(builder, record, ir.IntType(width)), ir.IntType(32)
    lanes = values.type
    floors = builder.insert_element(lanes(None), builder.trunc(floor, lanes.element), word(0))
    floors = builder.shuffle_vector(floors, lanes(None), ir.VectorType(word, _LANES)(None))
    return builder.bitcast(builder.icmp_signed(">", values, floors), ir.IntType(_LANES))


@or_plain(intrinsic)
def bytes_above(_: Any, record: Any, floor: Any) -> Any:
    """Return a bit for each of a record's 64 signed bytes: whether it is more than `floor`."""
    if record.size != _LANES:
        return None
    return types.int64(record, types.int64), lambda _, b, __, args: _lanes_above(b, args, 8)


@or_plain(intrinsic)
def floats_above_zero(_: Any, floats: Any, first: Any) -> Any:
    """Do the same for 64 floats of an array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, first = context.make_array(signature.args[0])(context, builder, args[0]), args[1]
        if context.enable_boundscheck:
            last = builder.add(first, first.type(_LANES - 1))
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        values = _load_lanes(builder, builder.gep(array.data, [first]), ir.FloatType())
        return builder.bitcast(builder.fcmp_ordered(">", values, values.type(None)), first.type)

    return types.int64(_FLOATS, types.int64), generate


@or_plain(intrinsic)
def sum_of_bytes(_: Any, record: Any, bits: Any, more_bits: Any) -> Any:
    """Add up those of a record's 64 bytes that `bits` marks, and those that `more_bits` does.
    None may be negative."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        values, word = _load_lanes(builder, args[0], ir.IntType(8)), ir.IntType(32)
        marks = (builder.bitcast(each, ir.VectorType(ir.IntType(1), _LANES)) for each in args[1:])
        marked = (builder.select(each, values, values.type(None)) for each in marks)
        terms = builder.zext(builder.add(*marked), ir.VectorType(word, _LANES))
        add_up = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(word, [terms.type]),
            f"llvm.vector.reduce.add.v{_LANES}i32",
        )
        return builder.zext(builder.call(add_up, [terms]), args[1].type)

    signature = types.int64(record, types.int64, types.int64)
    return (signature, generate) if record.size == _LANES else None


@or_plain(intrinsic)
def add_quarters(_: Any, target: Any, source: Any) -> Any:
    """With two records of 64 bytes: the first quarter of `target` becomes the sum of the four
    quarters of `source`, byte by byte, and the rest of it zero."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> None:
        values, size = _load_lanes(builder, args[1], ir.IntType(8)), _LANES // 4

        def picked(vector: Any, places: Sequence[int]) -> Any:
            order = ir.VectorType(ir.IntType(32), len(places))(list(places))
            return builder.shuffle_vector(vector, vector.type(None), order)

        quarters = (picked(values, range(first, first + size)) for first in range(0, _LANES, size))
        sums = functools.reduce(builder.add, quarters)
        padded = picked(sums, [min(place, size) for place in range(_LANES)])
        builder.store(padded, builder.bitcast(args[0], padded.type.as_pointer()), align=1)

    return (types.none(target, source), generate) if target.size == source.size == _LANES else None


@or_plain()
def byte_spreader(stretches: Sequence[range]) -> Callable[[Any, int, Any, Any], None]:
    """Make `spread(floats, first, record, scale)`, which writes stretches of a record's signed
    bytes one after another, times `scale`. Each stretch has 8 bytes or more."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, first, record, scale = args
        floats = context.make_array(signature.args[0])(context, builder, array)
        word = ir.IntType(32)
        source = builder.bitcast(record, ir.IntType(8).as_pointer())
        if context.enable_boundscheck:
            last = builder.add(first, first.type(sum(map(len, stretches)) - 1))
            cgutils.do_boundscheck(context, builder, last, floats.nitems)
        small, values, words = (
            ir.VectorType(kind, _BLOCK) for kind in (ir.IntType(8), ir.FloatType(), word)
        )
        scales = builder.insert_element(values(None), scale, word(0))
        scales = builder.shuffle_vector(scales, values(None), words(None))
        for stretch in stretches:
            last_block = len(stretch) - _BLOCK  # It may overlap the one before.
            for at in (*range(0, last_block, _BLOCK), last_block):
                read = builder.gep(source, [word(stretch[at])])
                write = builder.gep(floats.data, [builder.add(first, first.type(at))])
                counts = builder.load(builder.bitcast(read, small.as_pointer()), align=1)
                scaled = builder.fmul(builder.sitofp(counts, values), scales)
                builder.store(scaled, builder.bitcast(write, values.as_pointer()), align=4)
            first = builder.add(first, first.type(len(stretch)))

    def spread(_: Any, floats: Any, first: Any, record: Any, scale: Any) -> Any:
        return types.none(_FLOATS, types.int64, record, types.float32), generate

    return intrinsic(spread)


@or_plain()
def byte_squasher(count: int, half: int) -> Callable[[Any, int, Any], None]:
    """Make `squash(floats, first, record)`, which writes n / (n + `half`) for each of a record's
    first `count` bytes."""
    small, values = (ir.VectorType(kind, count) for kind in (ir.IntType(8), ir.FloatType()))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, first, record = args
        floats = context.make_array(signature.args[0])(context, builder, array)
        if context.enable_boundscheck:
            last = builder.add(first, first.type(count - 1))
            cgutils.do_boundscheck(context, builder, last, floats.nitems)
        read = builder.load(builder.bitcast(record, small.as_pointer()), align=1)
        numbers = builder.sitofp(read, values)
        squashed = builder.fdiv(numbers, builder.fadd(numbers, values([float(half)] * count)))
        write = builder.bitcast(builder.gep(floats.data, [first]), values.as_pointer())
        builder.store(squashed, write, align=4)

    def squash(_: Any, floats: Any, first: Any, record: Any) -> Any:
        return types.none(_FLOATS, types.int64, record), generate

    return intrinsic(squash)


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

    signature = types.none(_FLOATS, types.int64, types.int64)
    return intrinsic(lambda _, floats, first, bits: (signature, generate))
