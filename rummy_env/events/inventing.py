"""A past for a sampled world: the rivals' hidden draws, made up to fit all that one seat saw.

It reads that seat's log backwards. A rival's hidden cards then grow by each card that it revealed,
and give one up for each of its draws, until those that are left are the ones it was dealt.
"""

import numpy as np

from rummy_env.cards import BOARD_BITS, NO_CARD, holds
from rummy_env.engine.records import Status
from rummy_env.engine.rng import RNG, random_below, random_word
from rummy_env.events.rows import SURVEY, Kind, Logs
from rummy_env.events.watching import new_row, take_survey
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record, local_record

_ANY_CARD = -1
_OWN_STREAM = np.uint64(0x5851F42D4C957F2D)
"""So that a world's past does not foretell its shuffles."""
_new_survey, _new_rng = local_record(SURVEY), local_record(RNG)


@kernel
def _count(counts: Array, among: int) -> int:
    count = 0
    for card in range(BOARD_BITS):
        count += counts[card] * holds(among, card)
    return count


@routine
def _pick(rng: Record, counts: Array, among: int) -> int:
    """Take out a random card, one of `among` if there is any."""
    among = among if _count(counts, among) else _ANY_CARD
    skip = random_below(rng, _count(counts, among))
    for card in range(BOARD_BITS):
        skip -= counts[card] * holds(among, card)
        if skip < 0:
            counts[card] -= 1
            return card
    return NO_CARD


@kernel
def _finish_hand(
    seen: Array, end: int, viewer: int, players: int, rng: Record, hidden: Array
) -> None:
    """Make up the cards that stayed hidden in an earlier hand. Its scores follow its end."""
    unseen = new_row()
    copy_record(unseen, seen[(end + 1 + (viewer + 1) % players) % len(seen)])
    for seat in range(players):
        score = seen[(end + 1 + seat) % len(seen)]
        for card in range(BOARD_BITS):
            hidden[seat, card] = score.cards[card] * (seat == viewer)
        for _ in range(0 if seat == viewer else score.still_hidden):
            hidden[seat, _pick(rng, unseen.cards, _ANY_CARD)] += 1


@kernel
def _retell_scores(seen: Array, end: int, viewer: int, hidden: Array, logs: Array) -> None:
    players, unplaced = len(logs), new_row()
    copy_record(unplaced, seen[(end + 1 + (viewer + 1) % players) % len(seen)])
    for card in range(BOARD_BITS):
        unplaced.cards[card] += hidden[viewer, card]
    for seat in range(players):
        for scorer in range(players):
            cards = logs[seat, (end + 1 + scorer) % len(seen)].cards
            for card in range(BOARD_BITS):
                own = hidden[seat, card]
                cards[card] = own if seat == scorer else unplaced.cards[card] - own


@kernel
def _invent(world: Record, seen: Array, count: int, viewer: int, logs: Array) -> None:
    survey, rng, players = _new_survey(), _new_rng(), len(logs)
    rng.counter = world.play_rng.counter ^ _OWN_STREAM
    rng.counter = random_word(rng)
    take_survey(world, survey)
    hidden, is_on_table = survey.hidden, world.public.match.status != Status.PLAYING
    for number in range(count - 1, max(count - len(seen), 0) - 1, -1):
        place = number % len(seen)
        row = seen[place]
        for seat in range(players):
            copy_record(logs[seat, place], row)
        if row.kind == Kind.END:
            if not is_on_table:
                _finish_hand(seen, number, viewer, players, rng, hidden)
            _retell_scores(seen, number, viewer, hidden, logs)
            is_on_table = False
        elif row.kind == Kind.DEALT:
            for seat in range(players):
                own = logs[seat, place]
                own.seat = seat
                for card in range(0 if seat == viewer else BOARD_BITS):
                    own.cards[card] = hidden[seat, card]
        elif row.is_private and row.seat == viewer:
            for seat in range(players):
                logs[seat, place].card = row.card if seat == viewer else NO_CARD
        elif row.is_private:
            logs[row.seat, place].card = _pick(rng, hidden[row.seat], row.source)
        elif row.kind == Kind.MOVE or row.kind == Kind.SHOW:
            for card in range(BOARD_BITS):
                hidden[row.seat, card] += row.cards[card]


@entry_point("events")
def invent(worlds: Array, seen: Logs, seats: Array, logs: Logs) -> None:
    """Each view's log is in `seen`, and it has as many of the worlds as any other."""
    each = len(worlds) // len(seats)
    for number in range(len(worlds)):
        view = number // each
        logs.counts[number] = seen.counts[view]
        _invent(worlds[number], seen.rows[view], seen.counts[view], seats[view], logs.rows[number])
