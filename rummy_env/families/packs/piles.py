"""These kernels deal, draw and discard from several packs, and note what everyone then knows."""

from enum import IntEnum
from typing import Any

import numpy as np

from rummy_env.cards import (
    ACES,
    BOARD_BITS,
    DECK,
    DECK_SIZE,
    JOKER,
    NO_CARD,
    TEN,
    bit,
    index_of,
    rank_of,
)
from rummy_env.engine import fields
from rummy_env.engine.match import is_dealt_in
from rummy_env.engine.records import Dtypes, Fields, game_dtypes
from rummy_env.engine.rng import shuffle
from rummy_env.engine.rules import Rules
from rummy_env.families.packs.bags import COUNTS, KINDS, MAX_DECKS, kinds_in, new_counts
from rummy_env.families.packs.melds import MELD_RULES
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit

DRAW_STOCK, DRAW_DISCARD, DISCARD = 0, 1, 2
FIRST_OWN_ACTION = DISCARD + KINDS
"""A game's other actions follow these."""

MAX_JOKERS = 10
MAX_CARDS = MAX_DECKS * DECK_SIZE + MAX_JOKERS

PILE = np.dtype([("size", "i2"), ("cards", "i1", (MAX_CARDS,))], align=True)
"""The bottom card comes first."""


def packs_dtypes(
    rules: type[Rules], seats: int, end_reasons: type[IntEnum], hand: Fields, *lasting: Any
) -> Dtypes:
    public: Fields = [
        fields.per_seat(seats, fields.cards("discarded")),
        fields.per_seat(seats, fields.cards("passed")),  # up-cards that a seat did not take
        # in the stock, or in a hand and not known to be there
        fields.derived(("unplaced", COUNTS)),
        # cards that everyone knows a seat to hold
        fields.per_seat(seats, fields.cards("known", COUNTS)),
        fields.cards("recycled", COUNTS),  # what went into the latest rebuilt stock
        fields.derived(("in_pile", COUNTS)),
        fields.fixed(("values", COUNTS)),  # what a card costs in hand
        fields.fixed(("meld_rules", MELD_RULES)),
        ("discard_turn", "i2", (KINDS,)),  # when a copy was last discarded, from 1
        fields.derived(("pile_size", "i2")),
        fields.derived(("stock_size", "i2")),
        ("rebuilds", "i2"),
        fields.derived(("pile", "i1", (MAX_CARDS,))),  # bottom first
        fields.derived(("hand_sizes", "i1", (seats,))),
        fields.fixed(("decks", "i1")),
        fields.fixed(("jokers", "i1")),
        fields.card("upcard"),  # the top of the pile, until the mover has drawn
        fields.card("taken"),  # the card that the mover took from the pile this turn
    ]
    return game_dtypes(
        rules,
        seats,
        end_reasons,
        hand=hand + public,
        # The stock: bottom first.
        hidden=[
            fields.per_seat(seats, fields.cards("hands", COUNTS)),
            ("stock", "i1", (MAX_CARDS,)),
        ],
        own=[("hand", COUNTS)],
        lasting=lasting,
    )


@kernel
def set_values(play: Record, ace: int, joker: int) -> None:
    """Set what each card costs. Number cards cost their number, and face cards 10."""
    for card in each_bit(DECK):
        play.values.of[card] = min(rank_of(card), TEN) + 1
    set_value(play.values, ACES, ace)
    play.values.of[JOKER] = joker


@kernel
def set_value(values: Record, cards: int, value: int) -> None:
    for card in each_bit(cards):
        values.of[card] = value


@routine
def append_counts(counts: Record, cards: Array, size: int) -> int:
    """Write counted cards after the first `size` of `cards`, and return the new size."""
    for card in each_bit(kinds_in(counts)):
        for _ in range(counts.of[card]):
            cards[size] = card
            size += 1
    return size


@kernel
def pop_stock(state: Record) -> int:
    state.public.play.stock_size -= 1
    return state.stock[state.public.play.stock_size]


@kernel
def add_to_pile(play: Record, card: int) -> None:
    play.pile[play.pile_size] = card
    play.pile_size += 1
    play.in_pile.of[card] += 1
    play.upcard, play.taken = card, NO_CARD


@kernel
def turn_up(state: Record) -> int:
    """Show the stock's top card."""
    card = pop_stock(state)
    state.public.play.unplaced.of[card] -= 1
    return card


@routine
def deal_cards(state: Record, decks: int, jokers: int, hand_size: int) -> None:
    """Deal each seat the same cards whoever deals, so that duplicate matches see the same hands."""
    play = state.public.play
    play.decks, play.jokers = decks, jokers
    set_value(play.unplaced, DECK, decks)
    play.unplaced.of[JOKER] = jokers
    if not play.stock_size:
        play.stock_size = append_counts(play.unplaced, state.stock, 0)
        shuffle(state.deal_rng, state.stock, play.stock_size)
    for seat in range(state.public.rules.players):
        clear_record(state.hands[seat])
        for _ in range(hand_size * is_dealt_in(state.public, seat)):
            draw_for(state, seat)
    add_to_pile(play, turn_up(state))


@kernel
def draw_for(state: Record, seat: int) -> None:
    state.hands[seat].of[pop_stock(state)] += 1
    state.public.play.hand_sizes[seat] += 1


@kernel
def pass_over_upcard(play: Record, seat: int) -> None:
    if play.upcard != NO_CARD:
        play.passed[seat] |= bit(play.upcard)


@kernel
def draw_from_stock(state: Record) -> None:
    play = state.public.play
    pass_over_upcard(play, play.to_move)
    play.upcard = NO_CARD
    draw_for(state, play.to_move)


@kernel
def pop_pile(play: Record) -> int:
    play.pile_size -= 1
    card = play.pile[play.pile_size]
    play.pile[play.pile_size] = 0
    play.in_pile.of[card] -= 1
    play.upcard = NO_CARD
    return card


@kernel
def receive_openly(state: Record, seat: int, card: int) -> None:
    play = state.public.play
    state.hands[seat].of[card] += 1
    play.known[seat].of[card] += 1
    play.hand_sizes[seat] += 1


@kernel
def take_upcard(state: Record) -> None:
    play = state.public.play
    play.taken = card = pop_pile(play)
    receive_openly(state, play.to_move, card)


@kernel
def draw(state: Record, action: int) -> None:
    if action == DRAW_STOCK:
        draw_from_stock(state)
    else:
        take_upcard(state)


@kernel
def show_card(play: Record, seat: int, card: int) -> None:
    """Note that everyone has seen a seat's card. It may be the copy that they already knew of."""
    if not play.known[seat].of[card]:
        play.known[seat].of[card] = 1
        play.unplaced.of[card] -= 1


@kernel
def give_up(state: Record, seat: int, card: int) -> None:
    """Take a card out of a hand, for all to see."""
    play = state.public.play
    show_card(play, seat, card)
    state.hands[seat].of[card] -= 1
    play.known[seat].of[card] -= 1
    play.hand_sizes[seat] -= 1


@routine
def discard(state: Record, card: int) -> None:
    """Discard a card, which completes a turn."""
    play = state.public.play
    give_up(state, play.to_move, card)
    add_to_pile(play, card)
    play.turn += 1
    play.discarded[play.to_move] |= bit(card)
    play.discard_turn[index_of(card)] = play.turn


@routine
def rebuild_stock(state: Record) -> None:
    """Shuffle all of the pile but its top card into the empty stock."""
    play = state.public.play
    upcard, top = play.upcard, pop_pile(play)
    copy_record(play.recycled, play.in_pile)
    while play.pile_size:
        play.unplaced.of[pop_pile(play)] += 1
    add_to_pile(play, top)
    play.upcard = upcard
    play.stock_size = append_counts(play.recycled, state.stock, 0)
    play.rebuilds += 1
    shuffle(state.play_rng, state.stock, play.stock_size)


@routine
def show_hand(state: Record, seat: int) -> None:
    play, hand = state.public.play, state.hands[seat]
    for card in range(BOARD_BITS):
        play.unplaced.of[card] -= hand.of[card] - play.known[seat].of[card]
    copy_record(play.known[seat], hand)


@kernel
def show_own(state: Record, view: Record) -> None:
    copy_record(view.hand, state.hands[view.seat])


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    play = state.public.play
    locations.rebuilds = play.rebuilds
    for card in range(BOARD_BITS):
        locations.recycled[card] = play.recycled.of[card]
    for seat in range(state.public.rules.players):
        hand, known = state.hands[seat].of, play.known[seat].of
        held, hidden = locations.held[seat], locations.hidden[seat]
        for card in range(BOARD_BITS):
            held[card], hidden[card] = hand[card], hand[card] - known[card]


@kernel
def discardable(cards: int, barred: int) -> int:
    """Return what may be discarded. The barred card may go only if nothing else is left."""
    return cards if barred == NO_CARD else cards & ~bit(barred) or cards


@kernel
def count_unseen(view: Record, unseen: Record) -> None:
    """Count the copies whose place the seat does not know."""
    play, own = view.public.play, new_counts()
    copy_record(own, play.known[view.seat])
    for card in range(BOARD_BITS):
        own.of[card] += play.unplaced.of[card] - view.hand.of[card]
    copy_record(unseen, own)
