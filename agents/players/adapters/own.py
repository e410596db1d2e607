"""A user's class, object or function as an agent."""

import contextlib
import inspect
import pickle
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from agents.players.adapters.openspiel import spiel_player
from agents.players.importing import Source
from rummy_env import Agent, IllegalMove, InvalidInput, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    as_action,
    as_agent,
    as_view,
    each_view,
    exit_error,
    history_requested,
    mover_masks,
    with_history,
)

_KINDS = (
    "give a function of (view) or of (observation, mask), or a class or object with "
    "choose(view) or act(views)"
)
_global_generators = threading.RLock()


class _Function(Agent):
    """A function, or the `method` of an object."""

    def __init__(self, owner: Any, method: str = "__call__") -> None:
        self.owner, self._method, self.history = owner, method, history_requested(owner)

    @property
    def _function(self) -> Callable[..., Any]:
        return getattr(self.owner, self._method)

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
    world = view.sample_world(seed=0)  # Only a game reads other spellings and explains a refusal.
    world.play(move)
    if len(world.moves) != 1:
        raise IllegalMove(f"{move!r} is several actions; return one at a time")
    _, action = world.moves[0]
    return action


def _required_arguments(function: Any) -> int | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Not callable, or built in.
        return None
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return sum(p.kind in positional and p.default is p.empty for p in parameters)


def _methods(found: Any) -> list[str]:
    return [name for name in ("choose", "act") if hasattr(found, name)]


def _agent_from(found: Any) -> Agent:
    """Functions are told apart by how many arguments they need; with none, one is a factory."""
    if isinstance(found, type) and _required_arguments(found):
        needs = f"{found.__name__}{inspect.signature(found)}"
        raise InvalidInput(f"the class {needs} needs arguments; give an object of it")
    if isinstance(found, type) or (not _methods(found) and _required_arguments(found) == 0):
        found = found()
    if theirs := spiel_player(found):
        return theirs
    for method in _methods(found):
        if _required_arguments(getattr(found, method)) == 2:
            return ArrayFunction(found, method)
    if _methods(found):
        return as_agent(found)
    if (count := _required_arguments(found)) in (1, 2):
        return _ViewFunction(found) if count == 1 else ArrayFunction(found)
    raise InvalidInput(f"this {type(found).__name__} is not an agent; {_KINDS}")


class _Chance:
    """States of its own for `random` and `numpy.random`, which most first agents draw on."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(int(seed)).getstate()
        self._numpy = np.random.RandomState(np.random.MT19937(seed)).get_state()

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        with _global_generators:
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
def _never_exiting(name: str) -> Iterator[None]:
    try:
        yield
    except SystemExit as error:
        raise exit_error(name, error) from error


class OwnAgent(Agent):
    """Makes a user's player follow the seed, and travel to worker processes."""

    def __init__(self, name: str, player: Agent, source: Source | None) -> None:
        self.name, self.player, self._source = name, player, source
        self.history = history_requested(player)
        self._seed: int | None = None
        self._chance: _Chance | None = None

    @classmethod
    def imported(cls, source: Source) -> Self:
        found = source.find()
        with source.loading():
            return cls(source.name, _agent_from(found), source)

    @classmethod
    def _of(cls, found: Any) -> Self:
        first = found[0] if isinstance(found, list) and found else found  # OpenSpiel's, by seat.
        name = getattr(first, "name", getattr(first, "__name__", type(first).__name__))
        with _never_exiting(name):
            return cls(name, _agent_from(found), None)

    def around(self, player: Agent) -> Self:
        twin = type(self)(self.name, player, None)
        twin._chance = self._chance
        return twin

    def seeded(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._chance is None else self._chance.lent()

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
        """The player's own method. Like the player, this may have none."""
        player: Any = self.player
        stated = player.action_probabilities
        return lambda views: stated(with_history(Views.of(views), self.history))

    def with_seed(self, seed: int | None) -> Self:
        seed = optional_seed(seed)
        with _never_exiting(self.name):
            twin = type(self)(self.name, self.player.with_seed(seed), self._source)
        twin._seed, twin._chance = seed, None if seed is None else _Chance(seed)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """The player goes as bytes, to be read once its file has been imported."""
        if self._source is None:
            return vars(self)
        try:
            player = pickle.dumps(self.player)
        except Exception:  # A lambda, a lock, an open model: it is made anew on arrival.
            player = None
        return vars(self) | {"player": player}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._source is None:
            return
        if state["player"] is None:
            self.player = self.imported(self._source).player.with_seed(self._seed)
        else:
            self._source.find()
            self.player = pickle.loads(state["player"])
