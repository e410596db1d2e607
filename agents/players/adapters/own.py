"""This module wraps a user's class, object or function as an agent."""

import contextlib
import inspect
import pickle
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from agents.players.adapters.openspiel import wrap_spiel_player
from agents.players.importing import Source
from rummy_env import Agent, IllegalMove, InvalidInput, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    DuckAgent,
    as_action,
    as_agent,
    as_view,
    each_view,
    episode_ended_of,
    exit_error,
    history_requested,
    mover_masks,
    own_instance,
    release,
    self_timed,
    with_history,
)

_ACCEPTED = (
    "give a function of (view) or of (observation, mask), or a class or object with "
    "choose(view) or act(views)"
)
_global_rng_lock = threading.RLock()


class _Function(Agent):
    """This wraps a function, or the `method` of an object."""

    def __init__(self, owner: Any, method: str = "__call__") -> None:
        self.owner, self._method, self.history = owner, method, history_requested(owner)

    @property
    def _function(self) -> Callable[..., Any]:
        return getattr(self.owner, self._method)

    @property
    def episode_ended(self) -> Callable[[View | Views], None]:
        return episode_ended_of(self.owner)

    def with_seed(self, seed: int | None) -> Self:
        reseed = getattr(self.owner, "with_seed", None)
        return type(self)(reseed(seed), self._method) if reseed else self


class ArrayFunction(_Function):
    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        answers = map(self._function, views.observation, mover_masks(views).copy())
        return np.array([as_action(answer) for answer in answers], np.int64)


class _ViewFunction(_Function):
    def choose(self, view: View) -> int:
        answer = self._function(view)
        return _action_named(view, answer) if isinstance(answer, str) else as_action(answer)


def _action_named(view: View, move: str) -> int:
    legal = {view.action_name(action): action for action in view.legal_actions()}
    if move in legal:
        return legal[move]
    world = view.sample_world(seed=0)  # Only a game parses other spellings and explains errors.
    world.play(move)
    if len(world.moves) != 1:
        raise IllegalMove(f"{move!r} is several actions; return one at a time")
    _, action = world.moves[0]
    return action


def _required_arguments(function: Any) -> int | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # It is not callable, or is built in.
        return None
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return sum(p.kind in positional and p.default is p.empty for p in parameters)


def name_of(player: Any) -> Any:
    return getattr(player, "name", getattr(player, "__name__", type(player).__name__))


def _methods(player: Any) -> list[str]:
    return [name for name in ("choose", "act") if hasattr(player, name)]


def unwrapped(agent: Any) -> Any:
    """Return the user's own object, without our wrappers."""
    while isinstance(agent, OwnAgent | DuckAgent):
        agent = agent.player
    return agent


def _users_object(agent: Agent) -> Any:
    player = unwrapped(agent)
    return player.owner if isinstance(player, _Function) else player


def _is_factory(player: Any) -> bool:
    return isinstance(player, type) or (not _methods(player) and _required_arguments(player) == 0)


def _agent_from(player: Any) -> Agent:
    """Build an agent. A class, or a function that needs no arguments, is called to make one."""
    if isinstance(player, type) and _required_arguments(player):
        needs = f"{player.__name__}{inspect.signature(player)}"
        raise InvalidInput(f"the class {needs} needs arguments; give an object of it")
    if _is_factory(player):
        player = player()
    if wrapped := wrap_spiel_player(player):
        return wrapped
    for method in _methods(player):
        if _required_arguments(getattr(player, method)) == 2:
            return ArrayFunction(player, method)
    if _methods(player):
        return as_agent(player)
    if (count := _required_arguments(player)) in (1, 2):
        return _ViewFunction(player) if count == 1 else ArrayFunction(player)
    raise InvalidInput(f"this {type(player).__name__} is not an agent; {_ACCEPTED}")


class _RngState:
    """This holds an agent's own states of `random` and `numpy.random`, which simple agents use."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(int(seed)).getstate()
        self._numpy = np.random.RandomState(np.random.MT19937(seed)).get_state()

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        with _global_rng_lock:
            self._swap()
            try:
                yield
            finally:
                self._swap()

    def _swap(self) -> None:
        python, numpy = random.getstate(), np.random.get_state()
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        self._python, self._numpy = python, numpy


@contextlib.contextmanager
def _exit_as_error(name: str) -> Iterator[None]:
    try:
        yield
    except SystemExit as error:
        raise exit_error(name, error) from error


class OwnAgent(Agent):
    """This wrapper makes a user's agent follow the seed, and lets it reach worker processes."""

    def __init__(
        self, name: str, player: Agent, source: Source | None, factory: Any = None
    ) -> None:
        self.name, self.player, self._source = name, player, source
        self.factory = factory if _is_factory(factory) else None
        """The player came from this class, or from this function without arguments."""
        self._is_own = False
        """If true, the factory made the player for one seating, and we close it afterwards."""
        self.history = history_requested(player)
        self._seed: int | None = None
        self._rng_state: _RngState | None = None

    @classmethod
    def imported(cls, source: Source) -> Self:
        player = source.find()
        with source.loading():
            return cls(source.name, _agent_from(player), source, player)

    @classmethod
    def _of(cls, player: Any) -> Self:
        first = player[0] if isinstance(player, list) and player else player  # A list is by seat.
        with _exit_as_error(name := name_of(first)):
            return cls(name, _agent_from(player), None, player)

    def around(self, player: Agent) -> Self:
        clone = type(self)(self.name, player, None)
        clone._rng_state = self._rng_state
        return clone

    def seeded(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._rng_state is None else self._rng_state.installed()

    def choose(self, view: View) -> int:
        with self.seeded():
            return self.player.choose(with_history(as_view(view), self.history))

    def act(self, views: Views | Sequence[View]) -> Array:
        with self.seeded():
            if isinstance(views, Views):
                return self.player.act(with_history(views, self.history))
            return self.player.act([with_history(one, self.history) for one in each_view(views)])

    @property
    def action_probabilities(self) -> Callable[[Views | Sequence[View]], Array]:
        """Return the player's own method, or raise AttributeError if it has none."""
        player: Any = self.player
        method = player.action_probabilities
        return lambda views: method(with_history(Views.of(views), self.history))

    @property
    def episode_ended(self) -> Callable[[View | Views], None]:
        """Return the player's own method, or raise AttributeError if it has none."""
        method = episode_ended_of(self.player)

        def seeded_method(views: View | Views) -> None:
            with self.seeded():
                method(views)

        return seeded_method

    @property
    def keep_events(self) -> Callable[[Views], None]:
        """Return the player's own method, or raise AttributeError if it has none."""
        player: Any = self.player
        return player.keep_events

    def with_seed(self, seed: int | None) -> Self:
        seed = optional_seed(seed)
        with _exit_as_error(self.name):
            return self._holding(self.player.with_seed(seed), seed)

    def _holding(self, seeded_player: Agent, seed: int | None) -> Self:
        clone = type(self)(self.name, seeded_player, self._source, self.factory)
        # A thread-safe player uses no global generator, and their lock would make threads queue.
        is_thread_safe = getattr(unwrapped(seeded_player), "thread_safe", False) is True
        clone._seed = seed
        clone._rng_state = None if seed is None or is_thread_safe else _RngState(seed)
        return clone

    def _own_instance(self, seed: int, copies: bool) -> Agent:
        player, is_new = self.player, False
        with _exit_as_error(self.name):
            if self.factory is not None:
                loading = self._source.loading() if self._source else contextlib.nullcontext()
                with _RngState(seed + 1).installed(), loading:
                    player = _agent_from(self.factory)
                # A factory may return one object every time.
                is_new = _users_object(player) is not _users_object(self.player)
            clone = self._holding(own_instance(player, seed, copies and not is_new), seed)
        clone._is_own = is_new
        return clone

    def _release(self) -> None:
        release(self.player)
        close = getattr(_users_object(self.player), "close", None)
        if self._is_own and close and _required_arguments(close) == 0:
            self._is_own = False
            with _exit_as_error(self.name):
                close()

    def _with_move_seconds(self, seconds: float) -> Agent | None:
        player = self_timed(self.player, seconds)
        return None if player is None else self.around(player)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the player separately, so that its file can be imported before it is loaded."""
        if self._source is None:
            return vars(self)
        try:
            player = pickle.dumps(self.player)
        except Exception:  # It may hold a lambda, a lock or a file. The worker then rebuilds it.
            player = None
        return vars(self) | {"player": player, "factory": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._source is None:
            return
        found = self._source.find()
        self.factory = found if _is_factory(found) else None
        if state["player"] is None:
            self.player = self.imported(self._source).player.with_seed(self._seed)
        else:
            self.player = pickle.loads(state["player"])
