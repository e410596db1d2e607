"""A `Batch` steps many games together."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.agent import Agent, as_agent, check_actions
from rummy_env.core.batch_step import NO_ACTIONS, BatchStep, LoggedBatchStep
from rummy_env.core.game import Game, game_from_states
from rummy_env.core.indices import marked_rows, rows_named
from rummy_env.core.keys import new_episodes
from rummy_env.core.seating import NO_AGENT, SeatedGames
from rummy_env.core.setup import Setup, with_observation
from rummy_env.core.states import (
    MoveResults,
    States,
    as_actions,
    game_count,
    random_actions,
)
from rummy_env.core.view import Views
from rummy_env.engine.drivers import Report
from rummy_env.engine.records import Status
from rummy_env.engine.rng import generators
from rummy_env.engine.staging import keep_freed_memory
from rummy_env.errors import InvalidInput, flag, length, of_kind, shown, whole_number
from rummy_env.events.history import history_length, history_requested
from rummy_env.events.rows import joined_logs, latest
from rummy_env.jit import Array
from rummy_env.jit.intrinsics import STREAM_FLOATS
from rummy_env.threads import Lock, commit, cores

_MIN_FLOATS_PER_THREAD = 500_000
"""A thread gets at least this many floats of observations. Less is not worth waking it for."""


class Step(NamedTuple):
    """A step returns these new arrays, with one row for each game."""

    observation: Array
    """This float32 array has the observation of the seat to move."""
    action_mask: Array
    """This int8 array is 1 for each legal action."""
    seat: Array
    """This is the seat to move."""
    reward: Array
    """This float32 array has this step's rewards, with one column for each seat."""
    terminated: Array
    truncated: Array
    end_reason: Array
    """These int8 codes index `setup.end_reasons`. A code is 0 unless this step ended a hand."""


class Batch:
    """A batch holds `size` games, and each step moves the seat to move in every game. `options` are
    those of `Setup`.

    With `autoreset`, a finished game is dealt again in the same step: the reward and flags are the
    old episode's, the observation the new one's. Without it, a finished game keeps its flag and an
    empty mask, and ignores its action, until `reset(where=...)` deals it again.

    With `history=N`, its `views()` have each seat's last N events.

    `threads` changes no result. By default there is one a core, if the batch is large enough.

    A step or a reset that is interrupted has happened in all games or in none, and `views()` says
    where they stand. Calls from several threads take turns.
    """

    def __init__(
        self,
        game: str,
        size: int,
        *,
        seed: int | None = None,
        autoreset: bool = True,
        threads: int | None = None,
        history: int = 0,
        **options: Any,
    ) -> None:
        setup, history = Setup(game, **options), history_length(history)
        states = States.undealt(setup, game_count("size", size, setup, history), seed)
        states.keep_history(history)
        self._adopt(states, generators(seed, size + 1)[size:], autoreset, threads)

    def _adopt(self, states: States, rng: Array, autoreset: bool, threads: int | None) -> None:
        self.setup, self._threads = states.setup, threads
        self.autoreset = flag("autoreset", autoreset)
        if threads is None:
            floats = len(states.records) * self.setup.observation_size
            threads = max(1, min(cores(), floats // _MIN_FLOATS_PER_THREAD))
        self._parts = _parts(states.all_rows, whole_number("threads", threads, 1))
        keep_freed_memory()
        self._states, self._rng = states, rng
        self._views: Views | None = None
        self._lock = Lock()
        self._unfinished: Callable[[], Report] | None = None
        """Once this is set, the step or reset has happened. Whoever comes next completes it."""

    @classmethod
    def of(
        cls,
        games: Sequence[Game],
        *,
        seed: int | None = None,
        autoreset: bool = False,
        threads: int | None = None,
        history: int | None = None,
        observation: str | None = None,
    ) -> "Batch":
        """Return a batch with copies of games with the same options, ready to step. A game may come
        several times.

        `seed` is for `random_actions`; each copy plays on as its game would. `history` and
        `observation` are the games' own unless you give others.
        """
        states = _gather(games, history, observation)
        return batch_from_states(states, generators(seed, 1), autoreset, threads, cls)

    def __len__(self) -> int:
        return len(self._states.records)

    def reset(self, seed: int | None = None, *, where: Any = None) -> Step:
        """Deal all games again, or those that the booleans in `where` mark. Only they take the
        seed."""
        with self._lock:
            if where is not None or self._unfinished:
                self.views()
            states, rng = self._states, self._rng
            rows = states.all_rows if where is None else marked_rows(where, len(self))
            dealt = states.take(rows)
            if seed is not None:
                rngs = generators(seed, len(self) + 1)
                dealt.seed(rngs[rows])
                rng = rngs[len(self) :]
            dealt.deal(dealt.all_rows)
            look = BatchStep(states, self._parts, NO_ACTIONS, deals_again=False)

            def replace_games() -> Report:
                states.put(rows, dealt)
                return look.finish()

            commit((self, {"_unfinished": replace_games, "_rng": rng}))
            return self._finish(replace_games)

    def step(self, actions: Any) -> Step:
        """Play one action a game. If any is illegal, raises `IllegalMove` and no game moves."""
        with self._lock:
            states, views = self._states, self.views()
            actions = as_actions(actions, len(self))
            if np.count_nonzero(states.match["status"]):
                rows = np.flatnonzero(states.match["status"] == Status.PLAYING.value)
                check_actions(views._take(rows), actions[rows], rows)
            else:
                check_actions(views, actions, states.all_rows)
            kind = BatchStep if states.logs is None else LoggedBatchStep
            self._unfinished = kind(states, self._parts, actions, bool(self.autoreset)).finish
            return self._finish(self._unfinished)

    def play_out(self, agent: Any, *, where: Any = None) -> Array:
        """Let an agent play every seat until the hand ends, in all games or in those that the
        booleans in `where` mark. Return the rewards as float32, with shape [games, seats].

        A finished game is not played, and gets no reward. Baselines play in compiled code. If the
        agent raises, no game moves.
        """
        agent = as_agent(agent)
        with self._lock:
            self.views()
            states = self._states.copy()
            rows = states.all_rows if where is None else marked_rows(where, len(self))
            rows = rows[states.match["status"][rows] == Status.PLAYING.value]
            rewards = agent._play_hands_compiled(states, rows, self._threads or cores())
            if rewards is None:
                rewards = _Playout(states, agent).play(rows)
            if self.autoreset:
                states.deal(np.flatnonzero(states.match["status"]))
            commit((self, {"_states": states, "_views": states.look(states.all_rows)}))
        return rewards.astype(np.float32)

    def take(self, indices: Any) -> "Batch":
        """Return a batch with copies of some games: by a list of numbers, which may repeat, by a
        slice, or by a boolean for each. Each copy is a new episode to `Views.key`."""
        with self._lock:
            self.views()
            rows = rows_named(indices, len(self), "game")
            game_count("the number of games", len(rows), self.setup, self._states.history)
            states = self._states.take(rows)
            states.episodes = new_episodes(len(rows))
            return batch_from_states(
                states, self._rng.copy(), self.autoreset, self._threads, type(self)
            )

    def views(self) -> Views:
        """Return each game's view for its seat to move, to give to `agent.act`."""
        with self._lock:
            if self._unfinished:
                self._finish(self._unfinished)
            if self._views is None:
                raise InvalidInput("call reset() before anything else")
            return self._views

    def hands(self) -> Array:
        """Return the copies of each card that each seat holds, as int8 [games, players, 53].

        The cards are those of `Event.CARDS`. No seat may know all this, so use it as a target for
        a loss or to weigh sampled worlds, and never as an agent's input.
        """
        with self._lock:
            self.views()
            return self._states.hands()

    def random_actions(self) -> Array:
        """Return a uniformly random legal action for each game, from the batch's seed."""
        return random_actions(self._rng, self.views()._masks)

    def game(self, index: int) -> Game:
        """Return a copy of one game."""
        with self._lock:
            self.views()
            states = self._states.take([whole_number("index", index, 0, len(self) - 1)])
            return game_from_states(states, history=states.history)

    def __getstate__(self) -> dict[str, Any]:
        """Copy the games too, so that even `copy.copy` cannot part them from their masks."""
        with self._lock:
            if self._unfinished:
                self.views()
            own = {"_states": self._states.copy(), "_rng": self._rng.copy(), "_lock": Lock()}
            return vars(self) | own

    def _finish(self, work: Callable[[], Report]) -> Step:
        out, states = work(), self._states
        episodes = states.episodes
        if self.autoreset:
            episodes = np.where(out.statuses, new_episodes(len(episodes)), episodes)
        views = Views(self.setup, out.views, out.masks, out.seats, episodes)
        states.lend_history(views)
        commit((states, {"episodes": episodes}), (self, {"_views": views, "_unfinished": None}))
        return Step(
            out.observations,
            out.mask_copies,
            out.seats.copy(),
            out.rewards.astype(np.float32),
            out.statuses == Status.TERMINATED.value,
            out.statuses == Status.TRUNCATED.value,
            out.reasons,
        )


def batch_from_states(
    states: States,
    rng: Array,
    autoreset: bool = False,
    threads: int | None = None,
    kind: type[Batch] = Batch,
) -> Batch:
    """Return a batch that takes over games that are in play."""
    batch = kind.__new__(kind)
    batch._adopt(states, rng, autoreset, threads)
    batch._views = states.look(states.all_rows)
    return batch


class _Playout(SeatedGames):
    """One agent plays every seat of some games, until their hands end."""

    def __init__(self, states: States, agent: Agent) -> None:
        if (wanted := history_requested(agent)) > states.history:
            raise InvalidInput(f"the agent asks for a history; give the games history={wanted}")
        shape = len(states.records), states.setup.players
        super().__init__(states, [agent], np.zeros(shape, np.intp), ["the agent"])
        self._rewards = np.zeros(shape)

    def play(self, rows: Array) -> Array:
        self.run_agents(rows)
        return self._rewards

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        self._rewards[rows], self.seating[rows] = results.rewards, NO_AGENT


def _gather(games: Any, history: int | None, observation: str | None) -> States:
    """Copy single games into one array of states."""
    if not isinstance(games, Sequence) or not length(games):
        raise InvalidInput(f"expected a list of one Game or more, not {shown(games)}")
    first = of_kind("each of the games", games[0], Game, "a Game")
    setup = with_observation(first.setup, observation)
    history = first._history if history is None else history_length(history)
    game_count("the number of games", len(games), setup, history)
    copies = [of_kind("each of the games", game, Game, "a Game").clone() for game in games]
    for number, game in enumerate(copies):
        if game.setup != first.setup:
            raise InvalidInput(f"game {number} has {game.setup}, but game 0 has {first.setup}")
        decks = game._states.decks
        if decks is not None and not game.is_over and len(decks) > game.view().hands_played + 1:
            raise InvalidInput(f"game {number} has stacked decks to come, which no Batch can deal")
    records = bytearray().join(game._states.records.tobytes() for game in copies)
    states = States(setup, np.frombuffer(records, first._states.records.dtype))
    if history:
        logs = (game._game_history().events(history + 1) for game in copies)
        states.logs = joined_logs([latest(log.rows, history) for log in logs])
    return states


def _parts(rows: Array, threads: int) -> list[Array]:
    # Streaming needs every part to start at a whole number of its rows.
    length = -(-len(rows) // (threads * STREAM_FLOATS)) * STREAM_FLOATS
    return [rows[start : start + length] for start in range(0, len(rows), length)]
