"""This runs kernels as plain Python, under NUMBA_DISABLE_JIT=1, for debuggers and coverage.

Kernels keep their code. Arrays are wrapped, so that a record's fields are attributes
and a narrow integer is read as a whole one, as in compiled code: in numpy, `1 << np.int8(40)` is 0.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

import numba
import numpy as np

IS_CHOSEN = bool(numba.config.DISABLE_JIT)

_WORD = 2**64 - 1


class _Array:
    def __init__(self, array: Any) -> None:
        self.data, self.shape = array, array.shape

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: Any) -> Any:
        return _read(self.data[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.data[index] = _fitted(value, self.data.dtype)

    def __iter__(self) -> Iterator[Any]:
        return map(_read, self.data)

    def __repr__(self) -> str:
        return repr(self.data)


class _Record:
    """`vars` has only the numpy record, so that any name can be a field's."""

    _data: Any

    def __init__(self, record: Any) -> None:
        vars(self)["_data"] = record

    def __getattr__(self, name: str) -> Any:
        if name not in self._data.dtype.fields:
            raise AttributeError(name)
        return _read(self._data[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._data[name] = _fitted(value, self._data.dtype[name])

    def __dir__(self) -> Sequence[str]:
        return self._data.dtype.names

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={getattr(self, name)!r}' for name in dir(self))})"


def _read(value: Any) -> Any:
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.ndarray):
        return _Array(value)
    if isinstance(value, np.generic) and value.dtype != np.uint64:  # Generators count on that.
        return value.item()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*map(_read, value))
    return value


def _fitted(value: Any, dtype: np.dtype[Any]) -> Any:
    """Compiled code keeps the low bits of a number that is too large for its place."""
    return np.uint64(int(value) & _WORD).astype(dtype) if dtype.kind in "iu" else value


_KERNEL_GLOBALS: dict[str, dict[str, Any]] = {}
"""This has each module's globals as kernels see them: tables of numbers are wrapped like any
array."""
_UNREAD: dict[str, dict[str, Any]] = {}
"""These modules may still have been running when their kernels were made."""


def kernel(function: Callable[..., Any], is_inlined: bool = True) -> Any:
    module = function.__module__
    _UNREAD[module] = function.__globals__
    own = _KERNEL_GLOBALS.setdefault(module, {"__name__": module})
    twin = FunctionType(function.__code__, own, None, function.__defaults__, function.__closure__)
    return functools.update_wrapper(twin, function)


def entry_point(function: Callable[..., Any]) -> Any:
    body = kernel(function)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        for module, names in list(_UNREAD.items()):
            _KERNEL_GLOBALS[module] |= {name: _read(value) for name, value in names.items()}
            _UNREAD.pop(module, None)
        with np.errstate(over="ignore"):
            return body(*map(_read, args))

    return call


_numba_type = functools.cache(numba.from_dtype)


def switch(chosen: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda record, *args: chosen(_numba_type(record._data.dtype))(record, *args)


# What `intrinsics.py`, `lanes.py` and `vectors.py` write as instructions, and explain.


def count_bits(bits: int) -> int:
    return (int(bits) & _WORD).bit_count()


def lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


def highest_bit(bits: int) -> int:
    return (int(bits) & _WORD).bit_length() - 1


def each_bit(bits: int) -> Iterator[int]:
    left = int(bits) & _WORD
    while left:
        yield lowest_bit(left)
        left &= left - 1


def _bytes_of(record: _Record) -> Any:
    return np.asarray(record._data).reshape(1).view(np.int8)


def copy_record(target: _Record, source: _Record) -> None:
    _bytes_of(target)[:] = _bytes_of(source)


def clear_record(record: _Record) -> None:
    _bytes_of(record)[:] = 0


def clear_after(record: _Record, first_field: _Record) -> None:
    _bytes_of(record)[len(_bytes_of(first_field)) :] = 0


def local_record(dtype: np.dtype[Any]) -> Callable[[], Any]:
    return lambda: _Record(np.frombuffer(bytearray(dtype.itemsize), dtype)[0])


def _as_bits(marks: Any) -> int:
    return np.packbits(marks, bitorder="little").view("<i8").item()


def bytes_above(record: _Record, floor: int) -> int:
    return _as_bits(_bytes_of(record) > floor)


def floats_above_zero(floats: _Array, first: int) -> int:
    return _as_bits(floats.data[first : first + 64] > 0)


def sum_of_bytes(record: _Record, bits: int, more_bits: int) -> int:
    return _bytes_of(record)[[*each_bit(bits), *each_bit(more_bits)]].sum().item()


def add_quarters(target: _Record, source: _Record) -> None:
    _bytes_of(target)[:] = np.pad(_bytes_of(source).reshape(4, 16).sum(0), (0, 48))


def clear_floats(floats: _Array) -> None:
    floats.data[:] = 0


def copy_strided(
    source: _Array, first: int, step: int, target: _Array, start: int, count: int
) -> None:
    target.data[start : start + count] = source.data[first::step][:count]


def gather(source: _Array, first: int, offsets: _Array, target: _Array, start: int) -> None:
    target.data[start : start + len(offsets)] = source.data[first:][offsets.data]


def prefetch(array: _Array) -> None:
    pass


def byte_spreader(stretches: Sequence[range]) -> Callable[..., None]:
    places = np.concatenate(stretches)

    def spread(floats: _Array, first: int, record: _Record, scale: float) -> None:
        floats.data[first : first + len(places)] = _bytes_of(record)[places] * np.float32(scale)

    return spread


def byte_squasher(count: int, half: int) -> Callable[..., None]:
    def squash(floats: _Array, first: int, record: _Record) -> None:
        numbers = _bytes_of(record)[:count].astype(float)
        floats.data[first : first + count] = numbers / (numbers + half)

    return squash


def bit_spreader(count: int) -> Callable[..., None]:
    def spread(floats: _Array, first: int, bits: int) -> None:
        floats.data[first : first + count] = [bits >> place & 1 for place in range(count)]

    return spread


def stream(source: _Array, target: _Array) -> None:
    room = np.lib.stride_tricks.as_strided(target.data, (source.data.size,))
    room[:] = source.data.ravel()


def finish_streaming() -> None:
    pass


minimum, maximum = np.minimum, np.maximum


def in_every_lane(number: int) -> Any:
    return np.full(16, number, np.int64)


def _quarters_of(words: Any) -> Any:
    return np.asarray(words, np.int64)[..., None].view(np.uint16)


def rotations(words: Any) -> tuple[Any, ...]:
    rotated = (_quarters_of(words).take(np.arange(4) - n, -1).view(np.int64) for n in (1, 2, 3))
    return tuple(each.item() if each.ndim == 1 else each[:, 0] for each in rotated)


def sum_of_quarters(words: Any) -> Any:
    return _quarters_of(words).sum(-1, np.int64)


def read_words(record: _Record) -> Any:
    return _bytes_of(record).view(np.int16).reshape(4, 16).T.copy().view(np.int64)[:, 0]


def read_numbers(shorts: _Array, first: int) -> Any:
    return shorts.data[first : first + 16].astype(np.int64)


def write_numbers(shorts: _Array, first: int, numbers: Any) -> None:
    shorts.data[first : first + 16] = numbers


def larger(one: float, other: float) -> float:
    return one if one > other else other


def multiply_add(one: float, other: float, total: float) -> float:
    return one * other + total


def nonzero_bits(matrix: _Array, row: int, first: int) -> int:
    return sum(1 << int(n) for n in np.flatnonzero(matrix.data[row, first : first + 64]))


def partial_product(lanes: int, is_transposed: bool) -> Callable[..., None]:
    def compute(left: _Array, right: _Array, out: _Array, base: _Array, *numbers: Any) -> None:
        row, base_row, column, first, bits, floor = numbers
        terms, columns = [first + n for n in each_bit(bits)], slice(column, column + lanes)
        factors = left.data[terms, row] if is_transposed else left.data[row, terms]
        sums = base.data[base_row, columns] + factors @ right.data[terms, columns]
        out.data[row, columns] = np.maximum(sums, floor)

    return compute
