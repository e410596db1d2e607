"""In these games a learner plays one seat, and an agent plays all the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rummy_env.core.agent import (
    RandomAgent,
    as_agent,
    check_actions,
    illegal_actions,
)
from rummy_env.core.game import Game, game_from_states
from rummy_env.core.seating import NO_AGENT, SeatedGames
from rummy_env.core.setup import Setup
from rummy_env.core.states import MoveResults, States, game_count
from rummy_env.core.view import Views, with_history
from rummy_env.engine.records import Status
from rummy_env.engine.rng import generators
from rummy_env.errors import IllegalMove, InvalidInput, one_of
from rummy_env.events.history import Field, history_length, history_requested
from rummy_env.jit import Array

_ILLEGAL_MODES = ("retry", "raise", "forfeit")
_MASKS_IGNORED = (
    "This is a second illegal action, so the policy seems to ignore the action mask. Give it "
    "action_masks(): for MaskablePPO, use evaluate_policy and MaskableEvalCallback from "
    'sb3_contrib.common.maskable. With illegal="forfeit", an illegal action loses the episode'
)
FORCED_ACTION = 0
"""This is the only action offered to a learner whose episode ended before its first move."""

_PER_GAME = (
    *("seats", "seating", "finished", "steps", "earned"),
    *("_is_over", "_pending_rewards", "_reasons", "_streams", "_has_retried"),
)


def observation_spaces(setup: Setup, history: int) -> dict[str, Any]:
    parts: dict[str, Any] = {"observation": spaces.Box(0, 1, (setup.observation_size,), np.float32)}
    # A zip of stable-baselines3 keeps the spaces, and so records the rules that it trained on.
    parts["observation"].rummy_env = {"game": setup.game, "options": setup.options}
    if history:
        limits = np.iinfo(np.int16)
        parts["history"] = spaces.Box(limits.min, limits.max, (history, len(Field)), np.int16)
    return parts


class LearnerStep(NamedTuple):
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    reasons: Array
    """Each entry names why a hand ended in this step, or is None."""


class SingleAgentGames(SeatedGames):
    """This is the core of the Gymnasium and SB3 environments. It never deals again by itself.

    An environment changes a `copy`, and keeps that only once the whole step or reset is done. So
    neither an opponent's error nor Ctrl-C leaves the games between two of the learner's moves.
    """

    def __init__(
        self,
        setup: Setup,
        count: int,
        opponent: Any,
        illegal: str,
        history: int,
        max_steps: int | None = None,
    ) -> None:
        self.history = history_length(history)
        kept = max(self.history, history_requested(opponent))
        count = game_count("num_envs", count, setup, kept)
        self.setup, self._max_steps = setup, max_steps
        self._illegal = one_of("illegal mode", illegal, _ILLEGAL_MODES)
        self._opponent = RandomAgent() if opponent is None else as_agent(opponent)
        states = States.undealt(setup, count, seed=None)
        states.keep_history(kept)
        super().__init__(states, [], np.zeros((count, setup.players), np.intp))
        self.seats = np.zeros(count, np.int64)
        self.finished = np.ones(count, bool)
        self.steps, self.earned = np.zeros(count, np.int64), np.zeros(count)
        """These count the learner's steps and rewards in this episode."""
        self.is_dealt = False
        self._is_over = self.finished.copy()
        """The rules or a forfeit ended these games. A game that `max_steps` cut off still shows its
        moves."""
        self._has_retried = np.zeros(count, bool)
        """These games have had an illegal action since they were last seeded. Gymnasium's checker
        seeds a game, and then repeats an action that it drew in another position, so the first
        illegal action must not raise."""
        self._pending_rewards = np.zeros(count)
        self._reasons = np.zeros(count, np.int8)
        self._reason_names = np.array([*setup.end_reasons, "forfeit"], object)
        self._views: Views | None = None
        self._seat_rng = np.random.default_rng(0)
        self._seat_rng_states: list[Any] = []
        self._streams = np.zeros(count, np.intp)
        """Games that were seeded together share a stream: an opponent in `agents`, and the state
        of the generator that draws the learner's seats."""
        self._add_streams([None], states.all_rows, 0)

    def copy(self) -> "SingleAgentGames":
        twin = SingleAgentGames.__new__(SingleAgentGames)
        vars(twin).update(vars(self), **{name: getattr(self, name).copy() for name in _PER_GAME})
        twin.states = self.states.copy()
        twin.agents = [agent._branch() for agent in self.agents]
        twin._seat_rng_states = self._seat_rng_states.copy()
        return twin

    def seed(self, seed: int | None, rows: Array) -> None:
        """Seed these games' deals, their learner's seats and their opponent's choices."""
        self.states.records["deal_rng"][rows] = generators(seed, len(self.seats))[rows]
        self._add_streams([seed], rows, 0)

    def seed_each(self, seeds: Sequence[int], rows: Array) -> None:
        """Seed each game so that it plays as it would if it were alone, with its own seed."""
        for row, seed in zip(rows, seeds, strict=True):
            self.states.records["deal_rng"][row] = generators(seed, 1)[0]
        self._add_streams(seeds, rows, np.arange(len(rows)))

    def _add_streams(self, seeds: Sequence[int | None], rows: Array, places: Any) -> None:
        """Give each of these games the stream of `seeds[place]`, and drop the unused streams."""
        agents, rng_states = list(self.agents), self._seat_rng_states.copy()
        self._has_retried[rows] = False
        self._streams[rows] = len(agents) + places
        for rng in map(np.random.default_rng, seeds):
            agents.append(self._opponent.with_seed(int(rng.integers(2**63))))
            rng_states.append(rng.bit_generator.state)
        used, self._streams = np.unique(self._streams, return_inverse=True)
        self.agents = [agents[stream] for stream in used]
        self._seat_rng_states = [rng_states[stream] for stream in used]
        self.seating = np.where(self.seating == NO_AGENT, NO_AGENT, self._streams[:, None])

    def deal(self, rows: Array) -> None:
        if not len(rows):
            return
        self.states.deal(rows)
        streams = self._streams[rows]
        for stream in np.bincount(streams).nonzero()[0].tolist():
            own = rows[streams == stream]
            self._seat_rng.bit_generator.state = self._seat_rng_states[stream]
            self.seats[own] = seats = self._seat_rng.integers(self.setup.players, size=len(own))
            self.seating[own], self.seating[own, seats] = stream, NO_AGENT
            self._seat_rng_states[stream] = self._seat_rng.bit_generator.state
        self.finished[rows] = self._is_over[rows] = False
        self._pending_rewards[rows], self._reasons[rows] = 0.0, 0
        self.steps[rows], self.earned[rows], self.is_dealt = 0, 0.0, True
        self._views = None
        self.run_agents(rows)

    def views(self) -> Views:
        """Return the learner's view of each game."""
        if self._views is None:
            if not self.is_dealt:
                raise InvalidInput("call reset() before anything else")
            self._views = self.views_of(self.states.all_rows)
        return self._views

    def sampling_masks(self) -> Array | None:
        """Return the masks for `action_space.sample()`. Where an illegal action forfeits, it may
        draw any."""
        return self.views()._masks if self.is_dealt and self._illegal != "forfeit" else None

    def views_of(self, rows: Array) -> Views:
        views, is_over = self.states.look(rows, self.seats[rows]), self._is_over[rows]
        views._masks[is_over] = 0
        views._masks[~is_over & ~self._is_playing()[rows], FORCED_ACTION] = 1
        return with_history(views, self.history)

    def observations(self, views: Views) -> Any:
        """Return a row for each view: in an array, or with a history in a dict of arrays."""
        if not self.history:
            return views.observation
        return {"observation": views.observation, "history": views.history}

    def observations_by_env(self, views: Views) -> Any:
        """Return the same observations, one for each view."""
        if not self.history:
            return views.observation
        return [
            {"observation": o, "history": h}
            for o, h in zip(views.observation, views.history, strict=True)
        ]

    @property
    def observation_space(self) -> spaces.Space[Any]:
        parts = observation_spaces(self.setup, self.history)
        return spaces.Dict(parts) if self.history else parts["observation"]

    def game(self, row: int) -> Game:
        self.views()
        return game_from_states(self.states.take([row]), history=self.history)

    def step(self, actions: Array) -> LearnerStep:
        """Finished games ignore their actions, and report nothing."""
        views, active = self.views(), ~self.finished
        illegal = active & illegal_actions(views, actions)
        if illegal.any():
            self._check_illegal(illegal, actions)
        moved, forfeited = active & ~illegal, illegal & (self._illegal == "forfeit")
        rows = np.flatnonzero(moved & self._is_playing())
        self._views = None
        self.move(rows, actions[rows])
        self.run_agents(rows)
        rewards = np.where(
            moved, self._pending_rewards, np.where(forfeited, self.setup.worst_reward, 0.0)
        )
        reasons = self._reason_names[np.where(forfeited, -1, self._reasons * moved)]
        self._pending_rewards[moved], self._reasons[moved] = 0.0, 0
        self.steps += active
        self.earned += rewards
        statuses = self.states.match["status"]
        terminated = forfeited | moved & (statuses == Status.TERMINATED.value)
        truncated = moved & (statuses == Status.TRUNCATED.value)
        self._is_over |= terminated | truncated
        if self._max_steps is not None:
            truncated |= active & (self.steps >= self._max_steps)
        self.finished |= terminated | truncated
        return LearnerStep(rewards, terminated, truncated, illegal, reasons)

    def _check_illegal(self, illegal: Array, actions: Array) -> None:
        """Raise, unless these games forfeit or may try again."""
        if self._illegal == "forfeit":
            return
        may_retry = self._illegal == "retry"
        rows = np.flatnonzero(illegal & self._has_retried if may_retry else illegal)
        try:
            check_actions(self.views()._take(rows), actions[rows], rows)
        except IllegalMove as error:
            raise IllegalMove(f"{error}. {_MASKS_IGNORED}" if may_retry else str(error)) from None
        self._has_retried |= illegal

    def _is_playing(self) -> Array:
        return self.states.match["status"] == Status.PLAYING.value

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        self._pending_rewards[rows] += results.rewards[np.arange(len(rows)), self.seats[rows]]
        self._reasons[rows] = results.reasons
