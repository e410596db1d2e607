"""The games that a learner trains on: it may hold one side of a game, or all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.players.network.win_probability import shares_won
from agents.training.envs.win_probability import Standings
from rummy_env import Agent, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_AGENT,
    MoveResults,
    SeatedGames,
    States,
    Status,
    history_requested,
    spec_of,
)

LEARNER = NO_AGENT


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


class Games(SeatedGames):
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
        agents = [
            agent.with_seed(int(self._rng.integers(2**63)))
            for agent, _ in opponents
            if agent is not None
        ]
        seating = np.full((count, setup.players), LEARNER)
        super().__init__(States.undealt(setup, count, seed), agents, seating)
        bounds = np.cumsum([share for _, share in opponents])
        self._bounds = bounds / bounds[-1]
        is_agent = np.array([agent is not None for agent, _ in opponents])
        self._codes = np.where(is_agent, is_agent.cumsum() - 1, LEARNER)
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
        self.states.keep_history(max([history, *map(history_requested, self.agents)]))
        self._deal(self.states.all_rows)
        self._let_opponents_move()

    def play(self, actions: Array) -> None:
        """The actions must be legal."""
        self.hand_ends, self.episode_ends = [], []
        self._lengths += 1
        del self.views
        self.move(self.states.all_rows, actions)
        self._let_opponents_move()

    def _deal(self, rows: Array) -> None:
        self.states.deal(rows)
        self._chances[rows] = 1 / self.setup.players
        drawn = self._bounds.searchsorted(self._rng.random((len(rows), 1)), side="right")
        self.seating[rows] = self._codes[drawn]
        side = self._sides[rows] = self._rng.integers(self.setup.sides, size=len(rows))
        self._returns[rows], self._lengths[rows] = 0, 0
        for first in range(0, self.setup.players, self.setup.sides):
            self.seating[rows, first + side] = LEARNER

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        self._returns[rows] += results.rewards[np.arange(len(rows)), self._sides[rows]]
        rewards = results.rewards - self._penalties[results.reasons, None]
        is_over = results.statuses != Status.PLAYING.value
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
        self.run_agents(self.states.all_rows)
        self.views = self.states.look(self.states.all_rows)


def pays_chances(setup: Setup) -> bool:
    return setup.reward == "win" and setup.episode == "match"
