"""This module wraps OpenSpiel's SimpleGinRummyBot as an agent, and translates its moves."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rummy_env import Agent, InvalidInput, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import as_view, mover_masks

CARDS = tuple(rank + suit for suit in "scdh" for rank in "A23456789TJQK")
"""The order is OpenSpiel's: a card's index is also the action that deals or discards it."""
NUMBERS = {card: number for number, card in enumerate(CARDS)}
TAKE, DRAW, PASS, KNOCK, FIRST_MELD = range(52, 57)
PLAIN_MOVES = {TAKE: "draw discard", DRAW: "draw stock", PASS: "pass"}
HAND_SIZE = 10


def import_pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InvalidInput(
            "open_spiel not installed; install rummy-env with the extra [openspiel]"
        ) from None
    return pyspiel


@functools.cache
def spiel_game(knock_limit: int = 10, hand_size: int = HAND_SIZE) -> Any:
    parameters = {"knock_card": knock_limit, "hand_size": hand_size}
    return import_pyspiel().load_game("gin_rummy", parameters)


@functools.cache
def spiel_utils() -> Any:
    """Return OpenSpiel's own functions for melds and deadwood."""
    return import_pyspiel().gin_rummy.GinRummyUtils(13, 4, HAND_SIZE)


def new_bot(game: Any, seat: int) -> Any:
    """Create a bot. It remembers that it has knocked, so it serves for only one hand."""
    return import_pyspiel().make_simple_gin_rummy_bot(game.get_parameters(), seat)


def step_bot(bot: Any, state: Any) -> str:
    """Let the bot move in `state`. A knock takes it two actions, and is one move of ours."""
    action = bot.step(state)
    state.apply_action(action)
    if action == KNOCK:
        card = bot.step(state)
        state.apply_action(card)
        return f"knock {CARDS[card]}"
    return PLAIN_MOVES.get(action) or f"discard {CARDS[action]}"


class SimpleGinBot(Agent):
    """This agent makes the bot's own draws, discards and knocks, under any of our gin rules.

    The bot reads only its hand, the up-card and the knock limit, so each View is put to it as the
    first turn of a new OpenSpiel game. Our engine lays its cards out after a knock.
    """

    name = "openspiel"

    def __init__(self, game: str) -> None:
        _check_game(game)
        import_pyspiel()

    def choose(self, view: View) -> int:
        _check_game(as_view(view).setup.game)
        mover_masks(view)
        legal = {view.action_name(action): action for action in view.legal_actions()}
        # At the wall a take is legal only for a knock, and the bot never misses one.
        if len(legal) == 1 or view.phase == "wall":
            return legal.get("draw discard", next(iter(legal.values())))
        hand, size = [NUMBERS[card] for card in view.hand], view.setup.rules.hand_size
        has_drawn = len(hand) > size
        cards = hand if has_drawn else [*hand, NUMBERS[view.upcard]]
        other_hand = [card for card in range(len(CARDS)) if card not in cards][:size]
        game = spiel_game(view.knock_limit, size)
        state = game.new_initial_state()
        for action in [*cards[:-1], *other_hand, cards[-1], *([TAKE] if has_drawn else [])]:
            state.apply_action(action)
        move = step_bot(new_bot(game, 0), state)
        if move in legal:
            return legal[move]
        if not has_drawn:  # It has passed, which after the first turn is a draw from the stock.
            return legal["draw stock"]
        # It would discard the card just taken, and these rules forbid that.
        return legal[min(legal, key=lambda other: _discard_rank(other, hand))]

    def action_probabilities(self, views: Views | Sequence[View]) -> Array:
        """Return float64 [views, actions]. The bot is deterministic."""
        views = Views.of(views)
        return np.eye(len(views.setup.actions))[self.act(views)]


def _discard_rank(move: str, hand: list[int]) -> tuple[int, bool]:
    """Sort moves by the deadwood that they leave, and then a knock before a discard."""
    verb, _, discarded = move.partition(" ")
    kept = [card for card in hand if CARDS[card] != discarded]
    return spiel_utils().min_deadwood(kept), verb != "knock"


def _check_game(game: str) -> None:
    if game != "gin":
        raise InvalidInput(f"openspiel plays gin, not {game}")
