"""An agent chooses actions from views. This module defines that interface and checks the
answers."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from rummy_env.core.states import States, as_actions, random_actions
from rummy_env.core.view import View, Views, as_view, each_view, with_history
from rummy_env.engine.rng import generators
from rummy_env.errors import IllegalMove, InvalidInput, optional_seed, shown
from rummy_env.events.history import history_requested
from rummy_env.jit import Array, entry_point


class Agent:
    """An agent is a player. Subclass it and write `choose`, or `act` to answer many games at once.

    One agent may be asked about many games and seats in any order. The view has what a player
    remembers, and any memory of its own belongs under `view.key`. With an attribute such as
    `history = 64`, its views have so many events in their `history`.

    An agent with memory can add a method `episode_ended(view)`. It is called once for each key,
    with the seat's last view, even if that seat never moved. If the agent defines `act`, the
    method gets `Views`. Tournaments and training never ask such an agent about a view twice.

    `act` or `choose` may return a pair, with a dict of extras after the actions, such as
    `actions, {"log_prob": log_probs}`. `SelfPlay` keeps the extras, and all else ignores them.
    """

    def choose(self, view: View) -> int:
        """Return one legal action."""
        if type(self).act is Agent.act:
            raise NotImplementedError(f"{type(self).__name__} must define choose or act")
        try:
            answer = self.act(with_history(as_view(view)._views, history_requested(self)))
        except FailedViews as failed:
            raise failed.first from None
        return int(split_answer(answer)[0][0])

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view."""
        wanted = history_requested(self)
        return _joined([self.choose(with_history(one, wanted)) for one in each_view(views)])

    def with_seed(self, seed: int | None) -> Self:
        """Return the same player with its own random generator. Agents that use randomness override
        this."""
        optional_seed(seed)
        return self

    def _branch(self) -> Self:
        """Return an agent that goes on from here, and leaves this one's generator as it is."""
        return self

    def _own_instance(self, seed: int, copies: bool) -> "Agent":
        """Return a seeded agent for one seating. If we built this agent, from a class or a command,
        the new one shares no memory with it. With `copies`, that holds for any agent."""
        try:
            twin = copy.deepcopy(self) if copies else self
        except Exception as error:  # Copying runs the user's own code.
            raise InvalidInput(
                f"each seating needs its own copy of this agent, which cannot be copied ({error}); "
                "give its class, or a function without arguments that builds it"
            ) from None
        return twin.with_seed(seed)

    def _release(self) -> None:
        """Free what an agent from `_own_instance` holds, such as a process."""

    def _with_move_seconds(self, seconds: float) -> "Agent | None":
        """Return an agent that enforces this time limit itself, or None if it cannot."""
        return None

    def _play_hands_compiled(self, states: States, rows: Array, threads: int) -> Array | None:
        """Play every seat of some games to the end of their hands, and return all games' rewards.
        An agent that cannot do that in compiled code returns None."""
        return None


class FailedViews(IllegalMove):
    """`act` raises this to answer some of its views, and to give an error for each of the others.

    Args:
        actions: There is one for each view. That of a view that failed is ignored.
        errors: These are keyed by the index of the view.
    """

    def __init__(self, actions: Any, errors: Mapping[int, BaseException]) -> None:
        super().__init__(actions, errors)
        self.actions, self.errors = actions, errors

    @property
    def first(self) -> BaseException:
        return self.errors[min(self.errors)]

    def __str__(self) -> str:
        return str(self.first)


class SeededAgent(Agent):
    """This agent draws its random numbers from one of the engine's generators."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = generators(seed, 1)

    def with_seed(self, seed: int | None) -> Self:
        return self._with_generator(generators(seed, 1))

    def _branch(self) -> Self:
        return self._with_generator(self._rng.copy())

    def _next_seed(self) -> int:
        """Return a new seed, for work that needs generators of its own."""
        self._rng["counter"] = generators(self._rng["counter"].item(), 1)["counter"]
        return self._rng["counter"].item() + 1

    def _with_generator(self, rng: Array) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _rng=rng)
        return twin


class RandomAgent(SeededAgent):
    """This agent picks uniformly among the legal actions."""

    def act(self, views: Views | Sequence[View]) -> Array:
        return random_actions(self._rng, Views.of(views)._masks)


class DuckAgent(Agent):
    """This wraps any object that has `choose` or `act`, and supplies the other method."""

    def __init__(self, player: Any) -> None:
        self.player, self.history = player, history_requested(player)

    def choose(self, view: View) -> int:
        return self.player.choose(view) if hasattr(self.player, "choose") else super().choose(view)

    def act(self, views: Views | Sequence[View]) -> Array:
        if hasattr(self.player, "act"):
            answer = self.player.act(Views.of(views))
            actions, extras = split_answer(answer)
            return answer if extras else np.asarray(actions)
        return super().act(views)

    @property
    def action_probabilities(self) -> Any:
        """Return the player's own method, if it has one."""
        return self.player.action_probabilities

    @property
    def episode_ended(self) -> Callable[[View | Views], None]:
        return episode_ended_of(self.player)

    def with_seed(self, seed: int | None) -> Self:
        reseed = getattr(self.player, "with_seed", None)
        return type(self)(reseed(seed)) if reseed else self


def split_answer(answer: Any) -> tuple[Any, Mapping[str, Any]]:
    """Return the action or actions in an agent's answer, and the extras beside them."""
    if isinstance(answer, tuple) and len(answer) > 1:
        if len(answer) == 2 and isinstance(answer[1], Mapping):
            return answer[0], answer[1]
        if getattr(answer[0], "ndim", 0):
            raise IllegalMove('to return more than actions, return actions, {"name": array, ...}')
    return answer, {}


def _joined(answers: list[Any]) -> Any:
    """Join the answers of `choose` into an answer of `act`."""
    if not any(isinstance(answer, tuple) for answer in answers):
        return np.array(answers)
    actions, extras = zip(*map(split_answer, answers), strict=True)
    names = dict.fromkeys(name for own in extras for name in own)
    columns = {name: [own[name] for own in extras if name in own] for name in names}
    return (np.array(actions), columns) if columns else np.array(actions)


def remembers(player: Any) -> bool:
    """Return whether a player wants to be told when its episodes end."""
    return callable(getattr(player, "episode_ended", None))


def end_episodes(player: Any, views: View | Views) -> None:
    """Give a player the last views of its episodes: all at once if it defines `act`."""
    if not remembers(player):
        return
    last = views._views if isinstance(views, View) else Views.of(views)
    last = with_history(last, history_requested(player))
    if getattr(type(player), "act", getattr(player, "act", None)) in (None, Agent.act):
        for view in last:
            player.episode_ended(view)
    else:
        player.episode_ended(last)


def episode_ended_of(player: Any) -> Callable[[View | Views], None]:
    """Return the method for a wrapper, or raise AttributeError if the player has none."""
    if not remembers(player):
        raise AttributeError("episode_ended")
    return functools.partial(end_episodes, player)


@entry_point("move checks")
def _mark_illegal(masks: Array, actions: Array, illegal: Array) -> None:
    """The same check in numpy would slow the Gymnasium environment by 19%."""
    for row in range(len(masks)):
        action = actions[row]
        illegal[row] = not (0 <= action < masks.shape[1] and masks[row, action])


def illegal_actions(views: Views, actions: Array) -> Array:
    """Return a boolean for each view: whether its mask refuses the action, which is an int64."""
    illegal = np.empty(len(views._masks), bool)
    _mark_illegal(views._masks, actions, illegal)
    return illegal


def illegal_move(views: Views, actions: Array, index: int) -> IllegalMove:
    """Return the error that says why one of the actions is illegal."""
    return IllegalMove(views[index]._refusal(int(actions[index])))


def check_actions(views: Views, actions: Array, rows: Array) -> None:
    """Raise for the first illegal action, if there is one. `rows` number the games."""
    if np.count_nonzero(illegal := illegal_actions(views, actions)):
        index = int(illegal.argmax())
        raise IllegalMove(f"game {rows[index]}: {illegal_move(views, actions, index)}")


def checked_actions(agent: Agent, name: str, views: Views, rows: Array) -> Array:
    """Return an agent's actions in the games `rows`, or raise an `IllegalMove` that names it."""
    return checked_answer(agent, name, views, rows)[0]


def checked_answer(
    agent: Agent, name: str, views: Views, rows: Array
) -> tuple[Array, Mapping[str, Any]]:
    """Return the `checked_actions`, and the extras that the agent returned beside them."""
    try:
        try:
            answer = agent.act(with_history(views, history_requested(agent)))
        except FailedViews as failed:
            raise failed.first from None
        chosen, extras = split_answer(answer)
        actions = as_actions(chosen, len(rows))
        check_actions(views, actions, rows)
    except IllegalMove as error:
        raise IllegalMove(f"{name} broke the rules: {error}") from None
    except SystemExit as error:
        raise exit_error(name, error) from error
    return actions, extras


def exit_error(name: str, error: SystemExit) -> InvalidInput:
    """An agent that ended the process would lose the work, and might even report success."""
    return InvalidInput(f"{name} called sys.exit({'' if error.code is None else repr(error.code)})")


def as_agent(player: Any) -> Agent:
    if isinstance(player, Agent):
        return player
    is_lookalike = isinstance(player, type | np.ndarray | np.generic)  # numpy has a `choose` too.
    if is_lookalike or not (hasattr(player, "choose") or hasattr(player, "act")):
        raise InvalidInput(
            f"{shown(player)} is not an agent; give an object with choose(view) or act(views), "
            "such as agents.load(name, game) returns"
        )
    return DuckAgent(player)
