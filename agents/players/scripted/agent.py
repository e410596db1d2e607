"""A `ScriptedAgent` lets a compiled baseline play wherever an agent can."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.players.scripted import drivers
from rummy_env import GAMES, Game, InvalidInput, Setup, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    SeededAgent,
    States,
    blank_records,
    game_from_states,
    game_module,
    generators,
    mover_masks,
    records_of,
    spec_of,
)
from rummy_env.threads import map_in_threads

_MOVES_PER_CALL, _HANDS_PER_CALL = 20_000, 256
"""Compiled play cannot be interrupted, so each call is kept short."""


def _baselines_of(game: str) -> Any:
    """Import a game's baselines. A game from outside this package keeps them in its own folder."""
    if game in GAMES:
        return importlib.import_module(f"{__package__}.{game}")
    return game_module(game, "baselines", needs="Style")


def baseline_names(game: str) -> tuple[str, ...]:
    """Return the names of a game's baselines, weakest first."""
    return ("random", *(style.name.lower() for style in _baselines_of(game).Style))


def styles_of(game: str, name: str) -> list[int]:
    """Return the style number of each version of a baseline, oldest first."""
    later = getattr(_baselines_of(game), "LATER_STYLES", {})
    return [baseline_names(game).index(name), *later.get(name, ())]


def usual_settings(setup: Setup) -> dict[str, Any]:
    """Return the training settings in which a game departs from the defaults."""
    return dict(getattr(_baselines_of(setup.game), "TRAINING", {}))


def share_in_self_play(game: str) -> float:
    """Return the share of self-play's episodes that the game's baselines play by default.

    A large share teaches habits that only work against them. But in some games a beginner learns
    more slowly from itself.
    """
    return float(getattr(_baselines_of(game), "SHARE_IN_SELF_PLAY", 0.1))


class ScriptedAgent(SeededAgent):
    def __init__(
        self, name: str, game: str, seed: int | None = None, version: int | None = None
    ) -> None:
        super().__init__(seed)
        styles = styles_of(game, name)
        self.name, self.game, self.version = name, game, version or len(styles)
        self.style = styles[self.version - 1]

    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        self._check_game(views.setup)
        mover_masks(views)
        return _choose_each(views, self.style, self._rng)

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """Return the probability that `act` gives each action, as float64 [views, actions]."""
        views = Views.of(views)
        self._check_game(views.setup)
        masks = mover_masks(views)
        if self.style == drivers.RANDOM:
            return masks * (1 / masks.sum(axis=1, keepdims=True, dtype=np.int16))
        probabilities, scratch = np.zeros(masks.shape), np.empty(masks.shape[1], np.int8)
        drivers.add_probabilities(records_of(views), self.style, scratch, probabilities)
        return probabilities

    def _check_game(self, setup: Setup) -> None:
        if setup.game != self.game:
            raise InvalidInput(f"{self} cannot play {setup.game}")

    def _play_hands_compiled(self, states: States, rows: Array, threads: int) -> Array | None:
        setup, size = states.setup, len(states.records)
        self._check_game(setup)
        if states.logs:
            return None
        rngs, rewards = generators(self._next_seed(), size), np.zeros((size, setup.players))

        def work(first: int) -> None:
            view, mask = blank_records(spec_of(setup).dtypes.view, 1), np.empty(actions, np.int8)
            some = rows[first : first + _HANDS_PER_CALL]
            drivers.finish_hands(states.records, some, self.style, rngs, view, mask, rewards)

        actions, firsts = len(setup.actions), range(0, len(rows), _HANDS_PER_CALL)
        work(len(rows))  # It compiles here, where Ctrl-C can stop it.
        if min(threads, len(firsts)) > 1:
            list(map_in_threads(work, firsts, threads))
        else:
            list(map(work, firsts))
        return rewards

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _baselines_of(self.game)  # Another process may not have imported their kernels yet.

    def __repr__(self) -> str:
        return f"{self.game}'s {self.name}"


class Tally(NamedTuple):
    returns: Array
    """This holds each game's summed rewards, by seat."""
    moves: Array
    """This counts how often each seat chose each action."""
    unwon_hands: int


def play_out(
    states: States,
    seated: Sequence[ScriptedAgent],
    seed: int,
    check: Callable[[], None] = lambda: None,
) -> Tally:
    """Finish games among scripted players in compiled code. `check` may raise to stop early."""
    styles = [agent.style for agent in seated]
    return _play_out(states, styles, generators(seed, len(seated)), check)


def actions_played_out(
    states: States, seated: Sequence[ScriptedAgent], seed: int, row: int
) -> list[int]:
    """Return the actions that `play_out` makes in one of the games, without changing `states`."""
    styles, rngs = [agent.style for agent in seated], generators(seed, len(seated))

    def play_alone(rngs: Array) -> list[int]:
        return [action for _, action in _play_alone(states, row, styles, rngs).moves]

    used = rngs.copy()
    actions = play_alone(used)
    if (used == rngs).all():
        return actions
    _play_out(states.take(np.arange(row)), styles, rngs)  # Earlier games advance the generators.
    return play_alone(rngs)


def games_played_out(states: States, seated: Sequence[ScriptedAgent], seed: int) -> Iterator[Game]:
    """Yield each game as `play_out` plays it, with its moves, without changing `states`."""
    styles, rngs = [agent.style for agent in seated], generators(seed, len(seated))
    for row in range(len(states.records)):
        yield _play_alone(states, row, styles, rngs)


def _play_alone(states: States, row: int, styles: list[int], rngs: Array) -> Game:
    game = game_from_states(states.take([row]))
    while not game.is_over:
        seat = game.to_move
        game.step(_choose_each(Views.of([game.view()]), styles[seat], rngs[seat:]).item())
    return game


def _choose_each(views: Views, style: int, rng: Array) -> Array:
    actions, mask = np.empty(len(views), np.int64), np.empty(len(views.setup.actions), np.int8)
    drivers.choose_each(records_of(views), style, rng, mask, actions)
    return actions


def _play_out(
    states: States, styles: list[int], rngs: Array, check: Callable[[], None] = lambda: None
) -> Tally:
    spec = spec_of(states.setup)
    view, mask = np.zeros(1, spec.dtypes.view), np.empty(len(spec.actions), np.int8)
    rewards, returns = np.zeros(len(styles)), np.zeros((len(states.records), len(styles)))
    seated, moves = np.array(styles, np.int64), np.zeros((len(styles), len(mask)), np.int64)
    done = unwon = 0
    while done < len(returns):
        check()
        left, scratch = states.records[done:], (view, mask, rewards)
        finished, more = drivers.play_out(
            left, seated, rngs, _MOVES_PER_CALL, *scratch, returns[done:], moves
        )
        done, unwon = done + finished, unwon + more
    return Tally(returns, moves, unwon)


def compile_play_out(setup: Setup) -> None:
    """Compile `play_out` now, before a clock or a thread starts."""
    states = States.undealt(setup, 1, seed=0)
    states.deal(states.all_rows)
    play_out(states, [ScriptedAgent("random", setup.game)] * setup.players, seed=0)
