"""For a single game, Python's calls and objects cost far more than the rules do. So a `Game` keeps
bare arrays between its moves, and makes a `States` or a `View` only when it is asked for one. To
make those at every move would slow the AEC loop by 20%."""

import functools
from typing import Any

from numpy import dtype, empty, frombuffer

from rummy_env.core.setup import Setup
from rummy_env.core.states import States
from rummy_env.engine import drivers
from rummy_env.engine.staging import NO_STAGING
from rummy_env.jit import Array
from rummy_env.jit.dispatch import FixedTypes

Moment = tuple[Array, int, Array, Array]
"""This is a game between two moves: its state, and the mover's seat, view and mask. The state and
the view are arrays of one record."""

_MASK, _OBSERVATION = dtype("int8"), dtype("float32")


def moment_of(states: States) -> Moment:
    views = states.look(states.all_rows)
    return states.records, views._seats.item(), views._records, views._masks[0]


class Stepper:
    """This moves and observes single games of one setup.

    With `FixedTypes`, the AEC loop with planes runs 14% faster than with plain calls.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._actions = setup, len(setup.actions)
        _, self._state, self._view = setup._spec.dtypes
        self._state_size, self._view_size = self._state.itemsize, self._view.itemsize
        self._layout = layout = setup._layouts[setup.observation]
        self._shape = (1, layout.size)
        # Card rows need new scratch space for each call, since threads share a stepper.
        self._arguments = None if layout.rows else layout.encode_arguments()
        self._move, self._encode = FixedTypes(drivers.move), FixedTypes(drivers.encode)

    def move(self, before: Array, action: int) -> tuple[Moment, int]:
        """Play a legal action on a copy of a state. Also return why the hand ended, if it did."""
        state = frombuffer(bytearray(self._state_size), self._state)
        view = frombuffer(bytearray(self._view_size), self._view)
        mask = empty(self._actions, _MASK)
        reason, seat = self._move.call(before, action, state, view, mask)
        return (state, seat, view, mask), reason

    def encode(self, view: Array) -> Array:
        """Return a new observation of the view in a `Moment`."""
        out = empty(self._shape, _OBSERVATION)
        if out.size:
            offsets, with_features, row_plan = self._arguments or self._layout.encode_arguments()
            self._encode.call(view, offsets, with_features, row_plan, NO_STAGING, out)
        return out[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return stepper_for, (self._setup,)


@functools.lru_cache(maxsize=64)
def stepper_for(setup: Setup) -> Stepper:
    return Stepper(setup)
