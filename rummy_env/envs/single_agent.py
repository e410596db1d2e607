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
    remembers,
)
from rummy_env.core.game import Game, game_from_states
from rummy_env.core.seating import NO_AGENT, SeatedGames
from rummy_env.core.setup import Setup
from rummy_env.core.states import MoveResults, States, game_count
from rummy_env.core.view import Views, with_history
from rummy_env.engine.records import STILL_PLAYING, Status, blank_records
from rummy_env.engine.rng import generators
from rummy_env.errors import IllegalMove, InvalidInput, one_of
from rummy_env.events.history import Field, history_length, history_requested
from rummy_env.jit import Array, entry_point

_ILLEGAL_MODES = ("retry", "raise", "forfeit")
_MASKS_IGNORED = (
    "This is a second illegal action, so the policy seems to ignore the action mask. Give it "
    "action_masks(): for MaskablePPO, use evaluate_policy and MaskableEvalCallback from "
    'sb3_contrib.common.maskable. With illegal="forfeit", an illegal action loses the episode'
)
FORCED_ACTION = 0
"""This is the only action offered to a learner whose episode ended before its first move."""

_PLAYING = Status.PLAYING.value
_FORFEIT = -1
"""This end reason is the last of their names."""
_NO_LIMIT = 2**63 - 1

_EPISODE = np.dtype(
    [
        ("steps", "i8"),  # of the learner
        ("earned", "f8"),  # the learner's rewards in those steps
        ("pending_reward", "f8"),  # from the hands that have ended since the learner's last move
        ("pending_reason", "i1"),  # why the last of those hands ended
        ("status", "i1"),  # by the rules alone
        ("is_over", "?"),  # by the rules or a forfeit, and the learner has been told
        ("is_finished", "?"),  # over, or cut off by `max_steps` and still showing its moves
    ],
    align=True,
)
"""This is the learner's account of one episode. A deal clears it."""


@entry_point("environments")
def _close_step(
    episodes: Array,
    illegal: Array,
    forfeits: bool,
    worst_reward: float,
    max_steps: int,
    rewards: Array,
    reasons: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Count a step of the learner's, and report it in the last four arrays, which must come in
    cleared. The same work in numpy would slow the Gymnasium environment by 47%."""
    for row in range(len(episodes)):
        episode = episodes[row]
        if episode.is_finished:
            continue
        if not illegal[row]:
            rewards[row], reasons[row] = episode.pending_reward, episode.pending_reason
            episode.pending_reward, episode.pending_reason = 0.0, STILL_PLAYING
            terminated[row] = episode.status == Status.TERMINATED
            truncated[row] = episode.status == Status.TRUNCATED
        elif forfeits:
            rewards[row], reasons[row], terminated[row] = worst_reward, _FORFEIT, True
        episode.steps += 1
        episode.earned += rewards[row]
        episode.is_over = terminated[row] or truncated[row]
        if episode.steps >= max_steps:
            truncated[row] = True
        episode.is_finished = terminated[row] or truncated[row]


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
        self.setup, self._worst_reward = setup, setup.worst_reward
        self._max_steps = _NO_LIMIT if max_steps is None else int(max_steps)
        self._illegal = one_of("illegal mode", illegal, _ILLEGAL_MODES)
        self._opponent = RandomAgent() if opponent is None else as_agent(opponent)
        self._remembers = remembers(self._opponent)
        states = States.undealt(setup, count, seed=None)
        states.keep_history(kept)
        super().__init__(states, [], np.zeros((count, setup.players), np.intp))
        self.seats = np.zeros(count, np.int64)
        self._episodes = blank_records(_EPISODE, count)
        self.is_dealt = False
        self._has_retried = np.zeros(count, bool)
        """These games have had an illegal action since they were last seeded. Gymnasium's checker
        seeds a game, and then repeats an action that it drew in another position, so the first
        illegal action must not raise."""
        self._reason_names = np.array([*setup.end_reasons, "forfeit"], object)
        self._views: Views | None = None
        self._seat_rng = np.random.default_rng(0)
        self._seat_rng_states: list[Any] = []
        self._streams = np.zeros(count, np.intp)
        """Games that were seeded together share a stream: an opponent in `agents`, and the state
        of the generator that draws the learner's seats."""
        self._add_streams([None], states.all_rows, 0)

    @property
    def finished(self) -> Array:
        """These games have reported the end of their episodes."""
        return self._episodes["is_finished"]

    @property
    def steps(self) -> Array:
        """The learner has made this many steps in each episode."""
        return self._episodes["steps"]

    @property
    def earned(self) -> Array:
        """This is the sum of the learner's rewards in each episode."""
        return self._episodes["earned"]

    def copy(self) -> "SingleAgentGames":
        twin = SingleAgentGames.__new__(SingleAgentGames)
        twin.__dict__ = vars(self).copy()
        twin.states, twin.agents = self.states.copy(), [agent._branch() for agent in self.agents]
        twin.seats, twin.seating = self.seats.copy(), self.seating.copy()
        twin._episodes = np.frombuffer(bytearray(self._episodes.tobytes()), _EPISODE)
        twin._has_retried, twin._streams = self._has_retried.copy(), self._streams.copy()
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
        self._abandon(rows)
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
        self._abandon(rows)
        self.states.deal(rows)
        streams = self._streams[rows]
        for stream in np.bincount(streams).nonzero()[0].tolist():
            own = rows[streams == stream]
            self._seat_rng.bit_generator.state = self._seat_rng_states[stream]
            self.seats[own] = seats = self._seat_rng.integers(self.setup.players, size=len(own))
            self.seating[own], self.seating[own, seats] = stream, NO_AGENT
            self._seat_rng_states[stream] = self._seat_rng.bit_generator.state
        self._episodes[rows], self.is_dealt, self._views = 0, True, None
        self.run_agents(rows)

    def _abandon(self, rows: Array) -> None:
        """Tell the opponent of those of these episodes that the rules have not ended."""
        if self._remembers and self.is_dealt:
            self.cut_off(rows)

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
        views, episodes = self.states.look(rows, self.seats[rows]), self._episodes
        (ended,) = (episodes["status"] | episodes["is_over"])[rows].nonzero()
        if len(ended):
            views._masks[ended] = 0
            views._masks[ended, FORCED_ACTION] = ~episodes["is_over"][rows[ended]]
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
        active, count = ~self.finished, len(actions)
        illegal = active & illegal_actions(self.views(), actions)
        if np.count_nonzero(illegal):
            self._check_illegal(illegal, actions)
        (rows,) = (active & ~illegal & (self._episodes["status"] == _PLAYING)).nonzero()
        self._views = None
        self.move(rows, actions[rows])
        self.run_agents(rows)
        rewards, reasons = np.zeros(count), np.zeros(count, np.intp)
        terminated, truncated = np.zeros(count, bool), np.zeros(count, bool)
        terms = (self._illegal == "forfeit", self._worst_reward, self._max_steps)
        _close_step(self._episodes, illegal, *terms, rewards, reasons, terminated, truncated)
        if self._remembers:
            self._abandon(np.flatnonzero(terminated | truncated))
        return LearnerStep(rewards, terminated, truncated, illegal, self._reason_names[reasons])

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

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        episodes, own = self._episodes, results.rewards[np.arange(len(rows)), self.seats[rows]]
        episodes["pending_reward"][rows] += own
        episodes["pending_reason"][rows] = results.reasons
        episodes["status"][rows] = results.statuses
