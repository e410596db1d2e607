"""Operations on lanes against their plain versions, which NUMBA_DISABLE_JIT=1 runs."""

import numba
import numpy as np
import pytest

from rummy_env.jit import lanes, plain

WORDS = np.dtype([("quarters", "i2", (4, 16))])
LOW_BITS = 0x0FFF_0FFF_0FFF_0FFF


def every_operation(version):
    read_words, read, write = version.read_words, version.read_numbers, version.write_numbers
    minimum, maximum, total = version.minimum, version.maximum, version.sum_of_quarters
    rotations, in_every_lane = version.rotations, version.in_every_lane

    def operate(records, shorts, word, out):
        words, one, other = read_words(records[0]), read(shorts, 0), read(shorts, 7)
        first, second, third = rotations(words)
        results = (
            total(words & word) + total(~word & first) - total(second & ~third),
            total(words >> 2 & LOW_BITS & word) + total((third << 1 | word) & LOW_BITS & first),
            one * other - 3 * one + (5 - other),
            one << 2 | other >> 1,
            minimum(one, other) + maximum(one - 9, 0) + in_every_lane(4),
            (one > other) + 2 * (one <= 6) + 4 * (one == other) + 8 * (6 <= other),  # noqa: SIM300
        )
        for number in range(len(results)):
            write(out, 1 + 16 * number, results[number])
        return rotations(word)

    return operate


@pytest.fixture(scope="module")
def compiled():
    return numba.njit(every_operation(lanes), boundscheck=True)


def arguments(seed):
    rng, records = np.random.default_rng(seed), np.zeros(1, WORDS)
    records["quarters"] = rng.integers(2**12, size=(4, 16))
    word = int(rng.integers(-(2**63), 2**63))
    return records, rng.integers(12, size=23, dtype=np.int16), word, np.full(98, -1, np.int16)


def test_they_do_what_the_plain_versions_do(compiled):
    slow = plain.entry_point(every_operation(plain))
    for seed in range(100):
        ours, theirs = arguments(seed), arguments(seed)
        assert compiled(*ours) == slow(*theirs)
        np.testing.assert_array_equal(ours[-1], theirs[-1])


def test_bounds_checks_reach_them(compiled):
    records, shorts, word, out = arguments(0)
    for too_short in [(shorts[:22], word, out), (shorts, word, out[:96])]:
        with pytest.raises(IndexError):
            compiled(records, *too_short)
