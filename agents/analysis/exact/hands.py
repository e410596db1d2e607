"""The hands that a seat may hold, given what is public. They are listed in colexicographic order,
so a hand's place in the list can be worked out from its cards."""

import math

import numpy as np

from rummy_env.cards import DECK_SIZE, bit
from rummy_env.families.one_deck.piles import face_down
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

JOB = "exact best response"

_SIZES = range(DECK_SIZE + 1)
_WAYS = np.array([[math.comb(cards, chosen) for chosen in _SIZES] for cards in _SIZES], np.int64)


@kernel
def _lowest(cards: int, count: int) -> int:
    rest = cards
    for _ in range(count):
        rest &= rest - 1
    return cards & ~rest


@kernel
def _next_of_its_size(chosen: int, cards: int) -> int:
    """Gosper's step, with the carry running through the cards that are not on offer."""
    carried = ((chosen | ~cards) + (chosen & -chosen)) & cards
    return carried | _lowest(cards, count_bits(chosen) - count_bits(carried))


@kernel
def place_of(hand: int, hidden: int) -> int:
    """`hidden` is all the cards that are face down."""
    place = 0
    for lower, card in enumerate(each_bit(hand & hidden)):
        place += _WAYS[count_bits(hidden & (bit(card) - 1)), lower + 1]
    return place


@kernel
def _hidden_count(play: Record, seat: int) -> int:
    return play.hand_sizes[seat] - count_bits(play.known[seat])


@kernel
def hand_count(play: Record, seat: int) -> int:
    return _WAYS[count_bits(face_down(play)), _hidden_count(play, seat)]


@kernel
def first_hand(play: Record, seat: int, cards: int) -> int:
    """With its hidden ones out of `cards`."""
    return play.known[seat] | _lowest(cards, _hidden_count(play, seat))


@entry_point(JOB)
def _count(states: Array, seat: int, counts: Array) -> None:
    for index in range(len(states)):
        counts[index] = hand_count(states[index].public.play, seat)


@entry_point(JOB)
def _list(states: Array, seat: int, starts: Array, hands: Array) -> None:
    for index in range(len(states)):
        play = states[index].public.play
        hidden = face_down(play)
        chosen = first_hand(play, seat, hidden) & hidden
        for place in range(starts[index], starts[index + 1]):
            hands[place] = chosen | play.known[seat]
            chosen = _next_of_its_size(chosen, hidden)


@entry_point(JOB)
def _place(views: Array, places: Array) -> None:
    for index in range(len(views)):
        places[index] = place_of(views[index].hand, face_down(views[index].public.play))


def starts_of(counts: Array) -> Array:
    """Where each of some lists begins when they are joined, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts)])


def possible_hands(states: Array, seat: int, is_wanted: Array) -> tuple[Array, Array]:
    """Where each state's list starts, and all the lists. Those not wanted are empty."""
    counts = np.empty(len(states), np.int64)
    _count(states, seat, counts)
    starts = starts_of(counts * is_wanted)
    hands = np.empty(starts[-1], np.int64)
    _list(states, seat, starts, hands)
    return starts, hands


def places_of(views: Array) -> Array:
    """Of each view's own hand."""
    places = np.empty(len(views), np.int64)
    _place(views, places)
    return places
