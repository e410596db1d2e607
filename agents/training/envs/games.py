"""The games that a learner trains on: it may hold one side of a game, or all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.players.network.win_probability import shares_won
from agents.training.envs.win_probability import Standings
from rummy_env import Agent, Setup, Views
from rummy_env.core.agent import checked_actions
from rummy_env.core.keys import history_requested
from rummy_env.core.setup import spec_of
from rummy_env.core.states import States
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
    """One column a seat. In a match for the win, what the hand did to the chance of winning."""


class EpisodeEnds(NamedTuple):
    """For one of the learner's seats. Where it holds every side, that is drawn at random."""

    games: Array
    returns: Array
    """The game's own rewards, summed over the hand or the match."""
    lengths: Array
    """The learner's decisions, from all of its seats."""


class Games:
    """Each step makes one of the learner's moves in every game, whichever seat that is from."""

    views: Views
    """Of the learner's seat that is to move in each game. There are none before `start`, or after
    an opponent has failed in the middle of a step."""

    def __init__(
        self,
        setup: Setup,
        count: int,
        opponents: Sequence[Opponent],
        seed: int | None,
        stall_penalty: float = 0.0,
    ) -> None:
        stalls = np.array([reason in spec_of(setup).stall_reasons for reason in setup.end_reasons])
        self._penalties = stalls * stall_penalty * (setup.reward == "points")
        """By the code of a hand's ending."""
        self.setup, self._rng = setup, np.random.default_rng(seed)
        self._opponents = [
            None if agent is None else agent.with_seed(int(self._rng.integers(2**63)))
            for agent, _ in opponents
        ]
        bounds = np.cumsum([share for _, share in opponents])
        self._bounds = bounds / bounds[-1]
        self._codes = np.array(
            [LEARNER if agent is None else code for code, (agent, _) in enumerate(opponents)]
        )
        self.states = States.undealt(setup, count, seed)
        self._seating = np.full((count, setup.players), LEARNER)
        self._chances = np.zeros((count, setup.players))
        self._sides = np.zeros(count, np.int64)
        self._returns, self._lengths = np.zeros(count), np.zeros(count, np.int64)
        self.episode_ends: list[EpisodeEnds] = []
        """Of the last step."""
        self.standings = Standings(count, setup.players)
        self.hand_ends: list[HandEnds] = []
        """What the last step paid every seat, in the order in which the hands ended."""

    def start(self, history: int = 0) -> None:
        """Deal every game, with a history at least as long as the learner needs."""
        self.states.keep_history(max(history, *map(history_requested, self._opponents)))
        self._deal(self.states.all_rows)
        self._let_opponents_move()

    def play(self, actions: Array) -> None:
        """The actions must be legal."""
        self.hand_ends, self.episode_ends = [], []
        self._lengths += 1
        del self.views
        self._advance(self.states.all_rows, actions)
        self._let_opponents_move()

    def _deal(self, rows: Array) -> None:
        self.states.deal(rows)
        self._chances[rows] = 1 / self.setup.players
        drawn = self._bounds.searchsorted(self._rng.random((len(rows), 1)), side="right")
        self._seating[rows] = self._codes[drawn]
        side = self._sides[rows] = self._rng.integers(self.setup.sides, size=len(rows))
        self._returns[rows], self._lengths[rows] = 0, 0
        for first in range(0, self.setup.players, self.setup.sides):
            self._seating[rows, first + side] = LEARNER

    def _advance(self, rows: Array, actions: Array) -> None:
        rewards, reasons, statuses = self.states.advance(rows, actions)
        ended = np.flatnonzero(reasons)
        if not len(ended):
            return
        self._returns[rows[ended]] += rewards[ended, self._sides[rows[ended]]]
        rows, rewards = rows[ended], rewards[ended] - self._penalties[reasons[ended], None]
        is_over = statuses[ended] != Status.PLAYING.value
        if pays_chances(self.setup):
            rewards = self._gain_in_chances(rows, is_over)
        self.hand_ends.append(HandEnds(rows, rewards))
        if len(over := rows[is_over]):
            self.episode_ends.append(EpisodeEnds(over, self._returns[over], self._lengths[over]))
            self._deal(over)

    def _gain_in_chances(self, rows: Array, is_over: Array) -> Array:
        match, players = self.states.match, self.setup.players
        totals = match["totals"][rows, :players]
        shares = shares_won(match["winners"][rows, :players])
        self.standings.note(rows, totals, is_over, shares)
        after = np.where(is_over[:, None], shares, self.standings.chances(totals))
        gain, self._chances[rows] = after - self._chances[rows], after
        return gain

    def _let_opponents_move(self) -> None:
        states, rows = self.states, self.states.all_rows
        while True:
            codes = self._seating[rows, states.to_move[rows]]
            rows, codes = rows[codes != LEARNER], codes[codes != LEARNER]
            if not len(rows):
                self.views = states.look(states.all_rows)
                return
            actions = np.empty(len(rows), np.int64)
            for code, opponent in enumerate(self._opponents):
                if opponent is not None and len(turn := np.flatnonzero(codes == code)):
                    views = states.look(rows[turn])
                    actions[turn] = checked_actions(opponent, "the opponent", views, rows[turn])
            self._advance(rows, actions)


def pays_chances(setup: Setup) -> bool:
    return setup.reward == "win" and setup.episode == "match"
