"""These kernels mask and make the plays on the table. A mask never leads into a dead end."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK,
    DECK_SIZE,
    JOKER,
    SUIT_BITS,
    allow_cards,
    card_at,
    rank_of,
    suit_of,
)
from rummy_env.engine import fields
from rummy_env.engine.records import STILL_PLAYING, Fields
from rummy_env.engine.rng import random_below
from rummy_env.families.packs import piles, worlds
from rummy_env.families.packs.bags import Bag, bag_of, new_counts
from rummy_env.families.tabled.plays import (
    CHOOSE,
    JOKER_ON_SET,
    MELD_RUN,
    ON_SET,
    list_places,
    list_plays,
    new_plays,
)
from rummy_env.families.tabled.table import (
    PlayKind,
    cards_played,
    frees_joker,
    hand_after,
    make_play,
    may_discard,
    owes_cards,
)
from rummy_env.jit import Array, Hook, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record, each_bit, local_record

DRAW, PLAY, CHOICE = 0, 1, 2
"""Every game with a table numbers these phases first."""

_PLAIN_TRIES = 30
_MAX_PRUNINGS, _PRUNINGS_PER_RESTART = 3000, 100

_CAN_FINISH, _CAN_FINISH_AFTER = Hook(), Hook()
can_finish, can_finish_after = _CAN_FINISH.call, _CAN_FINISH_AFTER.call


def register_duties(dtype: np.dtype[Any], can_meet: Callable[[Record, Bag], bool]) -> None:
    """Register `can_meet(table, bag)`, which says whether some plays meet every duty, or make an
    opening that is not begun."""
    new_table = local_record(dtype)

    @routine
    def can_meet_after(table: Record, bag: Bag, play: Record) -> bool:
        after = new_table()
        copy_record(after, table)
        make_play(after, play)
        return can_meet(after, hand_after(bag, play, table.rules))

    _CAN_FINISH.register(dtype, can_meet)
    _CAN_FINISH_AFTER.register(dtype, can_meet_after)


def public_fields(table: np.dtype[Any], seats: int) -> Fields:
    return [
        ("table", table),
        fields.code("pending", "i2", fields.Holds.ACTION),  # the action whose place is being chosen
        # it has a meld of its own, or its whole opening, on the table
        fields.per_seat(seats, fields.switch("opened")),
    ]


@kernel
def _avoids_dead_end(table: Record, bag: Bag, play: Record) -> bool:
    has_duties = table.is_opening or owes_cards(table) or play.kind >= PlayKind.SWAP_IN_SET
    return not has_duties or can_finish_after(table, bag, play)


@routine
def list_legal(hand: Record, bag: Bag, plays: Record) -> None:
    """List the plays after which the turn can still be finished. `hand` is the hand in progress."""
    table, count = hand.table, 0
    plays.count = 0
    if hand.phase == CHOICE:
        list_places(table, hand.pending, plays)
    elif not table.is_opening or not may_discard(table) or can_finish(table, bag):
        list_plays(table, bag, DECK, plays)
    for index in range(plays.count):
        play = plays.all[index]
        if not cards_played(play) & ~bag.once and _avoids_dead_end(table, bag, play):
            if hand.phase == CHOICE:
                play.action = CHOOSE + index
            copy_record(plays.all[count], play)
            count += 1
    plays.count = count


@kernel
def allow_plays(view: Record, discards: int, mask: Array) -> None:
    hand, plays = view.public.play, new_plays()
    list_legal(hand, bag_of(view.hand), plays)
    for index in range(plays.count):
        mask[plays.all[index].action] = 1
    if hand.phase == PLAY and may_discard(hand.table):
        allow_cards(mask, piles.DISCARD, discards)


@routine
def find_play(state: Record, action: int, play: Record) -> bool:
    """Fill in the play that an action makes, or return False if its place must first be chosen."""
    hand, plays, index = state.public.play, new_plays(), 0
    if action >= MELD_RUN:
        list_plays(hand.table, bag_of(state.hands[hand.to_move]), DECK, plays)
        while plays.all[index].action != action:
            index += 1
    elif action >= CHOOSE:
        list_places(hand.table, hand.pending, plays)
        index, hand.phase, hand.pending = action - CHOOSE, PLAY, 0
    else:
        list_places(hand.table, action, plays)
        if plays.count > 1:
            hand.phase, hand.pending = CHOICE, action
            piles.show_card(hand, hand.to_move, card_named(action))
            return False
    copy_record(play, plays.all[index])
    return True


@kernel
def card_named(action: int) -> int:
    """Return the card of a lay-off."""
    return JOKER if action >= JOKER_ON_SET else card_at((action - ON_SET) % DECK_SIZE)


@routine
def put_on_table(state: Record, play: Record) -> None:
    hand, seat = state.public.play, state.public.play.to_move
    for place in each_bit(play.naturals):
        in_column = SUIT_BITS * suit_of(place) + rank_of(play.card)
        piles.give_up(state, seat, place if play.kind == PlayKind.RUN else in_column)
    for _ in range(play.wilds):
        piles.give_up(state, seat, JOKER)
    if frees_joker(play, hand.table.rules):
        piles.receive_openly(state, seat, JOKER)
    make_play(hand.table, play)
    hand.opened[seat] |= hand.table.count > hand.table.first_new and not hand.table.is_opening


@routine
def _can_go_on(hand: Record, counts: Record) -> bool:
    plays = new_plays()
    if hand.phase != CHOICE:
        return can_finish(hand.table, bag_of(counts))
    list_legal(hand, bag_of(counts), plays)
    return plays.count > 0


@routine
def _prune(view: Record, rng: Record, extra: Record) -> int:
    """Remove each card of `extra` that the mover can go on without, and return how many stay."""
    hand, pile, held = view.public.play, worlds.new_pile(), new_counts()
    worlds.shuffle_into(rng, extra, pile)
    for card in range(BOARD_BITS):
        held.of[card] = hand.known[hand.to_move].of[card] + extra.of[card]
    count = pile.size
    for is_recycled in (True, False):  # The stock needs those more.
        for card in pile.cards[: pile.size]:
            if (hand.recycled.of[card] > 0) == is_recycled:
                held.of[card] -= 1
                if _can_go_on(hand, held):
                    extra.of[card] -= 1
                    count -= 1
                else:
                    held.of[card] += 1
    return count


@routine
def _find_enough(view: Record, rng: Record, smallest: Record) -> bool:
    """Find unseen cards that let the mover go on, and that its hand has room for.

    Each try adds some cards to the smallest set that was enough so far, and prunes them again.
    """
    hand, unseen, extra = view.public.play, new_counts(), new_counts()
    piles.count_unseen(view, unseen)
    room, count = worlds.unknown_count(hand, hand.to_move), 0
    for tries in range(_MAX_PRUNINGS):
        is_restart, share = tries % _PRUNINGS_PER_RESTART == 0, 2 << random_below(rng, 3)
        for card in range(BOARD_BITS):
            is_added = is_restart or random_below(rng, share) == 0
            extra.of[card] = unseen.of[card] if is_added else smallest.of[card]
        left = _prune(view, rng, extra)
        if is_restart or left <= count:
            copy_record(smallest, extra)
            count = left
        if count <= room:
            return True
    return False


@kernel
def determinize(view: Record, state: Record) -> None:
    """Sample a world. A mover who has a duty gets a hand that can meet it, if one is found."""
    hand, extra = view.public.play, new_counts()
    is_bound = hand.phase == CHOICE or (hand.phase == PLAY and not may_discard(hand.table))
    is_bound &= view.seat != hand.to_move and hand.result.reason == STILL_PLAYING
    for _ in range(_PLAIN_TRIES):
        worlds.determinize(view, state)
        if not is_bound or _can_go_on(hand, state.hands[hand.to_move]):
            return
    if _find_enough(view, state.play_rng, extra):
        worlds.deal_unseen(view, state, extra, 0)


@entry_point("rules")
def places_for(views: Array, action: int, found: Array) -> int:
    plays = new_plays()
    list_places(views[0].public.play.table, action, plays)
    for index in range(plays.count):
        copy_record(found[index], plays.all[index])
    return plays.count
