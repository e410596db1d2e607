"""SplitMix64 (Steele, Lea and Flood, 2014) is a generator small enough to live inside each game."""

import numpy as np

from rummy_env.errors import optional_seed
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits, lowest_bit

RNG = np.dtype([("counter", "u8")], align=True)

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


def generators(seed: object, count: int) -> Array:
    """Return independent generators. The first ones are the same whatever the count."""
    return np.random.SeedSequence(optional_seed(seed)).generate_state(count, np.uint64).view(RNG)


@kernel
def random_word(rng: Record) -> np.uint64:
    rng.counter += _STEP
    word = rng.counter
    word = (word ^ (word >> np.uint64(30))) * _MIX_1
    word = (word ^ (word >> np.uint64(27))) * _MIX_2
    return word ^ (word >> np.uint64(31))


@kernel
def random_below(rng: Record, limit: int) -> int:
    return int(np.int64(random_word(rng) >> np.uint64(32)) * limit >> 32)


@kernel
def random_bit(rng: Record, bits: int) -> int:
    """Return the position of one of the set bits, uniformly at random."""
    for _ in range(random_below(rng, count_bits(bits))):
        bits &= bits - 1
    return lowest_bit(bits)


@kernel
def shuffle(rng: Record, items: Array, count: int) -> None:
    for last in range(count - 1, 0, -1):
        other = random_below(rng, last + 1)
        items[last], items[other] = items[other], items[last]
