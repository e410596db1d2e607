"""A policy or a bot of OpenSpiel's as an agent, in the games that `register_open_spiel` offers."""

import copy
import functools
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env.core.view import (
    as_view,
    each_view,
    logs_of,
    mover_masks,
    view_with_history,
    views_of,
)
from rummy_env.errors import optional_seed
from rummy_env.events.rows import Kind, joined_rows
from rummy_env.jit import Array

_POLICIES = "open_spiel.python.policy"


def spiel_player(found: Any) -> Agent | None:
    """If it is a policy or a bot, or a list with one for each seat."""
    if (pyspiel := sys.modules.get("pyspiel")) is None:
        return None
    seats = found if isinstance(found, list) and found else [found]
    policies = (pyspiel.Policy, getattr(sys.modules.get(_POLICIES), "Policy", pyspiel.Policy))
    if all(isinstance(player, policies) for player in seats):
        return _PolicyAgent(seats)
    if any(isinstance(player, pyspiel.ISMCTSBot) for player in seats):
        raise InvalidInput(
            "OpenSpiel's C++ ISMCTSBot cannot resample a game that is written in Python; "
            "use that of open_spiel.python.algorithms.ismcts"
        )
    return _BotAgent(seats) if all(isinstance(player, pyspiel.Bot) for player in seats) else None


@functools.lru_cache(maxsize=16)
def _game_for(setup: Setup, observation: str) -> Any:
    from rummy_env.envs.openspiel.game import SpielGame, offered_games

    if setup.game not in offered_games():
        raise InvalidInput(f"OpenSpiel's players play {' or '.join(offered_games())} only")
    options = setup.options | {"episode": "hand", "observation": observation}
    return SpielGame(Setup(setup.game, **options))


class _SpielAgent(Agent):
    """It is shown the hand so far as a state whose hidden cards are made up, so it cannot peek."""

    history = 1100
    """The longest hand under either game's usual rules fits."""

    def __init__(self, seats: Sequence[Any]) -> None:
        self._seats, self._rng = seats, np.random.default_rng()

    def with_seed(self, seed: int | None) -> Self:
        twin = copy.copy(self)
        twin._rng = np.random.default_rng(optional_seed(seed))
        return twin

    def _player_and_state(self, view: View) -> tuple[Any, Any]:
        from rummy_env.envs.openspiel.game import state_like

        view = view_with_history(as_view(view), self.history)
        mover_masks(views_of(view))
        own = getattr(getattr(self._seats[0], "game", None), "setup", view.setup)
        if own.rules != view.setup.rules:
            raise InvalidInput(f"this policy is for {own}, not {view.setup}")
        if len(self._seats) not in (1, own.players):
            raise InvalidInput(f"give one player, or one for each of the {own.players} seats")
        game, seed = _game_for(view.setup, own.observation), int(self._rng.integers(2**63))
        state = state_like(game, view, _hand_so_far(view), seed)
        return self._seats[state.current_player() % len(self._seats)], state


def _hand_so_far(view: View) -> Array:
    (ring,), (count,) = logs_of(views_of(view), len(view.history))
    turn = count % len(ring)
    rows = joined_rows([ring[:count]] if count <= len(ring) else [ring[turn:], ring[:turn]])
    deals = np.flatnonzero(rows["kind"] == Kind.DEAL)
    if not len(deals):
        raise InvalidInput(
            f"OpenSpiel's players need a hand from its deal on, in at most {len(ring):,} events"
        )
    return rows[deals[-1] :]


class _PolicyAgent(_SpielAgent):
    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        rows = []
        for view in each_view(views):
            policy, state = self._player_and_state(view)
            stated = policy.action_probabilities(state)
            rows.append(np.bincount([*stated], [*stated.values()], len(view.setup.actions)))
        return np.array(rows)

    def choose(self, view: View) -> int:
        (chances,) = self.action_probabilities([view])
        return int(self._rng.choice(len(chances), p=chances / chances.sum()))


class _BotAgent(_SpielAgent):
    """One bot serves many games at once, so it is told the whole hand again before each move."""

    def choose(self, view: View) -> int:
        bot, state = self._player_and_state(view)
        bot.restart()
        earlier = state.get_game().new_initial_state()
        for action in state.history():
            bot.inform_action(earlier, earlier.current_player(), action)
            earlier.apply_action(action)
        # `step` lets go of the interpreter, and a C++ bot that then copies our state crashes.
        pyspiel = sys.modules["pyspiel"]
        is_native = type(bot).__module__ == pyspiel.__name__
        if is_native and (bot.provides_policy() or isinstance(bot, pyspiel.MCTSBot)):
            return int(bot.step_with_policy(state)[1])
        return int(bot.step(state))
