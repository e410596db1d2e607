"""These functions list the hands that a seat may hold in a public state. The order is
colexicographic, so a hand's index can be computed from its cards."""

import math

import numpy as np

from rummy_env.cards import DECK_SIZE, bit
from rummy_env.families.one_deck.piles import face_down
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

JOB = "exact methods"

_SIZES = range(DECK_SIZE + 1)
_BINOMIAL = np.array(
    [[math.comb(cards, chosen) for chosen in _SIZES] for cards in _SIZES], np.int64
)


@kernel
def _lowest_cards(cards: int, count: int) -> int:
    rest = cards
    for _ in range(count):
        rest &= rest - 1
    return cards & ~rest


@kernel
def _next_combination(chosen: int, cards: int) -> int:
    """Return the next subset of `cards` of this size, by Gosper's hack with the other bits set."""
    carried = ((chosen | ~cards) + (chosen & -chosen)) & cards
    return carried | _lowest_cards(cards, count_bits(chosen) - count_bits(carried))


@kernel
def hand_index(hand: int, hidden: int) -> int:
    """Return a hand's index in its list. `hidden` has all the cards that are face down."""
    position = 0
    for lower, card in enumerate(each_bit(hand & hidden)):
        position += _BINOMIAL[count_bits(hidden & (bit(card) - 1)), lower + 1]
    return position


@kernel
def _hidden_count(play: Record, seat: int) -> int:
    return play.hand_sizes[seat] - count_bits(play.known[seat])


@kernel
def first_hand(play: Record, seat: int, cards: int) -> int:
    """Return the first hand whose hidden cards are among `cards`."""
    return play.known[seat] | _lowest_cards(cards, _hidden_count(play, seat))


@entry_point(JOB)
def _fill_counts(states: Array, seat: int, counts: Array) -> None:
    for index in range(len(states)):
        play = states[index].public.play
        counts[index] = _BINOMIAL[count_bits(face_down(play)), _hidden_count(play, seat)]


@entry_point(JOB)
def _fill_hands(states: Array, seat: int, starts: Array, hands: Array) -> None:
    for index in range(len(states)):
        play = states[index].public.play
        hidden = face_down(play)
        chosen = first_hand(play, seat, hidden) & hidden
        for position in range(starts[index], starts[index + 1]):
            hands[position] = chosen | play.known[seat]
            chosen = _next_combination(chosen, hidden)


@entry_point(JOB)
def _fill_indices(hands: Array, hidden: Array, indices: Array) -> None:
    for index in range(len(hands)):
        indices[index] = hand_index(hands[index], hidden[index])


@entry_point(JOB)
def _fill_hidden(records: Array, hidden: Array) -> None:
    for index in range(len(records)):
        hidden[index] = face_down(records[index].public.play)


def starts_of(counts: Array) -> Array:
    """Return where each list starts when lists of these lengths are joined, and then the end."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


def possible_hands(states: Array, seat: int, is_wanted: Array) -> tuple[Array, Array]:
    """Return the starts of the states' lists, and the joined lists. An unwanted list is empty."""
    counts = np.empty(len(states), np.int64)
    _fill_counts(states, seat, counts)
    starts = starts_of(counts * is_wanted)
    hands = np.empty(starts[-1], np.int64)
    _fill_hands(states, seat, starts, hands)
    return starts, hands


def hidden_cards(records: Array) -> Array:
    """Return the cards that are face down in each state or view."""
    hidden = np.empty(len(records), np.int64)
    _fill_hidden(records, hidden)
    return hidden


def hand_indices(hands: Array, hidden: Array) -> Array:
    """Return each hand's index in its list, given the cards that are face down there."""
    indices = np.empty(len(hands), np.int64)
    _fill_indices(np.array(hands), hidden, indices)  # A copy has the one layout that is compiled.
    return indices


def gather_lists(starts: Array, rows: Array) -> tuple[Array, Array]:
    """Select some of the joined lists. Return their new starts, and each item's old index."""
    counts = starts[rows + 1] - starts[rows]
    joined = starts_of(counts)
    return joined, np.arange(joined[-1]) + np.repeat(starts[rows] - joined[:-1], counts)
