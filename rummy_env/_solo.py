"""Games seen from one learner's seat, with an agent in all the others."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rummy_env._agent import RandomAgent, as_agent, checked_actions
from rummy_env._engine.jit import Array
from rummy_env._engine.records import Status
from rummy_env._errors import InvalidInput, one_of, whole_number
from rummy_env._setup import Setup
from rummy_env._states import States
from rummy_env._view import Views

ILLEGAL_MODES = ("raise", "forfeit")
FORCED_ACTION = 0
"""The one action offered to a learner whose episode ended before its first move."""


def observation_space(setup: Setup) -> spaces.Box:
    return spaces.Box(0, 1, (setup.observation_size,), np.float32)


class SoloOutcome(NamedTuple):
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    reasons: Array
    """The name of why a hand ended in this step, or None."""


class SoloGames:
    """The core of the Gymnasium and SB3 environments. It never deals again by itself."""

    def __init__(self, setup: Setup, count: int, opponent: Any, illegal: str) -> None:
        count = whole_number("num_envs", count, 1)
        self.setup = setup
        self._forfeits = one_of("illegal mode", illegal, ILLEGAL_MODES) == "forfeit"
        self._opponent = RandomAgent() if opponent is None else as_agent(opponent)
        self.states = States.undealt(setup, count, seed=None)
        self.seats = np.zeros(count, np.int64)
        self.finished = np.ones(count, bool)
        self._owed = np.zeros(count)
        self._reasons = np.zeros(count, np.int8)
        self._reason_names = np.array([*setup.end_reasons, "forfeit"], object)
        self._views: Views | None = None
        self._is_dealt = False
        self.seed(None)

    def seed(self, seed: int | None) -> None:
        """The deals, the learner's seats and the opponent's choices all follow from one seed."""
        self.states.seed(seed)
        self._rng = np.random.default_rng(seed)
        self._opponent = self._opponent.with_seed(int(self._rng.integers(2**63)))

    def deal(self, rows: Array) -> None:
        self.states.deal(rows)
        self.seats[rows] = self._rng.integers(self.setup.players, size=len(rows))
        self.finished[rows], self._owed[rows], self._reasons[rows] = False, 0.0, 0
        self._is_dealt = True
        self._let_opponents_move(rows)

    def views(self) -> Views:
        """The learner's view of each game."""
        if self._views is None:
            if not self._is_dealt:
                raise InvalidInput("call reset() before anything else")
            self._views = self.states.look(self.states.all_rows, self.seats)
            self._views._masks[self.finished] = 0
            self._views._masks[~self.finished & ~self._is_playing(), FORCED_ACTION] = 1
        return self._views

    def final_observations(self, rows: Array) -> Array:
        return self.states.look(rows, self.seats[rows]).observation

    def step(self, actions: Array) -> SoloOutcome:
        """Finished games ignore their actions, and report nothing."""
        views, active = self.views(), ~self.finished
        illegal = active & ~views._are_legal(actions)
        if illegal.any() and not self._forfeits:
            rows = np.flatnonzero(illegal)
            views._take(rows)._check(actions[rows], rows)
        rows = np.flatnonzero(active & ~illegal & self._is_playing())
        self._advance(rows, actions[rows])
        self._let_opponents_move(rows)
        rewards = np.where(illegal, self.setup.worst_reward, self._owed)
        reasons = self._reason_names[np.where(illegal, -1, self._reasons)]
        self._owed[:], self._reasons[:] = 0.0, 0
        statuses = self.states.match["status"]
        terminated = illegal | active & (statuses == Status.TERMINATED.value)
        truncated = active & ~illegal & (statuses == Status.TRUNCATED.value)
        self.finished |= terminated | truncated
        return SoloOutcome(rewards, terminated, truncated, illegal, reasons)

    def _is_playing(self) -> Array:
        return self.states.match["status"] == Status.PLAYING.value

    def _advance(self, rows: Array, actions: Array) -> None:
        rewards, reasons, _ = self.states.advance(rows, actions)
        ended = np.flatnonzero(reasons)
        rows = rows[ended]
        self._owed[rows] += rewards[ended, self.seats[rows]]
        self._reasons[rows] = reasons[ended]

    def _let_opponents_move(self, rows: Array) -> None:
        self._views = None
        while True:
            rows = rows[(self._is_playing() & (self.states.to_move != self.seats))[rows]]
            if not len(rows):
                return
            views = self.states.look(rows)
            self._advance(rows, checked_actions(self._opponent, "the opponent", views, rows))
