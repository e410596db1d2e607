"""These kernels deal, draw and discard, and note what everyone at the table then knows."""

from rummy_env.cards import DECK, DECK_SIZE, NO_CARD, bit, index_of
from rummy_env.engine import fields
from rummy_env.engine.records import Fields
from rummy_env.engine.rng import random_bit, shuffle
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

DRAW_STOCK, DRAW_DISCARD, DISCARD = 0, 1, 2
FIRST_OWN_ACTION = DISCARD + DECK_SIZE
"""A game's other actions follow these."""

OWN_FIELDS: Fields = [("hand", "i8")]


def public_fields(seats: int) -> Fields:
    return [
        fields.fixed(("left_out", "i8")),  # the cards that a short pack lacks
        fields.derived(("face_up", "i8")),  # the pile and any table melds
        fields.per_seat(seats, fields.cards("known")),  # cards that everyone knows a seat to hold
        fields.per_seat(seats, fields.cards("discarded")),
        fields.per_seat(seats, fields.cards("passed")),  # up-cards that a seat did not take
        ("discard_turn", "i2", (DECK_SIZE,)),  # when each card was last discarded, from 1
        fields.derived(("pile", "i1", (DECK_SIZE,))),  # bottom first
        fields.derived(("pile_size", "i1")),
        fields.derived(("stock_size", "i1")),
        fields.derived(("hand_sizes", "i1", (seats,))),
        fields.card("upcard"),  # the top of the pile, until the mover has drawn
        fields.card("taken"),  # the card that the mover took from the pile this turn
    ]


def hidden_fields(seats: int) -> Fields:
    return [
        fields.per_seat(seats, fields.cards("hands")),
        ("stock", "i1", (DECK_SIZE,)),  # bottom first
    ]


@kernel
def _pop_stock(state: Record) -> int:
    state.public.play.stock_size -= 1
    return state.stock[state.public.play.stock_size]


@kernel
def _add_to_pile(play: Record, card: int) -> None:
    play.pile[play.pile_size] = card
    play.pile_size += 1
    play.face_up |= bit(card)
    play.upcard = card
    play.taken = NO_CARD


@kernel
def stack(state: Record, cards: int) -> int:
    """Put cards into the stock's array in order, and return their number."""
    size = 0
    for card in each_bit(cards):
        state.stock[size] = card
        size += 1
    return size


@kernel
def deal_cards(state: Record, hand_size: int) -> None:
    """Deal each seat the same cards whoever deals, so that duplicate matches see the same hands."""
    play = state.public.play
    if not play.stock_size:
        size = play.stock_size = stack(state, DECK & ~play.left_out)
        shuffle(state.deal_rng, state.stock, size)
    for seat in range(state.public.rules.players):
        hand = 0
        for _ in range(hand_size):
            hand |= bit(_pop_stock(state))
        state.hands[seat] = hand
        play.hand_sizes[seat] = hand_size
    _add_to_pile(play, _pop_stock(state))


@kernel
def _receive(state: Record, card: int) -> None:
    play = state.public.play
    state.hands[play.to_move] |= bit(card)
    play.hand_sizes[play.to_move] += 1
    play.upcard = NO_CARD


@kernel
def pass_over_upcard(play: Record) -> None:
    if play.upcard != NO_CARD:
        play.passed[play.to_move] |= bit(play.upcard)


@kernel
def draw_from_stock(state: Record) -> int:
    pass_over_upcard(state.public.play)
    card = _pop_stock(state)
    _receive(state, card)
    return card


@kernel
def take_upcard(state: Record) -> None:
    play = state.public.play
    card = play.upcard
    play.pile_size -= 1
    play.pile[play.pile_size] = 0
    play.face_up &= ~bit(card)
    play.known[play.to_move] |= bit(card)
    play.taken = card
    _receive(state, card)


@kernel
def give_up(state: Record, cards: int) -> None:
    """Take cards out of the mover's hand, for all to see."""
    play = state.public.play
    state.hands[play.to_move] &= ~cards
    play.hand_sizes[play.to_move] -= count_bits(cards)
    play.known[play.to_move] &= ~cards
    play.face_up |= cards


@kernel
def discard(state: Record, card: int) -> None:
    """Discard a card, which completes a turn."""
    play = state.public.play
    give_up(state, bit(card))
    _add_to_pile(play, card)
    play.turn += 1
    play.discarded[play.to_move] |= bit(card)
    play.discard_turn[index_of(card)] = play.turn


@kernel
def show_hands(state: Record) -> None:
    for seat in range(state.public.rules.players):
        state.public.play.known[seat] = state.hands[seat]


@kernel
def show_own(state: Record, view: Record) -> None:
    view.hand = state.hands[view.seat]


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    for seat in range(state.public.rules.players):
        for card in each_bit(state.hands[seat]):
            locations.held[seat, card] = 1
        for card in each_bit(state.hands[seat] & ~state.public.play.known[seat]):
            locations.hidden[seat, card] = 1


@kernel
def discardable(public: Record, hand: int) -> int:
    """Return what may be discarded. The card just taken is barred, unless nothing else is left."""
    if public.play.taken == NO_CARD or public.rules.allow_discard_taken:
        return hand
    return hand & ~bit(public.play.taken) or hand


@kernel
def face_down(play: Record) -> int:
    """Return the cards whose place an onlooker does not know."""
    placed = play.face_up | play.left_out
    for seat in range(len(play.known)):
        placed |= play.known[seat]
    return DECK & ~placed


@kernel
def unseen_cards(view: Record) -> int:
    """Return the cards whose place the seat does not know."""
    return face_down(view.public.play) & ~view.hand


@kernel
def random_cards(rng: Record, cards: int, count: int) -> int:
    chosen = 0
    for _ in range(count):
        chosen |= bit(random_bit(rng, cards & ~chosen))
    return chosen


@kernel
def shuffle_into_stock(state: Record, cards: int) -> None:
    shuffle(state.play_rng, state.stock, stack(state, cards))
