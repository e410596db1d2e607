"""Machine-level operations against their plain versions, which NUMBA_DISABLE_JIT=1 runs."""

import numba
import numpy as np
import pytest

from rummy_env.jit import intrinsics, plain

BYTES = np.dtype([("of", "i1", (64,))])


def word(rng):
    return int(rng.integers(-(2**63), 2**63))


def record(rng, dtype, low, high):
    records = np.zeros(1, dtype)
    records["of"] = rng.integers(low, high, 64)
    return records


def floats(rng, count):
    return rng.choice(np.array([0, 0, -1, 1e-9, 0.5, 1], np.float32), count)


def strided(rng):
    first, step, start, count = rng.integers([0, 1, 0, 8], [50, 54, 9, 60]).tolist()
    source = rng.random(first + step * (count - 1) + 1, np.float32)
    return source, first, step, floats(rng, start + count + 9), start, count


def scattered(rng):
    first, start, count = rng.integers([0, 0, 8], [50, 9, 60]).tolist()
    offsets = rng.integers(0, 200, count, np.uint32)
    return (
        rng.random(first + 200, np.float32),
        first,
        offsets,
        floats(rng, start + count + 9),
        start,
    )


def nested(rng):
    dtype = np.dtype([("first", BYTES), ("rest", "i1", (21,))])
    return (rng.integers(1, 128, 3 * dtype.itemsize, np.int8).view(dtype),)


CASES = {
    "bytes_above": (
        lambda f, a: f(a[0][0], a[1]),
        lambda rng: (record(rng, BYTES, -128, 128), int(rng.integers(-128, 128))),
    ),
    "floats_above_zero": (lambda f, a: f(*a), lambda rng: (floats(rng, 80), int(rng.integers(17)))),
    "sum_of_bytes": (
        lambda f, a: f(a[0][0], a[1], a[2]),
        lambda rng: (record(rng, BYTES, 0, 128), word(rng), word(rng)),
    ),
    "add_quarters": (
        lambda f, a: f(a[0][0], a[1][0]),
        lambda rng: (record(rng, BYTES, 0, 128), record(rng, BYTES, 0, 32)),
    ),
    "clear_floats": (lambda f, a: f(a[0][a[1] : a[2]]), lambda rng: (floats(rng, 80), 3, 70)),
    "copy_strided": (lambda f, a: f(*a), strided),
    "gather": (lambda f, a: f(*a), scattered),
    "clear_after": (lambda f, a: f(a[0][1], a[0][1].first), nested),
    "prefetch": (
        lambda f, a: f(a[0][a[1] :]),
        lambda rng: (floats(rng, 80), int(rng.integers(81))),
    ),
}
"""For each operation, how to call it with some arguments, and how to draw those."""


def compiled(name):
    call, operation = numba.njit(CASES[name][0], inline="always"), getattr(intrinsics, name)
    return numba.njit(lambda *args: call(operation, args), boundscheck=True)


@pytest.mark.parametrize("name", CASES)
def test_it_does_what_the_plain_version_does(name):
    (call, draw), fast = CASES[name], compiled(name)
    slow = plain.entry_point(lambda *args: call(getattr(plain, name), args))
    for seed in range(200):
        ours, theirs = (draw(np.random.default_rng(seed)) for _ in range(2))
        assert fast(*ours) == slow(*theirs)
        assert all(map(np.array_equal, ours, theirs))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("floats_above_zero", (np.zeros(80, np.float32)[:70], 7)),
        ("copy_strided", (np.zeros(80, np.float32)[:15], 1, 2, np.zeros(8, np.float32), 0, 8)),
        ("copy_strided", (np.zeros(8, np.float32), 0, 1, np.zeros(80, np.float32)[:8], 1, 8)),
        ("copy_strided", (np.zeros(80, np.float32), 8, 1, np.zeros(80, np.float32), 8, 7)),
        ("gather", (np.zeros(80, "f4")[:8], 1, np.arange(8, dtype="u4"), np.zeros(8, "f4"), 0)),
        ("gather", (np.zeros(8, "f4"), 0, np.arange(8, dtype="u4"), np.zeros(80, "f4")[:8], 1)),
    ],
)
def test_bounds_checks_reach_it(name, arguments):
    with pytest.raises(IndexError):
        compiled(name)(*arguments)


@pytest.mark.parametrize("version", [intrinsics, plain])
def test_squashed_bytes_are_the_nearest_floats(version):
    squash = version.byte_squasher(15, 2)
    wrap = numba.njit if version is intrinsics else plain.entry_point
    write = wrap(lambda out, records: squash(out, 3, records[0]))
    for first in range(113):
        out, records = np.full(20, -1, np.float32), np.zeros(1, BYTES)
        records["of"][0, :15] = counts = range(first, first + 15)
        write(out, records)
        assert out.tolist() == [-1] * 3 + [np.float32(n / (n + 2)) for n in counts] + [-1] * 2
