"""Each event is a record, and a log is a ring buffer of the latest ones."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS
from rummy_env.engine.records import as_bytes, blank_records, unset_records
from rummy_env.jit import Array

MAX_SEATS = 8
ABSENT = -1
"""This stands for no seat, no action or no card."""


class Kind(IntEnum):
    PADDING = 0
    DEAL = 1
    POSITION = 2
    DEALT = 3
    SET_ASIDE = 4
    TURN_UP = 5
    LAY_OUT = 6
    MOVE = 7
    DRAW = 8
    SHOW = 9
    END = 10
    SCORE = 11


ROW = np.dtype(
    [
        # DEALT: those that only the viewer knows it to hold, each an event of its own.
        # MOVE and SHOW: those of the seat's cards that were hidden until now.
        # A private draw, and END: the locations' `recycled`.
        # A MOVE that has a `round`: the cards that all know the seat to keep.
        # SCORE: the viewer's cards that stayed hidden; for any other seat, all that it never saw.
        ("cards", "i1", (BOARD_BITS,)),
        ("action", "i2"),
        ("number", "i2"),
        ("rebuilds", "i2"),  # of a private draw, and END: how often the stock had been rebuilt
        ("kind", "i1"),
        ("seat", "i1"),
        ("card", "i1"),
        ("is_private", "?"),  # only that seat sees the card
        ("still_hidden", "i1"),  # of a SCORE: how many of the seat's cards
        ("round", "i1"),  # of a discard that shows that the seat could not go out; otherwise 0
        ("was_hidden", "?"),  # the card of such a discard
    ],
    align=True,
)
"""A row is one seat's record of an event. It holds nothing that the seat cannot know."""

_BY_SEAT_AND_CARD = (MAX_SEATS, BOARD_BITS)
LOCATIONS = np.dtype(
    [
        ("held", "i1", _BY_SEAT_AND_CARD),
        ("hidden", "i1", _BY_SEAT_AND_CARD),  # held, and not known to all
        ("laid_out", "i1", _BY_SEAT_AND_CARD),  # face up without a move, as a red three is
        ("never_held", "i8"),  # the cards that are laid out
        ("recycled", "i1", (BOARD_BITS,)),  # the cards that a rebuilt stock can hold
        ("recycled_held", "i1", (MAX_SEATS,)),  # how many of those are hidden there, or ABSENT
        ("rebuilds", "i2"),  # how often the stock has been rebuilt
        ("is_stock_known", "?"),  # all know its order
        ("must_go_out", "?"),  # a discard puts a seat out if the hook `goes_out` says that it can
        ("set_aside", "i1"),  # at the deal, before the up-card
        ("round", "i1"),  # from 1, where hands differ in their size or their aim
    ],
    align=True,
)
"""This record says where the cards lie, in the same terms for every game."""


class Logs(NamedTuple):
    """Logs hold the latest events of some games. Event i lies at i modulo the log's length."""

    rows: Array
    """The axes are game, seat and event. The logs of views have no axis of seats."""
    counts: Array
    """Each game has had this many events so far."""


def blank_logs(games: int, players: int, length: int) -> Logs:
    rows = blank_records(ROW, games * players * length).reshape(games, players, length)
    return Logs(rows, np.zeros(games, np.int64))


def unset_logs(players: int, length: int) -> Logs:
    """Allocate one game's logs without clearing them, so that unused room costs nothing."""
    rows = unset_records(ROW, players * length).reshape(1, players, length)
    return Logs(rows, np.zeros(1, np.int64))


def logs_at(logs: Logs, games: Array, *seats: Array) -> Logs:
    """Copy some games' logs, or one seat's log in each."""
    return Logs(as_bytes(logs.rows)[(games, *seats)].view(ROW), logs.counts[games])


def joined_rows(parts: list[Array], axis: int = -1) -> Array:
    return np.concatenate([as_bytes(part) for part in parts], axis).view(ROW)


def latest(rows: Array, length: int) -> Logs:
    """Build one game's ring buffer from all its rows in order."""
    count = rows.shape[-1]
    kept = np.arange(max(count - length, 0), count)
    ring = blank_records(ROW, rows[..., :1].size * length).reshape(*rows.shape[:-1], length)
    as_bytes(ring)[..., kept % length] = as_bytes(rows)[..., kept]
    return Logs(ring[None], np.array([count]))


def joined_logs(parts: list[Logs]) -> Logs:
    rows, counts = zip(*parts, strict=True)
    return Logs(joined_rows(list(rows), 0), np.concatenate(counts))


def shortened(logs: Logs, length: int) -> Logs:
    """Cut the logs of views to their latest `length` events."""
    if length == logs.rows.shape[-1]:
        return logs
    last = logs.counts[:, None] - 1
    numbers = last - (last - np.arange(length)) % length
    rows = np.take_along_axis(as_bytes(logs.rows), numbers % logs.rows.shape[-1], axis=1)
    return Logs(rows.view(ROW), logs.counts)
