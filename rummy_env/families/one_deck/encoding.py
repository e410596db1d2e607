"""One-deck games share these planes and features."""

from math import comb
from typing import NamedTuple

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK_SIZE,
    NO_CARD,
    RANK_COUNT,
    SUIT_COUNT,
    bit,
    bit_or_empty,
    count_same_rank,
    holds,
    in_suit,
    index_of,
)
from rummy_env.engine.encoding import (
    HALF_TURNS,
    Block,
    always_written,
    look_up,
    match_block,
    plane,
    recency_of,
    seat_at,
    squash,
    squash_table,
    usual_survey,
)
from rummy_env.families.one_deck.discards import judge_discards, new_discards
from rummy_env.families.one_deck.melds import (
    MORE_THAN_ANY_HAND,
    Melding,
    card_value,
    completers,
    loose_cards,
    value_of,
)
from rummy_env.families.one_deck.outlook import runs_with
from rummy_env.families.one_deck.piles import unseen_cards
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import bit_spreader, count_bits, each_bit

HALF_DEADWOOD = 20
HALF_REGRET = 8
HALF_CARDS = 4
HALF_GAIN = 3
TOP_VALUE = 15

# Looking these up is several times faster than dividing.
_COUNTS = np.arange(DECK_SIZE + 1)
_THIRDS = (_COUNTS / 3).astype(np.float32)
VALUES = (_COUNTS / TOP_VALUE).astype(np.float32)
_SETS = _THIRDS[[comb(others, 2) for others in range(SUIT_COUNT)]]
CARD_COUNTS = squash_table(DECK_SIZE, HALF_CARDS)
_DEADWOODS = squash_table(DECK_SIZE * TOP_VALUE, HALF_DEADWOOD)
_REGRETS = squash_table(DECK_SIZE * TOP_VALUE, HALF_REGRET)

# A window is five cards of a suit, and these describe the one in the middle.
_WINDOWS = np.arange(32)[:, None] >> np.arange(5) & 1
_ONE_AWAY, _TWO_AWAY = (_WINDOWS[:, [2 - n, 2 + n]].mean(1, np.float32) for n in (1, 2))
_RUNS = _THIRDS[(_WINDOWS[:, [0, 1, 3]] & _WINDOWS[:, [1, 3, 4]]).sum(1)]

_spread_plane = bit_spreader(DECK_SIZE)


def plane_blocks(players: int, phases: int) -> list[Block]:
    return [
        plane("hand", "my cards"),
        plane("upcard", "the top of the pile, until the mover has drawn"),
        plane("buried", "the rest of the pile"),
        plane("unseen", "cards whose location I do not know"),
        plane("taken", "the card that the mover took from the pile this turn"),
        plane("recency", "for a discarded card, 6 / (6 + turns since it was discarded)"),
        plane("known", "per seat: cards that everyone knows it to hold", players),
        plane("discarded", "per seat: cards it has discarded in this hand", players),
        plane("passed", "per seat: up-cards it did not take", players),
        Block("phase", "the phase, one-hot", phases),
        Block("to_move", "the seat to move, one-hot", players),
        Block("dealer", "the dealer, one-hot", players),
        Block("hand_sizes", "per seat: cards held, squashed at 4", players),
        Block("known_counts", "per seat: how many of them are known, squashed at 4", players),
        Block("stock_size", "cards in the stock / 52"),
        Block("turn", "turns completed, squashed at 20"),
        Block("turn_limit", "turns completed / max_turns"),
        match_block("to_target", "per seat: score / target_score, at most 1", players),
    ]


SURVEYED = usual_survey(pile="buried")

FEATURE_BLOCKS = always_written(
    plane("value", "the card's value / 15"),
    plane("melded", "it is in a meld of the best arrangement"),
    plane("held_near", "my other cards of its rank / 3, one rank away / 2, and two away / 2", 3),
    plane(
        "live_melds",
        "the sets and the runs of three it makes with my cards and drawable ones / 3",
        2,
    ),
    plane("outs", "drawable cards that would meld only with its help, squashed at 4"),
    plane("deadwood_left", "my deadwood if I discard it, squashed at 20"),
    plane("regret", "`deadwood_left` minus its minimum, squashed at 8"),
    plane("loose_left", "cards outside melds if I discard it, squashed at 4"),
    plane("finishes", "discarding it leaves no deadwood"),
    plane("improving", "drawable cards that would then meld and lower the deadwood, squashed at 4"),
    plane("gain", "the mean deadwood that the next draw would then save by melding, squashed at 3"),
    plane("finishing", "drawable cards that would then leave no deadwood, squashed at 4"),
    plane("feeds", "the sets and the runs of three with it that the next seat could hold / 3", 2),
    plane("feeds_surely", "it melds with the next seat's known cards"),
    plane("wanted_near", "as `held_near`, for the next seat's known cards", 3),
    plane("refused_near", "as `held_near`, for cards the next seat discarded or passed", 3),
    Block("deadwood", "my minimum deadwood now, squashed at 20"),
    Block("best_deadwood", "the minimum `deadwood_left`, squashed at 20"),
    Block("upcard_saves", "deadwood saved by taking the up-card, squashed at 8"),
    Block("upcard_melds", "the up-card is in some meld with my cards"),
    Block("drawable_value", "the mean value of the drawable cards / 15"),
    Block("rival_value", "the mean value of the cards that the next seat may hold / 15"),
    Block("rival_discards", "the mean value of the next seat's discards / 15, by recency"),
)


class Guesses(NamedTuple):
    """These sets say where the unseen cards can be."""

    drawable: int
    """These cards may come off the stock."""
    opponent_may_hold: int
    """The next seat may hold these cards, which include its known ones."""


@kernel
def mark_cards(out: Array, first: int, cards: int) -> None:
    """Write a whole plane."""
    packed = 0
    for suit in range(SUIT_COUNT):
        packed |= in_suit(cards, suit) << RANK_COUNT * suit
    _spread_plane(out, first, packed)


@kernel
def _mark_card(out: Array, first: int, card: int) -> None:
    """Write a whole plane for one card, or for NO_CARD."""
    _spread_plane(out, first, 0)
    out[first + plane_index(max(card, 0))] = min(card - NO_CARD, 1)


@kernel
def _place_of(view: Record, seat: int) -> int:
    """Return how many seats to the viewer's left a seat is."""
    return seat - view.seat + view.public.rules.players * (seat < view.seat)


@kernel
def encode_planes(view: Record, at: Record, out: Array, tabled: int, max_turns: int) -> None:
    public = view.public
    play = public.play
    mark_cards(out, at.hand, view.hand)
    mark_cards(out, at.unseen, unseen_cards(view))
    _mark_card(out, at.upcard, play.upcard)
    mark_cards(out, at.buried, play.face_up & ~tabled & ~bit_or_empty(play.upcard))
    _mark_card(out, at.taken, play.taken)
    recency, turn = out[at.recency :], play.turn
    for index in range(DECK_SIZE):
        recency[index] = recency_of(turn, play.discard_turn[index])
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        mark_cards(out, at.known + place * DECK_SIZE, play.known[seat])
        mark_cards(out, at.passed + place * DECK_SIZE, play.passed[seat])
        mark_cards(out, at.discarded + place * DECK_SIZE, play.discarded[seat])
        out[at.hand_sizes + place] = look_up(CARD_COUNTS, play.hand_sizes[seat])
        out[at.known_counts + place] = look_up(CARD_COUNTS, count_bits(play.known[seat]))
        if public.rules.target_score > 0:
            share = public.match.totals[seat] / public.rules.target_score
            out[at.to_target + place] = min(share, 1.0)
    out[at.to_move + _place_of(view, play.to_move)] = 1.0
    out[at.dealer + _place_of(view, public.match.dealer)] = 1.0
    out[at.phase + play.phase] = 1.0
    out[at.stock_size] = play.stock_size / DECK_SIZE
    out[at.turn] = squash(play.turn, HALF_TURNS)
    out[at.turn_limit] = min(play.turn / max_turns, 1.0)


@kernel
def cards_in_question(view: Record) -> int:
    """Return the cards that get features: the seat's own, and the up-card."""
    return view.hand | bit_or_empty(view.public.play.upcard)


@kernel
def plane_index(card: int) -> int:
    """Return `index_of` the card. The mask shows the compiler that it is not negative."""
    return index_of(card) & BOARD_BITS - 1


@kernel
def _window(cards: int, card: int) -> int:
    """Return five bits, for the cards from two ranks below the card to two above it."""
    return cards << 2 >> card & len(_WINDOWS) - 1


@kernel
def _encode_near(out: Array, first: int, cards: int, card: int) -> None:
    out[first] = look_up(_THIRDS, count_same_rank(cards, card))
    out[first + DECK_SIZE] = _ONE_AWAY[_window(cards, card)]
    out[first + 2 * DECK_SIZE] = _TWO_AWAY[_window(cards, card)]


@kernel
def _encode_melds_with(out: Array, first: int, cards: int, card: int, melding: Melding) -> None:
    out[first] = _SETS[count_same_rank(cards, card)]
    if melding.after_king:
        out[first + DECK_SIZE] = look_up(_THIRDS, runs_with(card, cards, melding))
    else:
        out[first + DECK_SIZE] = _RUNS[_window(cards, card)]


@kernel
def _mean_value(cards: int, melding: Melding) -> float:
    return value_of(cards, melding) / (TOP_VALUE * max(count_bits(cards), 1))


@kernel
def _encode_opponent(view: Record, at: Record, out: Array, melding: Melding, may_hold: int) -> None:
    play, opponent = view.public.play, seat_at(view, 1)
    feeding = cards_in_question(view) & completers(play.known[opponent], melding)
    mark_cards(out, at.feeds_surely, feeding)
    out[at.rival_value] = _mean_value(may_hold, melding)
    total = weights = 0.0
    for card in each_bit(play.discarded[opponent]):
        recency = out[at.recency + plane_index(card)]
        total += recency * recency * card_value(card, melding)
        weights += recency * recency
    if weights:
        out[at.rival_discards] = total / (TOP_VALUE * weights)


@kernel
def encode_features(
    view: Record, at: Record, out: Array, melding: Melding, guesses: Guesses
) -> None:
    """Write the shared features."""
    discards = new_discards()
    judge_discards(cards_in_question(view), guesses.drawable, melding, 0, discards)
    encode_discards(view, at, out, melding, guesses, discards)


@kernel
def encode_discards(
    view: Record, at: Record, out: Array, melding: Melding, guesses: Guesses, discards: Record
) -> int:
    """Write the shared features, for a game that has further use for its judged discards. Return
    the minimum deadwood that a discard can leave."""
    cards, drawable = cards_in_question(view), guesses.drawable
    if not cards:
        return 0
    best, loose = MORE_THAN_ANY_HAND, loose_cards(cards, melding)
    for place in range(count_bits(cards)):
        best = min(best, discards.deadwood[place])
    outs = count_bits(completers(cards, melding) & drawable)
    half_gain = HALF_GAIN * max(count_bits(drawable), 1)
    mark_cards(out, at.melded, cards & ~loose)
    play, opponent = view.public.play, seat_at(view, 1)
    known = play.known[opponent]
    refused = (play.discarded[opponent] | play.passed[opponent]) & ~known
    for place, card in enumerate(each_bit(cards)):
        index, nth = plane_index(card), np.uint8(place)
        left = discards.deadwood[nth]
        out[at.value + index] = look_up(VALUES, card_value(card, melding))
        out[at.outs + index] = look_up(CARD_COUNTS, outs - discards.outs[nth])
        out[at.deadwood_left + index] = look_up(_DEADWOODS, left)
        out[at.regret + index] = look_up(_REGRETS, left - best)
        out[at.loose_left + index] = look_up(CARD_COUNTS, discards.loose[nth])
        out[at.finishes + index] = left == 0
        out[at.improving + index] = look_up(CARD_COUNTS, discards.improving[nth])
        out[at.gain + index] = squash(discards.gain[nth], half_gain)
        out[at.finishing + index] = look_up(CARD_COUNTS, discards.finishing[nth])
        _encode_near(out, at.held_near + index, cards, card)
        _encode_near(out, at.wanted_near + index, known, card)
        _encode_near(out, at.refused_near + index, refused, card)
        _encode_melds_with(out, at.live_melds + index, cards | drawable, card, melding)
        _encode_melds_with(out, at.feeds + index, guesses.opponent_may_hold, card, melding)
    _encode_opponent(view, at, out, melding, guesses.opponent_may_hold)
    upcard, deadwood = play.upcard, value_of(loose, melding)
    if upcard != NO_CARD:
        deadwood = discards.deadwood[count_bits(cards & bit(upcard) - 1)]
        out[at.upcard_saves] = look_up(_REGRETS, deadwood - best)
        out[at.upcard_melds] = holds(completers(view.hand, melding), upcard)
    out[at.deadwood] = look_up(_DEADWOODS, deadwood)
    out[at.best_deadwood] = look_up(_DEADWOODS, best)
    out[at.drawable_value] = _mean_value(drawable, melding)
    return best
