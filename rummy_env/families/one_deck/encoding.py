"""One-deck games share these planes and features."""

from typing import NamedTuple

import numpy as np

from rummy_env.cards import (
    DECK_SIZE,
    NO_CARD,
    RANK_COUNT,
    SUIT_COUNT,
    bit_or_empty,
    count_same_rank,
    holds,
    in_suit,
    index_of,
)
from rummy_env.engine.encoding import (
    HALF_TURNS,
    Block,
    look_up,
    match_block,
    plane,
    recency_of,
    seat_at,
    squash,
    squash_table,
)
from rummy_env.families.one_deck.melds import (
    Melding,
    best_discards,
    card_value,
    completers,
    loose_cards,
    value_of,
)
from rummy_env.families.one_deck.outlook import (
    count_at_distance,
    look_a_draw_ahead,
    new_outlook,
    runs_with,
    sets_with,
)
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
_HALVES, _THIRDS = (_COUNTS / 2).astype(np.float32), (_COUNTS / 3).astype(np.float32)
_VALUES = (_COUNTS / TOP_VALUE).astype(np.float32)
_CARD_COUNTS = squash_table(DECK_SIZE, HALF_CARDS)
_DEADWOODS = squash_table(DECK_SIZE * TOP_VALUE, HALF_DEADWOOD)
_REGRETS = squash_table(DECK_SIZE * TOP_VALUE, HALF_REGRET)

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


FEATURE_BLOCKS = [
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
]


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
def encode_planes(view: Record, at: Record, out: Array, tabled: int, max_turns: int) -> None:
    public = view.public
    play = public.play
    mark_cards(out, at.hand, view.hand)
    mark_cards(out, at.unseen, unseen_cards(view))
    mark_cards(out, at.upcard, bit_or_empty(play.upcard))
    mark_cards(out, at.buried, play.face_up & ~tabled & ~bit_or_empty(play.upcard))
    mark_cards(out, at.taken, bit_or_empty(play.taken))
    recency, turn = out[at.recency :], play.turn
    for index in range(DECK_SIZE):
        recency[index] = recency_of(turn, play.discard_turn[index])
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        mark_cards(out, at.known + place * DECK_SIZE, play.known[seat])
        mark_cards(out, at.passed + place * DECK_SIZE, play.passed[seat])
        mark_cards(out, at.discarded + place * DECK_SIZE, play.discarded[seat])
        out[at.to_move + place] = seat == play.to_move
        out[at.dealer + place] = seat == public.match.dealer
        out[at.hand_sizes + place] = squash(play.hand_sizes[seat], HALF_CARDS)
        out[at.known_counts + place] = squash(count_bits(play.known[seat]), HALF_CARDS)
        if public.rules.target_score > 0:
            share = public.match.totals[seat] / public.rules.target_score
            out[at.to_target + place] = min(share, 1.0)
    out[at.phase + play.phase] = 1.0
    out[at.stock_size] = play.stock_size / DECK_SIZE
    out[at.turn] = squash(play.turn, HALF_TURNS)
    out[at.turn_limit] = min(play.turn / max_turns, 1.0)


@kernel
def cards_in_question(view: Record) -> int:
    """Return the cards that get features: the seat's own, and the up-card."""
    return view.hand | bit_or_empty(view.public.play.upcard)


@kernel
def _encode_near(out: Array, first: int, cards: int, card: int) -> None:
    out[first] = look_up(_THIRDS, count_same_rank(cards, card))
    out[first + DECK_SIZE] = look_up(_HALVES, count_at_distance(cards, card, 1))
    out[first + 2 * DECK_SIZE] = look_up(_HALVES, count_at_distance(cards, card, 2))


@kernel
def _encode_melds_with(out: Array, first: int, cards: int, card: int, melding: Melding) -> None:
    out[first] = look_up(_THIRDS, sets_with(card, cards))
    out[first + DECK_SIZE] = look_up(_THIRDS, runs_with(card, cards, melding))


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
        recency = out[at.recency + index_of(card)]
        total += recency * recency * card_value(card, melding)
        weights += recency * recency
    if weights:
        out[at.rival_discards] = total / (TOP_VALUE * weights)


@kernel
def encode_features(
    view: Record, at: Record, out: Array, melding: Melding, guesses: Guesses
) -> int:
    """Write the shared features, and return the minimum deadwood that a discard can leave."""
    cards, drawable = cards_in_question(view), guesses.drawable
    if not cards:
        return 0
    best, _ = best_discards(cards, cards, melding)
    outs = completers(cards, melding) & drawable
    outlook = new_outlook()
    look_a_draw_ahead(cards, drawable, melding, outlook)
    mark_cards(out, at.melded, cards & ~loose_cards(cards, melding))
    play, opponent = view.public.play, seat_at(view, 1)
    known, half_gain = play.known[opponent], HALF_GAIN * max(count_bits(drawable), 1)
    refused = (play.discarded[opponent] | play.passed[opponent]) & ~known
    for card in each_bit(cards):
        own, option = out[index_of(card) :], outlook.without[card]
        own[at.value] = look_up(_VALUES, card_value(card, melding))
        _encode_near(own, at.held_near, cards, card)
        _encode_near(own, at.wanted_near, known, card)
        _encode_near(own, at.refused_near, refused, card)
        _encode_melds_with(own, at.live_melds, cards | drawable, card, melding)
        _encode_melds_with(own, at.feeds, guesses.opponent_may_hold, card, melding)
        own[at.outs] = look_up(_CARD_COUNTS, count_bits(outs & ~option.outs))
        own[at.deadwood_left] = look_up(_DEADWOODS, option.deadwood)
        own[at.regret] = look_up(_REGRETS, max(option.deadwood - best, 0))
        own[at.loose_left] = look_up(_CARD_COUNTS, option.loose)
        own[at.finishes] = option.deadwood == 0
        own[at.improving] = look_up(_CARD_COUNTS, option.improving)
        own[at.gain] = squash(option.gain, half_gain)
        own[at.finishing] = look_up(_CARD_COUNTS, option.finishing)
    _encode_opponent(view, at, out, melding, guesses.opponent_may_hold)
    deadwood = value_of(loose_cards(view.hand, melding), melding)
    out[at.deadwood] = squash(deadwood, HALF_DEADWOOD)
    out[at.best_deadwood] = squash(best, HALF_DEADWOOD)
    out[at.drawable_value] = _mean_value(drawable, melding)
    upcard = play.upcard
    if upcard != NO_CARD:
        out[at.upcard_saves] = squash(max(deadwood - best, 0), HALF_REGRET)
        out[at.upcard_melds] = holds(completers(view.hand, melding), upcard)
    return best
