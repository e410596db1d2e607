"""A hook gives each game its own kernel, however alike their records are."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pytest

from rummy_env.engine.records import game_dtypes
from rummy_env.engine.rules import Rules
from rummy_env.jit import Hook, entry_point, kernel

End = IntEnum("End", ["OUT"])


@dataclass(frozen=True)
class Original(Rules):
    pass


@dataclass(frozen=True)
class Copy(Rules):
    pass


def state_of(rules):
    return game_dtypes(rules, 2, End, hand=[], hidden=[], own=[]).state


@kernel
def one(state):
    return 1


@kernel
def two(state):
    return 2


NUMBER = Hook()
number = NUMBER.call


@entry_point("test")
def number_of(states):
    return number(states[0])


def test_two_games_with_the_same_layout_keep_their_own_kernels():
    NUMBER.register(state_of(Original), one)
    NUMBER.register(state_of(Copy), two)
    assert state_of(Original).itemsize == state_of(Copy).itemsize
    assert [number_of(np.zeros(1, state_of(rules))) for rules in (Original, Copy)] == [1, 2]


def test_a_kernel_is_never_replaced():
    hook = Hook()
    hook.register(state_of(Original), one)
    hook.register(state_of(Original), one)
    with pytest.raises(TypeError, match=r"two cannot take the place of .*one"):
        hook.register(state_of(Original), two)
