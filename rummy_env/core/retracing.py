"""One seat's events give back the states of its hand so far, with made-up hidden cards.

A sampled world's logs say what each seat held at each move. The hand is dealt again from a deck
that has only the face-up cards right, and before each move the seats are given those holdings.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS
from rummy_env.core.decks import pack_of
from rummy_env.core.start import sample_logs
from rummy_env.core.states import States
from rummy_env.core.view import Views, event_logs
from rummy_env.engine.records import as_bytes
from rummy_env.events import recording
from rummy_env.events.rows import ROW, Kind, Logs, unset_logs
from rummy_env.jit import Array

_ROUND_TRIES = 400
"""A single hand's round is drawn at random, from up to 15."""


class Pasts(NamedTuple):
    """A past is a run of rows: the state before each move of a hand so far, and then the present
    state. Pasts may share rows."""

    states: States
    actions: Array
    """This is the move that was made in each row."""
    firsts: Array
    lasts: Array


def retrace(views: Views, seed: int) -> tuple[Pasts, Array]:
    """Return a past for each view, and whether it is whole. The views must have a history.

    A past is only the present if the history does not reach back to the deal, as after a position.
    All that is public is true. Of the stock, only the present one has the right cards.
    """
    worlds, seen = States.determinized(views, seed), _since_deal(event_logs(views, views._history))
    is_whole = seen.counts > 0
    is_move = (seen.rows["kind"] == Kind.MOVE) & _is_kept(seen)
    lasts = np.cumsum(is_move.sum(axis=1) + 1) - 1
    firsts = lasts - is_move.sum(axis=1)
    states = worlds.take(worlds.all_rows.repeat(lasts - firsts + 1))
    pasts = Pasts(states, np.full(lasts[-1] + 1, -1), firsts, lasts)
    if len(games := np.flatnonzero(is_whole)):
        some, seen = worlds.take(games), Logs(_taken(seen.rows, games), seen.counts[games])
        logs = sample_logs(some, seen, views._seats[games], may_redeal=True)
        whole = pasts._replace(firsts=firsts[games], lasts=lasts[games])
        is_whole[games] = _replay(some, logs, whole)
        as_bytes(states.records)[whole.lasts] = as_bytes(some.records)
    return pasts._replace(firsts=np.where(is_whole, firsts, lasts)), is_whole


def look_alike(states: Array, others: Array) -> Array:
    """Return whether all that is public is the same, in each pair of state records."""
    size = states.dtype["public"].itemsize
    ours, theirs = (
        each.view(np.uint8).reshape(-1, each.itemsize)[:, :size].view(np.uint64)
        for each in (states, others)
    )
    return (ours == theirs).all(axis=1)


def _taken(rows: Array, index: Array | tuple[Array, ...]) -> Array:
    return as_bytes(rows)[index].view(ROW)


def _is_kept(logs: Logs) -> Array:
    return np.arange(logs.rows.shape[-1]) < logs.counts[:, None]


def _since_deal(logs: Logs) -> Logs:
    """Cut each view's log to its last hand, or to nothing if that hand's deal is not in it."""
    length, games = logs.rows.shape[-1], np.arange(len(logs.counts))[:, None]
    numbers = logs.counts[:, None] - 1 - np.arange(min(length, logs.counts.max()))
    is_deal = (logs.rows["kind"][games, numbers % length] == Kind.DEAL) & (numbers >= 0)
    counts = (is_deal.argmax(axis=1) + 1) * is_deal.any(axis=1)
    numbers = (logs.counts - counts)[:, None] + np.arange(max(counts.max(), 1))
    return Logs(_taken(logs.rows, (games, numbers % length)), counts)


def _replay(worlds: States, logs: Logs, pasts: Pasts) -> Array:
    """Fill in the pasts, and return whether each leads to its world."""
    game, number = np.nonzero(_is_kept(logs))
    # Only a seat's own log has the cards that it drew.
    events = _taken(logs.rows, (game, logs.rows["seat"][game, 0, number].clip(0), number))
    is_move = events["kind"] == Kind.MOVE
    row_after = (
        pasts.firsts[game] + np.cumsum(logs.rows["kind"][:, 0] == Kind.MOVE, 1)[game, number]
    )
    pasts.actions[row_after[is_move] - 1] = events["action"][is_move]
    gains = _hidden_gains(events, row_after, len(pasts.actions), worlds.setup.players)
    hidden = logs.rows["cards"][:, :, 1].copy()  # The event after the deal has the cards dealt.
    is_opening = row_after == pasts.firsts[game]
    games = _dealt(worlds, events[is_opening], game[is_opening], hidden)
    laid_out = np.flatnonzero((events["kind"] == Kind.LAY_OUT) & ~is_opening)
    depths = np.arange(len(laid_out)) - np.searchsorted(row_after[laid_out], row_after[laid_out])
    live, rows = games.all_rows, pasts.firsts
    while len(live := live[rows[live] < pasts.lasts[live]]):
        hidden[live] += gains[rows[live]]
        _give_hands(games.records, live, hidden[live])
        is_next = row_after[laid_out] == rows[game[laid_out]] + 1
        drawing = game[laid_out[is_next]]
        heights = games.records["public"]["play"]["stock_size"][drawing] - 1 - depths[is_next]
        games.records["stock"][drawing, heights] = events["card"][laid_out[is_next]]
        as_bytes(pasts.states.records)[rows[live]] = as_bytes(games.records)[live]
        masks = games.look(live)._masks
        live = live[masks[np.arange(len(live)), pasts.actions[rows[live]]] > 0]
        games.advance(live, pasts.actions[rows[live]])
        rows = rows + np.isin(games.all_rows, live)
    return look_alike(games.records, worlds.records)


def _hidden_gains(events: Array, row_after: Array, rows: int, players: int) -> Array:
    """Return how each seat's hidden cards changed on the way to each row."""
    gains = np.zeros((rows, players, BOARD_BITS), np.int8)
    is_shown = np.isin(events["kind"], (Kind.MOVE, Kind.SHOW)) & ~events["is_private"]
    stays_in = is_shown & (events["round"] > 0)
    is_shown &= ~stays_in
    np.subtract.at(
        gains, (row_after[is_shown], events["seat"][is_shown]), events["cards"][is_shown]
    )
    for has_card, change in [(events["is_private"], 1), (stays_in & events["was_hidden"], -1)]:
        places = (row_after[has_card], events["seat"][has_card], events["card"][has_card])
        np.add.at(gains, places, change)
    return gains


def _give_hands(states: Array, games: Array, hidden: Array) -> None:
    hands, known, players = states["hands"], states["public"]["play"]["known"], hidden.shape[1]
    if hands.dtype.names:
        hands["of"][games, :players] = known["of"][games, :players] + hidden
    else:
        boards = np.packbits(hidden, axis=2, bitorder="little").view("<i8")[..., 0]
        hands[games, :players] = known[games, :players] | boards


def _dealt(worlds: States, opening: Array, game_of: Array, hidden: Array) -> States:
    """Deal each world's hand again, so that it opens with the same public events."""
    games, sizes = worlds.copy(), hidden.sum(axis=2)
    decks = np.empty((len(sizes), len(pack_of(worlds.setup))), np.int8)
    decks[:] = hidden.sum(axis=1).argmax(axis=1)[:, None]  # Any card that a hand may hold will do.
    places = np.cumsum(np.pad(sizes, ((0, 0), (1, 0))), axis=1)
    is_face_up = np.isin(opening["kind"], (Kind.SET_ASIDE, Kind.TURN_UP, Kind.LAY_OUT))
    for game, seat, card in zip(
        game_of[is_face_up], opening["seat"][is_face_up], opening["card"][is_face_up], strict=True
    ):
        places[game, seat] += 1  # A card of no seat comes after the last seat's.
        decks[game, -places[game, seat]] = card
    games.records["public"]["is_match"] = False  # A match would go on to its next round.
    log = unset_logs(worlds.setup.players, recording.MAX_ROWS_PER_MOVE)
    numbers = log.rows["number"][0, 0]
    for game, number in enumerate(opening["number"][opening["kind"] == Kind.DEAL]):
        for _ in range(_ROUND_TRIES):
            log.counts[0] = 0
            recording.deal_hand(games.records[game : game + 1], 0, decks, game, log)
            if numbers[0] == number:
                break
    games.records["public"]["is_match"] = worlds.records["public"]["is_match"]
    return games
