"""Many games stepped together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.game import Game, game_around
from rummy_env.core.setup import Setup
from rummy_env.core.states import (
    States,
    as_actions,
    game_count,
    random_actions,
)
from rummy_env.core.stepping import NO_ACTIONS, BatchStep
from rummy_env.core.view import Views, check_actions, take
from rummy_env.engine.drivers import Report
from rummy_env.engine.records import Status
from rummy_env.engine.rng import generators
from rummy_env.engine.staging import keep_freed_memory
from rummy_env.errors import InvalidInput, flag, whole_number
from rummy_env.jit import Array
from rummy_env.jit.intrinsics import STREAM_FLOATS
from rummy_env.threads import Lock, commit, cores

_LEAST_FLOATS_A_THREAD = 500_000
"""Of observations. Less work than that takes no longer than waking a thread."""


class Step(NamedTuple):
    """One row a game, in new arrays."""

    observation: Array
    """float32: what the seat to move sees."""
    action_mask: Array
    """int8."""
    seat: Array
    """The seat to move."""
    reward: Array
    """float32, one column a seat: what this step paid."""
    terminated: Array
    truncated: Array
    end_reason: Array
    """int8 codes into `setup.end_reasons`; 0 unless this step ended a hand."""


class Batch:
    """`size` games, each stepped by whichever seat is to move. `options` are those of `Setup`.

    With `autoreset`, a finished game is dealt again in the same step: the reward and flags are the
    old episode's, the observation the new one's. Without it, a finished game keeps its flag and an
    empty mask, and ignores its action, until `reset(where=...)` deals it again.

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
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self.autoreset = flag("autoreset", autoreset)
        size = game_count("size", size, self.setup)
        if threads is None:
            floats = size * self.setup.observation_size
            threads = max(1, min(cores(), floats // _LEAST_FLOATS_A_THREAD))
        self._parts = _parts(np.arange(size), whole_number("threads", threads, 1))
        self._rng = generators(seed, size + 1)[size:]
        keep_freed_memory()
        self._states = States.undealt(self.setup, size, seed)
        self._views: Views | None = None
        self._lock = Lock()
        self._unfinished: Callable[[], Report] | None = None
        """Once this is set, the step or reset has happened. Whoever comes next completes it."""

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
            rows = np.flatnonzero(states.match["status"] == Status.PLAYING.value)
            if len(rows) == len(self):
                check_actions(views, actions, rows)
            else:
                check_actions(take(views, rows), actions[rows], rows)
            self._unfinished = BatchStep(states, self._parts, actions, bool(self.autoreset)).finish
            return self._finish(self._unfinished)

    def views(self) -> Views:
        """Each game's view for its seat to move, to give to `agent.act`."""
        with self._lock:
            if self._unfinished:
                self._finish(self._unfinished)
            if self._views is None:
                raise InvalidInput("call reset() before anything else")
            return self._views

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game, from the batch's seed."""
        return random_actions(self._rng, self.views()._masks)

    def game(self, index: int) -> Game:
        """A copy of one game."""
        with self._lock:
            self.views()
            return game_around(self._states.take([whole_number("index", index, 0, len(self) - 1)]))

    def __getstate__(self) -> dict[str, Any]:
        """With games of its own, so that even `copy.copy` cannot part them from their masks."""
        with self._lock:
            if self._unfinished:
                self.views()
            own = {"_states": self._states.copy(), "_rng": self._rng.copy(), "_lock": Lock()}
            return vars(self) | own

    def _finish(self, work: Callable[[], Report]) -> Step:
        out = work()
        self._views = Views(self.setup, out.views, out.masks, out.seats)
        self._unfinished = None
        return Step(
            out.observations,
            out.mask_copies,
            out.seats.copy(),
            out.rewards.astype(np.float32),
            out.statuses == Status.TERMINATED.value,
            out.statuses == Status.TRUNCATED.value,
            out.reasons,
        )


def _parts(rows: Array, threads: int) -> list[Array]:
    # Streaming needs every part to start at a whole number of its rows.
    length = -(-len(rows) // (threads * STREAM_FLOATS)) * STREAM_FLOATS
    return [rows[start : start + length] for start in range(0, len(rows), length)]


def marked_rows(where: Any, count: int) -> Array:
    try:
        marks = np.asarray(where)
    except ValueError as error:
        raise InvalidInput(f"expected {count} booleans: {error}") from None
    if marks.shape != (count,) or marks.dtype != bool:
        raise InvalidInput(f"expected {count} booleans, not {marks.dtype} of shape {marks.shape}")
    return np.flatnonzero(marks)
