"""One step of a batch that keeps a history."""

from collections.abc import Sequence

import numpy as np

from rummy_env.core.batch_step import NO_ACTIONS, BatchStep
from rummy_env.core.states import States
from rummy_env.engine.drivers import Report
from rummy_env.events import watching
from rummy_env.jit import Array


class WatchedStep:
    """As a `BatchStep`, which it leaves only the looking to."""

    def __init__(
        self, states: States, parts: Sequence[Array], actions: Array, deals_again: bool
    ) -> None:
        assert states.logs
        size, watched = len(states.records), (states.script, states.logs, states.all_rows)
        self._orders = (states.records, actions, deals_again, *watched)
        self._rewards, self._is_done = np.zeros((size, states.setup.players)), np.zeros(1, bool)
        self._reasons, self._statuses = np.zeros(size, np.int8), np.empty(size, np.int8)
        self._look = BatchStep(states, parts, NO_ACTIONS, deals_again=False)

    def finish(self) -> Report:
        rewards, reasons, statuses = self._rewards, self._reasons, self._statuses
        watching.step(*self._orders, rewards, reasons, statuses, self._is_done)
        return self._look.finish()._replace(rewards=rewards, reasons=reasons, statuses=statuses)
