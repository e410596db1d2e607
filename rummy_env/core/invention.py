"""The Python side of making up a past for sampled worlds."""

from typing import Any

import numpy as np

from rummy_env.cards import BOARD_BITS
from rummy_env.core.states import States
from rummy_env.core.view import recalled
from rummy_env.events import inventing
from rummy_env.events.rows import Kind, Logs, blank_logs, joined_rows
from rummy_env.jit import Array

_REDEALS = 10
"""How often a world's cards are exchanged afresh, if that has left its mover with no legal move."""
_EVENTS_OF_A_HAND = 128
"""A first guess."""


def whole_hands(memory: Any, least: int | None) -> tuple[Array, str]:
    """Recall all of a seat's events, or at least so many of the latest from a deal on."""
    asked = least and least + _EVENTS_OF_A_HAND
    while True:
        rows, position = recalled(memory, asked)
        if not least or not asked or len(rows) < asked:
            return rows, position
        if len(deals := np.flatnonzero(rows["kind"][: len(rows) - least + 1] == Kind.DEAL)):
            return joined_rows([rows[deals[-1] :]]), ""
        asked *= 2


def invent_logs(worlds: States, seen: Logs, seats: Array, may_redeal: bool) -> Logs:
    """Make up every seat's log in each world, from the log of the view that it was sampled from.

    With `may_redeal`, it exchanges hidden cards in the worlds that no such past leads to.
    """
    players, length, numbers = worlds.setup.players, seen.rows.shape[-1], worlds.all_rows
    logs, space = blank_logs(len(numbers), players, length), inventing.empty_hand(length)
    hands, stocks = worlds.records["hands"], worlds.records["stock"]
    for attempt in range(_REDEALS + 1):
        gains, stocks_before = np.zeros((len(hands), players, BOARD_BITS), np.int8), stocks.copy()
        terms = (may_redeal and attempt < _REDEALS, attempt, space, logs, gains)
        inventing.invent(worlds.records, numbers, seen, seats, *terms)
        if not gains.any():
            break
        _add_cards(hands, gains)
        numbers = numbers[worlds.are_stuck(numbers)]
        _add_cards(hands, -gains * np.isin(worlds.all_rows, numbers)[:, None, None])
        stocks[numbers] = stocks_before[numbers]
    return logs


def _add_cards(hands: Array, gains: Array) -> None:
    players = gains.shape[1]
    if hands.dtype.names:
        hands["of"][:, :players] += gains
    else:
        hands[:, :players] += (gains.astype(np.int64) << np.arange(BOARD_BITS)).sum(axis=-1)
