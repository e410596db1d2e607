"""The games that a learner trains on: it may hold one side of a game, or all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from agents.players.network.inputs import Inputs
from agents.players.network.value_unit import WIN_SCALE
from agents.training.policy import WEIGHT
from agents.training.vec_env import NativeVecEnv, StepResult
from agents.training.win_chances import Standings
from rummy_env import Agent, Setup
from rummy_env.core.agent import checked_actions
from rummy_env.core.memory import history_wanted
from rummy_env.core.states import States
from rummy_env.core.view import check_actions, masks_of
from rummy_env.engine.records import Status
from rummy_env.jit import Array

LEARNER = -1


class Opponent(NamedTuple):
    agent: Agent | None
    """None is the learner itself, which then learns from every seat."""
    share: float
    """Of the episodes."""


class HandEnds(NamedTuple):
    games: Array
    rewards: Array
    """One column a seat."""


class Table(NativeVecEnv):
    """Each step makes one of the learner's moves in every game, whichever seat that is from.

    Observations are the rows that the network reads. A game is `done` when a hand ends, in a match
    too, since the next hand's cards are luck.
    """

    def __init__(
        self,
        setup: Setup,
        inputs: Inputs,
        count: int,
        opponents: Sequence[Opponent],
        points_scale: float,
        seed: int,
    ) -> None:
        self.setup, self._inputs, self._points_scale = setup, inputs, points_scale
        self._rng = np.random.default_rng(seed)
        self._opponents = [
            None if agent is None else agent.with_seed(int(self._rng.integers(2**63)))
            for agent, _ in opponents
        ]
        bounds = np.cumsum([share for _, share in opponents])
        self._bounds = bounds / bounds[-1]
        self._codes = np.array(
            [LEARNER if agent is None else code for code, (agent, _) in enumerate(opponents)]
        )
        self._states = States.undealt(setup, count, seed)
        self._states.keep_history(max(map(history_wanted, self._opponents)))
        self._seating = np.full((count, setup.players), LEARNER)
        self._chances = np.zeros((count, setup.players))
        self.standings = Standings(count, setup.players)
        self.seats = np.zeros(count, np.int64)
        """The seat that each observation is for."""
        self.hand_ends: list[HandEnds] = []
        """What the last step paid every seat, in the order in which the hands ended."""
        rows = spaces.Box(0, len(setup.cards), (self.row_size,), np.float32)
        super().__init__(count, rows, spaces.Discrete(len(setup.actions)))

    @property
    def row_size(self) -> int:
        return self._inputs.size + 1

    def reset(self) -> Array:
        self._deal(self._states.all_rows)
        self._let_opponents_move()
        return self._observe()

    def action_masks(self) -> Array:
        return masks_of(self._views).view(bool)

    def play(self, actions: Array) -> Array:
        """A step without its checks and its report, for actions drawn from the masks."""
        self.hand_ends = []
        self._advance(self._states.all_rows, actions)
        self._let_opponents_move()
        return self._observe()

    def step_wait(self) -> StepResult:
        check_actions(self._views, self._actions, self._states.all_rows)
        movers, observations = self.seats, self.play(self._actions)
        rewards, dones = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        for games, paid in reversed(self.hand_ends):
            rewards[games], dones[games] = paid[np.arange(len(games)), movers[games]], True
        return observations, rewards, dones, [{}] * self.num_envs

    def _deal(self, rows: Array) -> None:
        self._states.deal(rows)
        self._chances[rows] = 1 / self.setup.players
        drawn = self._bounds.searchsorted(self._rng.random((len(rows), 1)), side="right")
        self._seating[rows] = self._codes[drawn]
        side = self._rng.integers(self.setup.sides, size=len(rows))
        for first in range(0, self.setup.players, self.setup.sides):
            self._seating[rows, first + side] = LEARNER

    def _advance(self, rows: Array, actions: Array) -> None:
        rewards, reasons, statuses = self._states.advance(rows, actions)
        ended = np.flatnonzero(reasons)
        if not len(ended):
            return
        rows, rewards, is_over = (
            rows[ended],
            rewards[ended],
            statuses[ended] != Status.PLAYING.value,
        )
        if self.setup.reward == "points":
            rewards /= self._points_scale
        elif self.setup.episode == "match":
            rewards = WIN_SCALE * self._gain_in_chances(rows, is_over)
        self.hand_ends.append(HandEnds(rows, rewards))
        if is_over.any():
            self._deal(rows[is_over])

    def _gain_in_chances(self, rows: Array, is_over: Array) -> Array:
        match, players = self._states.match, self.setup.players
        totals, winners = match["totals"][rows, :players], match["winners"][rows, :players]
        winners = np.where(winners.any(axis=1, keepdims=True), winners, 1)
        shares = winners / winners.sum(axis=1, keepdims=True)
        self.standings.note(rows, totals, is_over, shares)
        after = np.where(is_over[:, None], shares, self.standings.chances(totals))
        gain, self._chances[rows] = after - self._chances[rows], after
        return gain

    def _let_opponents_move(self) -> None:
        states, rows = self._states, self._states.all_rows
        while True:
            codes = self._seating[rows, states.to_move[rows]]
            rows, codes = rows[codes != LEARNER], codes[codes != LEARNER]
            if not len(rows):
                return
            actions = np.empty(len(rows), np.int64)
            for code, opponent in enumerate(self._opponents):
                if opponent is not None and len(turn := np.flatnonzero(codes == code)):
                    views = states.look(rows[turn])
                    actions[turn] = checked_actions(opponent, "the opponent", views, rows[turn])
            self._advance(rows, actions)

    def _observe(self) -> Array:
        self._views = views = self._states.look(self._states.all_rows)
        self.seats = views.seat
        rows = self._inputs.read(views, spare=self.row_size - self._inputs.size)
        rows[:, WEIGHT] = 1
        return rows
