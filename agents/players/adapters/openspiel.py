"""This module wraps OpenSpiel's policies and bots, in the games of `register_open_spiel`."""

import copy
import functools
import inspect
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from agents.seeds import next_seed
from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env.errors import optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    Kind,
    as_view,
    each_view,
    event_logs,
    joined_rows,
    mover_masks,
    spec_of,
    with_history,
)

_POLICIES = "open_spiel.python.policy"


def wrap_spiel_player(value: Any) -> Agent | None:
    """Wrap a policy, a bot, or a list with one for each seat. Return None for anything else."""
    if (pyspiel := sys.modules.get("pyspiel")) is None:
        return None
    seats = value if isinstance(value, list) and value else [value]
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
    from rummy_env.envs.openspiel.game import SpielGame, offered_games, register_games

    if not spec_of(setup).max_moves:
        raise InvalidInput(f"OpenSpiel's players play {' or '.join(offered_games())} only")
    register_games()
    options = setup.options | {"episode": "hand", "observation": observation}
    return SpielGame(Setup(setup.game, **options))


class _SpielAgent(Agent):
    """The player sees the hand so far with resampled hidden cards, so it cannot cheat."""

    history = 1100
    """The longest hand under the default rules fits in this many events."""

    def __init__(self, seats: Sequence[Any]) -> None:
        self._seats, self._rng = seats, np.random.default_rng()
        self._long_hands: dict[int, tuple[Array, int]] = {}

    def with_seed(self, seed: int | None) -> Self:
        clone = copy.copy(self)
        clone._rng, clone._long_hands = np.random.default_rng(optional_seed(seed)), {}
        return clone

    def _player_and_state(self, view: View) -> tuple[Any, Any]:
        from rummy_env.envs.openspiel.game import state_like

        mover_masks(as_view(view))
        setup = getattr(getattr(self._seats[0], "game", None), "setup", view.setup)
        if setup.rules != view.setup.rules:
            raise InvalidInput(f"this policy is for {setup}, not {view.setup}")
        if len(self._seats) not in (1, setup.players):
            raise InvalidInput(f"give one player, or one for each of the {setup.players} seats")
        game, seed = _game_for(view.setup, setup.observation), next_seed(self._rng)
        state = state_like(game, view, self._hand_so_far(view), seed)
        return self._seats[state.current_player() % len(self._seats)], state

    def _hand_so_far(self, view: View) -> Array:
        """Return the seat's events since the deal. A batch's view has only the latest ones, so
        those of a long hand are kept here."""
        limit = self.history
        rows, count = _recent_events(view, limit)
        while len(rows) == limit and Kind.DEAL not in rows["kind"]:
            limit *= 2  # The view of a single game gives as many as are asked for.
            rows, count = _recent_events(view, limit)
        if Kind.DEAL not in rows["kind"] and view.key in self._long_hands:
            kept, known = self._long_hands[view.key]
            if 0 <= count - known <= len(rows):
                rows = joined_rows([kept, rows[len(rows) - (count - known) :]])
        deals = np.flatnonzero(rows["kind"] == Kind.DEAL)
        if not len(deals):
            raise InvalidInput("OpenSpiel's players need a hand's events from its deal on")
        hand = rows[deals[-1] :]
        if len(hand) > self.history // 2:
            self._long_hands[view.key] = hand, count
        return hand


def _recent_events(view: View, limit: int) -> tuple[Array, int]:
    """Return the events in order, and the number of the next one in a batch's log."""
    view = with_history(view, limit)
    (ring,), (count,) = event_logs(Views.of([view]), len(view.history))
    turn = count % len(ring)
    rows = joined_rows([ring[:count]] if count <= len(ring) else [ring[turn:], ring[:turn]])
    return rows, int(count)


class _PolicyAgent(_SpielAgent):
    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        rows = []
        for view in each_view(views):
            policy, state = self._player_and_state(view)
            by_action = policy.action_probabilities(state)
            rows.append(np.bincount([*by_action], [*by_action.values()], len(view.setup.actions)))
        return np.array(rows)

    def choose(self, view: View) -> int:
        (probabilities,) = self.action_probabilities([view])
        return int(self._rng.choice(len(probabilities), p=probabilities / probabilities.sum()))


class _BotAgent(_SpielAgent):
    """One bot serves many games at once, and the resampled cards differ from move to move. So the
    bot is restarted before each move, as `spiel_bots.h` requires for a state with another
    history."""

    def choose(self, view: View) -> int:
        bot, state = self._player_and_state(view)
        if any(_overrides(bot, name) for name in ("inform_action", "restart", "force_action")):
            _replay(bot, state)
        elif _has_restart_at(bot):
            bot.restart_at(state)
        return int(bot.step(state))


def _is_native(bot: Any) -> bool:
    return type(bot).__module__ == "pyspiel"


def _overrides(bot: Any, method: str) -> bool:
    """Return whether a bot that is written in Python overrides a method of `pyspiel.Bot`."""
    return inspect.isfunction(getattr(type(bot), method)) and not _is_native(bot)


def _has_restart_at(bot: Any) -> bool:
    return _is_native(bot) or _overrides(bot, "restart_at")


def _replay(bot: Any, state: Any) -> None:
    """Take a bot through the hand as `evaluate_bots` would. It is informed of chance outcomes and
    of the other seats' actions, and repeats its own."""
    seat, earlier = state.current_player(), state.get_game().new_initial_state()
    if _has_restart_at(bot):
        bot.restart_at(earlier.clone())
    else:
        bot.restart()
    for action in state.history():
        if earlier.current_player() != seat:
            bot.inform_action(earlier.clone(), earlier.current_player(), action)
        elif not _force_action(bot, earlier, action):
            if not _has_restart_at(bot):
                raise InvalidInput(
                    f"{type(bot).__name__} did not repeat an earlier move of its own; "
                    "give it restart_at or force_action"
                )
            bot.restart_at(state)
            return
        earlier.apply_action(action)


def _force_action(bot: Any, state: Any, action: int) -> bool:
    """Make the bot repeat this action, and return whether it did."""
    from rummy_env.envs.openspiel.game import with_only

    if bot.provides_force_action():
        bot.force_action(state.clone(), action)
        return True
    return bot.step(with_only(state, action)) == action
