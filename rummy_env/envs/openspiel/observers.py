"""These observers give OpenSpiel its observation and information state strings and tensors."""

import math
from typing import Any

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD
from rummy_env.core.decks import pack_of
from rummy_env.core.setup import Setup
from rummy_env.events.rows import Kind


def max_moves(setup: Setup) -> int:
    bound = setup._spec.max_moves
    assert bound is not None
    return bound(setup.rules)


class Observer:
    """This observes the seat's View: its text, and its observation."""

    def __init__(self, setup: Setup) -> None:
        self._setup, shapes = setup, self._shapes(setup)
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def _shapes(self, setup: Setup) -> dict[str, tuple[int, ...]]:
        return {"observation": (setup.observation_size,)}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor.fill(0)
        if state._position.states is not None:
            self.dict["observation"][:] = state.view(player).observation

    def string_from(self, state: Any, player: int) -> str:
        position = state._position
        is_dealt = position.states is not None
        return str(position.view(player)) if is_dealt else position.information_state(player)


class PerfectRecallObserver(Observer):
    """This observes all that the seat has seen. Its tensor goes on, after the observation, with the
    whole hand.

    Cards are those of the pack, in order. A move is its seat, its action in binary, and the card
    that it names or that the viewer saw it draw.
    """

    def __init__(self, setup: Setup) -> None:
        self._pack = np.array(pack_of(setup))
        self._places = np.zeros(BOARD_BITS, np.intp)
        self._places[self._pack] = np.arange(len(self._pack))
        self._digits = np.arange((len(setup.actions) - 1).bit_length())
        super().__init__(setup)

    def _shapes(self, setup: Setup) -> dict[str, tuple[int, ...]]:
        cards, moves = len(self._pack), max_moves(setup)
        return super()._shapes(setup) | {
            "seat": (setup.players,),
            "dealt": (cards,),
            "first_upcard": (cards,),
            "movers": (moves, setup.players),
            "actions": (moves, len(self._digits)),
            "cards": (moves, cards),
        }

    def set_from(self, state: Any, player: int) -> None:
        super().set_from(state, player)
        out, rows = self.dict, state._position.rows
        out["seat"][player] = 1
        if rows is None:
            return
        kinds, seats, actions, cards = (rows[f][player] for f in ("kind", "seat", "action", "card"))
        out["dealt"][:] = rows["cards"][player][kinds == Kind.DEALT][0, self._pack]
        out["first_upcard"][self._places[cards[kinds == Kind.TURN_UP]]] = 1
        moves = np.flatnonzero(kinds == Kind.MOVE)
        out["movers"][np.arange(len(moves)), (seats[moves] - player) % self._setup.players] = 1
        out["actions"][: len(moves)] = actions[moves, None] >> self._digits & 1
        with_cards = np.flatnonzero(cards[moves] != NO_CARD)
        out["cards"][with_cards, self._places[cards[moves[with_cards]]]] = 1

    def string_from(self, state: Any, player: int) -> str:
        return state._position.information_state(player)
