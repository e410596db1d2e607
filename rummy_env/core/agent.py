"""What an agent is."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rummy_env.core.states import as_actions, random_actions
from rummy_env.core.view import View, Views, as_view, check_actions, each_view
from rummy_env.engine.rng import generators
from rummy_env.errors import IllegalMove, InvalidInput, optional_seed, shown
from rummy_env.jit import Array


class Agent:
    """A player. Subclass it and write `choose`, or `act` to answer many games at once.

    One agent may be asked about many games and seats in any order, so it should keep no memory of
    a game: the view has what a player remembers.
    """

    def choose(self, view: View) -> int:
        """One legal action."""
        if type(self).act is Agent.act:
            raise NotImplementedError(f"{type(self).__name__} must define choose or act")
        return int(self.act(as_view(view)._views)[0])

    def act(self, views: Views | Sequence[View]) -> Array:
        """One legal action for each view."""
        return np.array([self.choose(view) for view in each_view(views)])

    def with_seed(self, seed: int | None) -> Self:
        """The same player with a generator of its own. Agents that use chance override this."""
        optional_seed(seed)
        return self

    def _branch(self) -> Self:
        return self


class CompiledChanceAgent(Agent):
    """An agent whose chance is one of the engine's generators."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = generators(seed, 1)

    def with_seed(self, seed: int | None) -> Self:
        return self._with_generator(generators(seed, 1))

    def _branch(self) -> Self:
        return self._with_generator(self._rng.copy())

    def _with_generator(self, rng: Array) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _rng=rng)
        return twin


class RandomAgent(CompiledChanceAgent):
    """Picks uniformly among the legal actions."""

    def act(self, views: Views | Sequence[View]) -> Array:
        return random_actions(self._rng, Views.of(views)._masks)


class DuckAgent(Agent):
    """Any object with `choose` or `act`, made whole."""

    def __init__(self, player: Any) -> None:
        self.player = player

    def choose(self, view: View) -> int:
        return self.player.choose(view) if hasattr(self.player, "choose") else super().choose(view)

    def act(self, views: Views | Sequence[View]) -> Array:
        if hasattr(self.player, "act"):
            return np.asarray(self.player.act(Views.of(views)))
        return super().act(views)

    def with_seed(self, seed: int | None) -> Self:
        reseed = getattr(self.player, "with_seed", None)
        return type(self)(reseed(seed)) if reseed else self


def checked_actions(agent: Agent, name: str, views: Views, rows: Array) -> Array:
    """An agent's legal answers for the games `rows`. Raises `IllegalMove`, naming the agent."""
    try:
        actions = as_actions(agent.act(views), len(rows))
        check_actions(views, actions, rows)
    except IllegalMove as error:
        raise IllegalMove(f"{name} broke the rules: {error}") from None
    except SystemExit as error:
        raise exit_error(name, error) from error
    return actions


def exit_error(name: str, error: SystemExit) -> InvalidInput:
    """An agent that ended the process would lose the work, and might even report success."""
    return InvalidInput(f"{name} called sys.exit({'' if error.code is None else repr(error.code)})")


def as_agent(player: Any) -> Agent:
    if isinstance(player, Agent):
        return player
    if isinstance(player, type) or not (hasattr(player, "choose") or hasattr(player, "act")):
        raise InvalidInput(
            f"{shown(player)} is not an agent; give an object with choose(view) or act(views), "
            "such as agents.load(name, game) returns"
        )
    return DuckAgent(player)


def branched(agent: Agent) -> Agent:
    """One that goes on from here, and leaves this one's generator as it is, where it can."""
    return agent._branch()
