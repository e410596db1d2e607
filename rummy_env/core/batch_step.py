"""These classes make one step of a whole batch, on several threads."""

from collections.abc import Sequence

import numpy as np

from rummy_env.core.states import States
from rummy_env.engine import drivers
from rummy_env.engine.records import unset_records
from rummy_env.events import recording
from rummy_env.jit import Array
from rummy_env.threads import Lock, run_all

NO_ACTIONS = np.empty(0, np.int64)


class BatchStep:
    """This plays the actions, if there are any, and observes every game. Each part has a thread.

    A copy of the games would make a step slow, so one that is interrupted is not undone: `finish`
    is called again, and does only what is left.
    """

    def __init__(
        self, states: States, parts: Sequence[Array], actions: Array, deals_again: bool
    ) -> None:
        setup, size = states.setup, len(states.records)
        self._layout = layout = setup._layouts[setup.observation]
        self._records, self._parts = states.records, parts
        self._orders = (actions, deals_again)
        self._locks, self._are_done = [Lock() for _ in parts], np.zeros(len(parts), bool)
        self._out = drivers.Report(
            rewards=np.zeros((size, setup.players)),
            reasons=np.zeros(size, np.int8),
            statuses=np.empty(size, np.int8),
            seats=np.empty(size, np.int64),
            views=unset_records(setup._spec.dtypes.view, size),
            masks=np.empty((size, len(setup.actions)), np.int8),
            mask_copies=np.empty((size, len(setup.actions)), np.int8),
            observations=np.empty((size, layout.size), np.float32),
        )

    def finish(self) -> drivers.Report:
        run_all(self._finish_part, range(len(self._parts)))
        return self._out

    def _finish_part(self, part: int) -> None:
        rows, out = self._parts[part], self._out
        staging = self._layout.staging_for(out.observations)
        orders = (*self._orders, *self._layout.encode_arguments())
        with self._locks[part]:  # A thread of the interrupted call may still be at it.
            drivers.step(self._records, rows, *orders, staging, out, self._are_done[part:])


class LoggedBatchStep:
    """This steps a batch that keeps a history, and then lets a `BatchStep` look at the games."""

    def __init__(
        self, states: States, parts: Sequence[Array], actions: Array, deals_again: bool
    ) -> None:
        assert states.logs
        size, watched = len(states.records), (states.recorder_inputs, states.logs, states.all_rows)
        self._orders = (states.records, actions, deals_again, *watched)
        self._rewards, self._is_done = np.zeros((size, states.setup.players)), np.zeros(1, bool)
        self._reasons, self._statuses = np.zeros(size, np.int8), np.empty(size, np.int8)
        self._look = BatchStep(states, parts, NO_ACTIONS, deals_again=False)

    def finish(self) -> drivers.Report:
        rewards, reasons, statuses = self._rewards, self._reasons, self._statuses
        recording.step(*self._orders, rewards, reasons, statuses, self._is_done)
        return self._look.finish()._replace(rewards=rewards, reasons=reasons, statuses=statuses)
