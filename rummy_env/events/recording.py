"""These drivers play games and record each seat's events. They compare where the cards lie before
and after a move, so the rules need no logging of their own."""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD
from rummy_env.engine import hooks
from rummy_env.engine.match import clear_table, settle_hand, start_match, write_rewards
from rummy_env.engine.records import STILL_PLAYING, Status
from rummy_env.events.rows import ABSENT, LOCATIONS, ROW, Kind, Logs
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit, local_record

MAX_ROWS_PER_MOVE = 512
"""The longest move is a showdown of the largest pack, followed by a deal."""
FROM_STOCK, FROM_PILE = -2, -3
"""These replace the card of an action that draws."""

NO_DECKS = np.empty((0, 0), np.int8)

new_row, new_locations = local_record(ROW), local_record(LOCATIONS)


class RecorderInputs(NamedTuple):
    """Recording needs these arrays beside the states."""

    named_cards: Array
    """Each action has its one card, NO_CARD, FROM_STOCK or FROM_PILE."""
    decks: Array
    """The first hands of an episode are dealt from these decks, each with its top card last."""


@routine
def fill_locations(state: Record, locations: Record) -> None:
    clear_record(locations)
    locations.set_aside = NO_CARD
    for seat in range(len(locations.recycled_held)):
        locations.recycled_held[seat] = ABSENT
    hooks.locate(state, locations)


@entry_point("events")
def locate_first(states: Array, locations: Array) -> None:
    fill_locations(states[0], locations[0])


@kernel
def count_total(counts: Array) -> int:
    count = 0
    for card in range(BOARD_BITS):
        count += counts[card]
    return count


@kernel
def _reset_row(row: Record, kind: int, seat: int, card: int) -> None:
    clear_record(row)
    row.kind, row.seat, row.card, row.action = kind, seat, card, ABSENT


@routine
def _log(logs: Logs, game: int, row: Record) -> int:
    """Append an event to every seat's log, and return its index there."""
    place = logs.counts[game] % logs.rows.shape[2]
    for viewer in range(logs.rows.shape[1]):
        copy_record(logs.rows[game, viewer, place], row)
        if row.is_private and viewer != row.seat:
            logs.rows[game, viewer, place].card = NO_CARD
    logs.counts[game] += 1
    return place


@routine
def _log_each_card(logs: Logs, game: int, kind: int, seat: int, counts: Array) -> None:
    row = new_row()
    for card in range(BOARD_BITS):
        for _ in range(counts[card]):
            _reset_row(row, kind, seat, card)
            _log(logs, game, row)


@routine
def _log_opening(state: Record, kind: int, logs: Logs, game: int) -> None:
    play, locations, row = state.public.play, new_locations(), new_row()
    fill_locations(state, locations)
    _reset_row(row, kind, state.public.match.dealer if kind == Kind.DEAL else play.to_move, NO_CARD)
    row.number = locations.round
    _log(logs, game, row)
    _reset_row(row, Kind.DEALT.value, ABSENT, NO_CARD)
    place = _log(logs, game, row)
    for seat in range(state.public.rules.players):
        own = logs.rows[game, seat, place]
        own.seat = seat
        for card in range(BOARD_BITS):
            own.cards[card] = locations.hidden[seat, card]
    if locations.set_aside != NO_CARD:
        _reset_row(row, Kind.SET_ASIDE.value, ABSENT, locations.set_aside)
        _log(logs, game, row)
    for height in range(play.pile_size):
        _reset_row(row, Kind.TURN_UP.value, ABSENT, play.pile[height])
        _log(logs, game, row)
    for seat in range(state.public.rules.players):
        _log_each_card(logs, game, Kind.LAY_OUT.value, seat, locations.laid_out[seat])
        for card in range(BOARD_BITS):
            locations.held[seat, card] -= locations.hidden[seat, card]
        _log_each_card(logs, game, Kind.SHOW.value, seat, locations.held[seat])


@entry_point("events")
def log_opening(states: Array, is_dealt: bool, logs: Logs) -> None:
    """Log the opening events of games as they stand: at a deal, or else at a position."""
    kind = Kind.DEAL.value if is_dealt else Kind.POSITION.value
    for game in range(len(states)):
        _log_opening(states[game], kind, logs, game)


@entry_point("events")
def deal_hand(states: Array, game: int, decks: Array, number: int, logs: Logs) -> None:
    """Deal from the deck of that number, or from a shuffled one if there is none."""
    state = states[game]
    clear_table(state)
    if number < len(decks):
        for height in range(decks.shape[1]):
            state.stock[height] = decks[number, height]
        state.public.play.stock_size = decks.shape[1]
    hooks.deal(state)
    _log_opening(state, Kind.DEAL.value, logs, game)


@entry_point("events")
def deal(states: Array, games: Array, decks: Array, logs: Logs) -> None:
    for index in range(len(games)):
        game = games[index]
        start_match(states[game])
        logs.counts[game] = 0
        deal_hand(states, game, decks, 0, logs)


@kernel
def _shows_hand(state: Record, seat: int, mover: int, before: Record, after: Record) -> bool:
    """Return whether a seat turned its cards face up, rather than playing its last hidden ones."""
    play = state.public.play
    if count_total(after.hidden[seat]) or not play.hand_sizes[seat]:
        return False
    if play.result.reason != STILL_PLAYING:
        return True
    for card in range(BOARD_BITS if seat == mover and play.to_move != mover else 0):
        known = before.held[seat, card] - before.hidden[seat, card]
        played = max(before.held[seat, card] - after.held[seat, card] - known, 0)
        if before.hidden[seat, card] > played:
            return True
    return False


@kernel
def _note_stock(row: Record, locations: Record) -> None:
    row.rebuilds = locations.rebuilds
    for card in range(BOARD_BITS):
        row.cards[card] = locations.recycled[card]


@kernel
def _note_staying_in(discard: Record, after: Record) -> None:
    seat = discard.seat
    discard.round, discard.was_hidden = after.round, discard.cards[discard.card] > 0
    for card in range(BOARD_BITS):
        discard.cards[card] = after.held[seat, card] - after.hidden[seat, card]


@routine
def _log_move(
    state: Record,
    move: Record,
    upcard: int,
    had_stock: bool,
    before: Record,
    after: Record,
    logs: Logs,
    game: int,
) -> None:
    """Log a move, whose row has its action's card. `upcard` and `had_stock` are from before it."""
    mover, players, row = move.seat, state.public.rules.players, new_row()
    changes, showing = new_locations(), 0
    drawn, revealed = changes.held, changes.hidden
    for seat in range(players):
        shows = _shows_hand(state, seat, mover, before, after)
        showing |= shows << seat
        for card in range(BOARD_BITS):
            change = after.hidden[seat, card] - before.hidden[seat, card]
            drawn[seat, card] = max(change, 0)
            if shows:  # So that its gains, but for the up-card, were hidden for a moment only.
                gain = after.held[seat, card] - before.held[seat, card]
                drawn[seat, card] = max(gain - (card == upcard), 0)
            revealed[seat, card] = drawn[seat, card] - change

    is_draw, names_card = move.card == FROM_STOCK, move.card > NO_CARD
    if is_draw:
        move.card = NO_CARD
        for card in range(BOARD_BITS):
            if move.card == NO_CARD and after.held[mover, card] > before.held[mover, card]:
                move.card, move.is_private = card, drawn[mover, card] > 0
                drawn[mover, card] -= move.is_private
    elif move.card == FROM_PILE:
        move.card = upcard
    for card in range(BOARD_BITS):
        shown = after.held[mover, card] * (showing >> mover & 1)
        move.cards[card] = max(revealed[mover, card] - shown, 0)
    if move.is_private:
        _note_stock(move, after)
    elif after.must_go_out and names_card and not showing:
        _note_staying_in(move, after)
    _log(logs, game, move)

    for seat in range(players):
        # A seat that draws out of turn does so first, and may take the old stock's last card.
        is_early = seat != state.public.play.to_move and had_stock
        for card in range(BOARD_BITS if count_total(drawn[seat]) else 0):
            for _ in range(drawn[seat, card]):
                _reset_row(row, Kind.DRAW.value, seat, card)
                row.is_private = True
                _note_stock(row, before if is_early else after)
                _log(logs, game, row)
    for card in each_bit(after.never_held if is_draw else 0):  # Those of a pile were seen before.
        for _ in range(after.laid_out[mover, card] - before.laid_out[mover, card]):
            _reset_row(row, Kind.LAY_OUT.value, mover, card)
            _log(logs, game, row)
    for turn in range(players if showing else 0):
        seat = (mover + turn) % players
        _reset_row(row, Kind.SHOW.value, seat, NO_CARD)
        for card in range(BOARD_BITS * (showing >> seat & 1)):
            for copy in range(after.held[seat, card]):
                row.card, row.cards[card] = card, copy < revealed[seat, card]
                _log(logs, game, row)
            row.cards[card] = 0


@entry_point("events")
def apply(states: Array, game: int, action: int, named_cards: Array, logs: Logs) -> None:
    """Make a legal move. A hand that it ends is left for `close_hand`."""
    state, before, after, move = states[game], new_locations(), new_locations(), new_row()
    _reset_row(move, Kind.MOVE.value, state.public.play.to_move, named_cards[action])
    move.action, upcard = action, state.public.play.upcard
    had_stock = state.public.play.stock_size > 0
    fill_locations(state, before)
    hooks.apply(state, action)
    fill_locations(state, after)
    _log_move(state, move, upcard, had_stock, before, after, logs, game)


@entry_point("events")
def close_hand(states: Array, game: int, logs: Logs) -> bool:
    """Log the end of a hand and settle it. Return whether another is to be dealt."""
    state, locations, row = states[game], new_locations(), new_row()
    play, players = state.public.play, state.public.rules.players
    fill_locations(state, locations)
    _reset_row(row, Kind.END.value, max(play.result.winner, ABSENT), NO_CARD)
    row.number = play.result.reason
    _note_stock(row, locations)
    _log(logs, game, row)
    _reset_row(row, Kind.SCORE.value, ABSENT, NO_CARD)
    for height in range(play.stock_size):
        row.cards[state.stock[height]] += 1
    for seat in range(players):
        for card in range(BOARD_BITS):
            row.cards[card] += locations.hidden[seat, card]
    for seat in range(players):
        row.seat, row.number = seat, play.result.points[seat]
        row.still_hidden = count_total(locations.hidden[seat])
        place = _log(logs, game, row)
        for viewer in range(players):
            cards, own = logs.rows[game, viewer, place].cards, locations.hidden[viewer]
            for card in range(BOARD_BITS):
                cards[card] = own[card] if viewer == seat else cards[card] - own[card]
    return settle_hand(state.public)


@entry_point("events")
def advance(
    states: Array,
    games: Array,
    actions: Array,
    inputs: RecorderInputs,
    logs: Logs,
    rewards: Array,
    reasons: Array,
    statuses: Array,
) -> None:
    """Do as `drivers.advance`, with logs. A game may be listed several times, for several moves."""
    for index in range(len(games)):
        game = games[index]
        public = states[game].public
        apply(states, game, actions[index], inputs.named_cards, logs)
        reasons[index] = public.play.result.reason
        if reasons[index] != STILL_PLAYING:
            if close_hand(states, game, logs):
                deal_hand(states, game, inputs.decks, int(public.match.hands_played), logs)
            write_rewards(public, rewards[index])
        statuses[index] = public.match.status


@entry_point("events")
def step(
    states: Array,
    actions: Array,
    deals_again: bool,
    inputs: RecorderInputs,
    logs: Logs,
    games: Array,
    rewards: Array,
    reasons: Array,
    statuses: Array,
    is_done: Array,
) -> None:
    """Make the moves of a batch's step, as `drivers.step` does. `games` has each game's number."""
    if is_done[0]:
        return
    is_done[0] = True
    for game in range(len(states)):
        one, statuses[game] = games[game : game + 1], states[game].public.match.status
        if statuses[game] == Status.PLAYING:
            out = (rewards[game:], reasons[game:], statuses[game:])
            advance(states, one, actions[game:], inputs, logs, *out)
        if deals_again and statuses[game] != Status.PLAYING:
            deal(states, one, inputs.decks, logs)
