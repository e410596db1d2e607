"""OpenSpiel sees our games through this `Game` and this `State`."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyspiel

from rummy_env.cards import CARDS, INDEX, NAMES
from rummy_env.core.decks import cards_counted
from rummy_env.core.registry import REGISTRY, spec_named
from rummy_env.core.setup import Setup
from rummy_env.core.start import SampledPast
from rummy_env.core.states import States
from rummy_env.core.view import View
from rummy_env.engine.rules import player_counts
from rummy_env.envs.openspiel.observers import Observer, PerfectRecallObserver, max_moves
from rummy_env.envs.openspiel.parameters import (
    SORTED_DEALS,
    default_parameters,
    parameters_of,
    setup_from,
)
from rummy_env.envs.openspiel.position import CHANCE, Position
from rummy_env.errors import InvalidInput, whole_number
from rummy_env.events.history import EventLog
from rummy_env.events.rows import Kind, joined_rows
from rummy_env.jit import Array

PREFIX = "rummy_env_"


def offered_games() -> list[str]:
    games = []
    for game in REGISTRY:
        try:
            if spec_named(game).max_moves:
                games.append(game)
        except InvalidInput as error:  # One package's broken game must not stop the others.
            warnings.warn(str(error), stacklevel=1)
    return games


@functools.cache
def _game_type(game: str) -> Any:
    spec, kinds = spec_named(game), pyspiel.GameType
    return kinds(
        short_name=PREFIX + game,
        long_name=f"{spec.title} (rummy-env)",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=max(player_counts(spec.rules_class)),
        min_num_players=min(player_counts(spec.rules_class)),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=default_parameters(game),
    )


def _class_for(game: str) -> type:
    """OpenSpiel lets go of it after Python has shut down. To free a function then would crash,
    but a class refers to itself, and is not freed."""

    class Loaded(SpielGame):
        def __init__(self, parameters: Mapping[str, Any]) -> None:
            super().__init__(setup_from(game, parameters), parameters[SORTED_DEALS])

    return Loaded


@functools.cache
def register_games() -> None:
    for game in offered_games():
        pyspiel.register_game(_game_type(game), _class_for(game))
    for bot_class in (pyspiel.MCTSBot, pyspiel.ISMCTSBot):
        _keep_the_gil_in_step(bot_class)


def _keep_the_gil_in_step(bot_class: Any) -> None:
    """These bots release the GIL in `step`, and then crash the process when they copy a state that
    is written in Python. `Bot.step` runs the same search and keeps it. Other games are left alone.
    """
    releasing_step = bot_class.step

    def step(bot: Any, state: Any) -> int:
        return (pyspiel.Bot.step if isinstance(state, SpielState) else releasing_step)(bot, state)

    bot_class.step = step


class SpielGame(pyspiel.Game):
    """An episode of this game is one hand. `setup` is its `Setup`."""

    def __init__(self, setup: Setup, sorted_deals: bool = False) -> None:
        info = pyspiel.GameInfo(
            num_distinct_actions=len(setup.actions),
            max_chance_outcomes=len(CARDS),
            num_players=setup.players,
            min_utility=setup.worst_reward,
            max_utility=-setup.worst_reward * (setup.players - 1),
            utility_sum=0.0,
            max_game_length=max_moves(setup),
        )
        super().__init__(_game_type(setup.game), info, parameters_of(setup, sorted_deals))
        self.setup, self._start = setup, Position(setup, sorted_deals)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + len(CARDS) + max_moves(self.setup)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """Return an observer of all that one seat sees. For any other kind, return None, as
        OpenSpiel's tools expect."""
        if params:
            raise InvalidInput("an observer has no parameters")
        wanted = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        is_one_seats = wanted.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not (wanted.public_info and is_one_seats):
            return None
        return (PerfectRecallObserver if wanted.perfect_recall else Observer)(self.setup)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.setup, self._start.sorted_deals)


def _unpickle(setup: Setup, sorted_deals: bool) -> SpielGame:
    register_games()  # Its states are read back through the registry.
    return SpielGame(setup, sorted_deals)


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._position = game._start

    def current_player(self) -> int:
        return self._position.player

    def is_terminal(self) -> bool:
        return self._position.returns is not None

    def returns(self) -> list[float]:
        return list(self._position.returns or [0.0] * self._position.setup.players)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._position.outcomes.items())

    def _legal_actions(self, player: int) -> list[int]:
        return self._position.legal_actions

    def _apply_action(self, action: int) -> None:
        self._position = self._position.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != CHANCE:
            return self._position.setup.actions[action].name
        return _chance_action_name(self._position.setup, len(self._position.actions), action)

    def view(self, player: int | None = None) -> View:
        """Return a seat's `View`, for one of our agents. The default is the seat to move."""
        seat = self.current_player() if player is None else player
        return self._position.view(whole_number("player", seat, 0, self.num_players() - 1))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """Sample a state that the seat cannot tell from this one, each as likely as the deal makes
        it."""
        view, position = self.view(player), self._position
        state = state_like(self.get_game(), view, position.rows[player], int(sampler() * 2**53))
        if position.is_drawing:
            state.apply_action(position.actions[-1])
        return state

    def __str__(self) -> str:
        setup = self._position.setup
        return ", ".join(
            _chance_action_name(setup, number, step.action)
            if step.player == CHANCE
            else f"seat {step.player}: {setup.actions[step.action].name}"
            for number, step in enumerate(self.full_history())
        )


def with_only(state: SpielState, action: int) -> SpielState:
    """Return a copy that lists no other legal action."""
    twin = state.clone()
    twin._position = dataclasses.replace(state._position, forced=action)
    return twin


def _chance_action_name(setup: Setup, number: int, action: int) -> str:
    is_dealer = number == 0 and setup.rules.first_dealer == "random"
    return f"seat {action} deals" if is_dealer else NAMES[CARDS[action]]


def state_like(game: SpielGame, view: View, seen: Array, seed: int | None) -> SpielState:
    """Return a state with sampled hidden cards. `seen` is the seat's events, from the hand's deal
    on.

    If the game has a fixed dealer and this hand another, as in a match, the seats are turned.
    """
    world, players = States.determinized(view._views, seed), game.setup.players
    _, (rows, _) = SampledPast(EventLog(joined_rows([seen])), view.seat, world).fit()
    kinds, dealer = rows["kind"][view.seat], game.setup.rules.first_dealer
    chance_actions, turn = ([view.dealer], 0) if dealer == "random" else ([], view.dealer - dealer)
    for seat in np.roll(np.arange(players), -turn):
        chance_actions += map(
            INDEX.__getitem__, cards_counted(rows["cards"][seat][kinds == Kind.DEALT][0])
        )
    chance_actions.append(INDEX[rows["card"][view.seat][kinds == Kind.TURN_UP].item()])
    state = game.new_initial_state()
    for action in chance_actions:
        state.apply_action(action)
    for place in np.flatnonzero(kinds == Kind.MOVE):
        move = rows[rows["seat"][view.seat, place], place]
        state.apply_action(move["action"].item())
        if state.is_chance_node():
            state.apply_action(INDEX[move["card"]])
    return state
