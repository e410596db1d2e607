"""How often a learner makes each kind of move, so that a habit that locks in can be seen."""

import numpy as np

from rummy_env import Setup
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import count_bits, each_bit


class MoveCounts:
    """Counts only the decisions that offer more than one kind."""

    def __init__(self, setup: Setup) -> None:
        self._kinds = list(dict.fromkeys(action.kind for action in setup.actions))
        self._kind_of = np.array([self._kinds.index(action.kind) for action in setup.actions])
        self._made, self._offered = np.zeros((2, len(self._kinds)), np.int64)
        self.add(np.empty((0, 0), bool), np.empty(0, np.int64))

    def add(self, masks: Array, actions: Array) -> None:
        _count(masks.view(np.int8), actions, self._kind_of, self._made, self._offered)

    def take_shares(self) -> dict[str, float]:
        """For each kind that was on offer since the last call, how often it was then made."""
        counts = zip(self._kinds, self._made.tolist(), self._offered.tolist(), strict=True)
        self._made[:] = self._offered[:] = 0
        return {kind: made / offered for kind, made, offered in counts if offered}


@entry_point("learner")
def _count(masks: Array, actions: Array, kind_of: Array, made: Array, offered: Array) -> None:
    for index in range(len(masks)):
        mask, kinds = masks[index], 0
        for action in range(len(mask)):
            kinds |= mask[action] << kind_of[action]
        if count_bits(kinds) > 1:
            made[kind_of[actions[index]]] += 1
            for kind in each_bit(kinds):
                offered[kind] += 1
