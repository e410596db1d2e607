"""A learner trains on these games. It may hold one side of a game, or all of them."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.players.adapters.program import without_forfeits
from agents.players.network.win_probability import WinProbability, standings_of, win_shares
from agents.seeds import next_seed
from rummy_env import Agent, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_AGENT,
    MoveResults,
    SeatedGames,
    States,
    Status,
    history_requested,
    own_instance,
    release,
    spec_of,
)

LEARNER = NO_AGENT

HandEnds = list[tuple[Array, Array]]
"""Each entry has some games whose hand ended, and their rewards, with a column for each seat."""


class Opponent(NamedTuple):
    agent: Agent | None
    """None stands for the learner itself, which then learns from every seat."""
    share: float


class TrainingGames(SeatedGames):
    """Each step makes one of the learner's moves in every game, whichever seat that is from."""

    views: Views
    """These are the views of the learner's seats to move. The attribute is missing before `reset`,
    after `close`, and after an opponent has failed in the middle of a step."""

    def __init__(
        self,
        setup: Setup,
        count: int,
        opponents: Sequence[Opponent],
        seed: int | None,
        stall_penalty: float = 0.0,
        rule_changes: Mapping[str, Any] = {},
    ) -> None:
        stalls = np.array([reason in spec_of(setup).stall_reasons for reason in setup.end_reasons])
        self._penalty_by_reason = stalls * (stall_penalty if setup.reward == "points" else 0.0)
        self.setup, self._rng = setup, np.random.default_rng(seed)
        agents = [
            without_forfeits(own_instance(agent, next_seed(self._rng)))
            for agent, _ in opponents
            if agent is not None
        ]
        seating = np.full((count, setup.players), LEARNER)
        super().__init__(States.undealt(setup, count, seed), agents, seating)
        bounds = np.cumsum([share for _, share in opponents])
        self._bounds = bounds / bounds[-1]
        is_agent = np.array([agent is not None for agent, _ in opponents])
        self._agent_indices = np.where(is_agent, is_agent.cumsum() - 1, LEARNER)
        self._win_probs = np.zeros((count, setup.players))
        self._sides = np.zeros(count, np.int64)
        self._returns, self._lengths = np.zeros(count), np.zeros(count, np.int64)
        self._is_dealt = False
        self.win_model = WinProbability(setup.players, count, rule_changes)
        self.hand_ends: HandEnds = []
        """These hands ended in the last step, in this order."""
        self.episode_ends: dict[int, tuple[float, int]] = {}
        """These games' episodes ended in the last step. Each has the game's own return for one of
        the learner's sides, chosen at random, and the learner's decisions from all its seats."""

    def reset(self, history: int = 0) -> None:
        """Deal every game, with a history at least as long as the learner needs."""
        self._abandon_episodes()
        self.states.keep_history(max([history, *map(history_requested, self.agents)]))
        self._deal(self.states.all_rows)
        self._is_dealt = True
        self._run_opponents()

    def step(self, actions: Array) -> None:
        """Make the learner's moves, which must be legal, and then the opponents' moves."""
        self.hand_ends, self.episode_ends = [], {}
        self._lengths += 1
        del self.views
        self.move(self.states.all_rows, actions)
        self._run_opponents()

    def close(self) -> None:
        """End the episodes in play, and release the opponents, which may hold processes."""
        with contextlib.ExitStack() as stack:
            for agent in self.agents:
                stack.callback(release, agent)
            self._abandon_episodes()

    def _abandon_episodes(self) -> None:
        vars(self).pop("views", None)
        if self._is_dealt:
            self._is_dealt = False
            self.cut_off(self.states.all_rows)

    def _deal(self, rows: Array) -> None:
        self.states.deal(rows)
        self._win_probs[rows] = 1 / self.setup.players
        drawn = self._bounds.searchsorted(self._rng.random((len(rows), 1)), side="right")
        self.seating[rows] = self._agent_indices[drawn]
        side = self._sides[rows] = self._rng.integers(self.setup.sides, size=len(rows))
        self._returns[rows], self._lengths[rows] = 0, 0
        for first in range(0, self.setup.players, self.setup.sides):
            self.seating[rows, first + side] = LEARNER

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        self._returns[rows] += results.rewards[np.arange(len(rows)), self._sides[rows]]
        rewards = results.rewards - self._penalty_by_reason[results.reasons, None]
        is_over = results.statuses != Status.PLAYING.value
        if rewards_win_probability(self.setup):
            rewards = self._win_probability_gain(rows, is_over)
        self.hand_ends.append((rows, rewards))
        if len(over := rows[is_over]):
            ends = zip(self._returns[over].tolist(), self._lengths[over].tolist(), strict=True)
            # A game's second episode in one step has ended before the learner could move in it.
            self.episode_ends = dict(zip(over.tolist(), ends, strict=True)) | self.episode_ends
            self._deal(over)

    def _win_probability_gain(self, rows: Array, is_over: Array) -> Array:
        match, players = self.states.match, self.setup.players
        standings = standings_of(match, players, rows)
        shares = win_shares(match["winners"][rows, :players])
        self.win_model.record(rows, standings, is_over, shares)
        after = np.where(is_over[:, None], shares, self.win_model.predict(standings))
        gain, self._win_probs[rows] = after - self._win_probs[rows], after
        return gain

    def _run_opponents(self) -> None:
        self.run_agents(self.states.all_rows)
        self.views = self.states.look(self.states.all_rows)


def rewards_win_probability(setup: Setup) -> bool:
    """Return whether a hand's reward is its change in the probability of winning the match."""
    return setup.reward == "win" and setup.episode == "match"
