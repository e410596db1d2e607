"""This sampler draws the rivals' hidden cards one after another, and works for any game.

A card's score is its own, plus a term for each pattern that it fits in the hand so far. So the
cards of a meld come together, as they do in a hand that someone has been improving. Scores are
logarithms of weights. They are whole numbers, so a seed gives the same hands on every machine.
"""

from typing import NamedTuple

import numpy as np

from agents.players.belief.patterns import (
    PATTERNS,
    STAGES_AT_ONCE,
    add_card,
    find_patterns,
    new_hand,
)
from agents.players.belief.unseen import CARDS, FREE, HELD, POOLS
from rummy_env.cards import BOARD_BITS, RANK_COUNT
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import clear_record, local_record
from rummy_env.jit.lanes import LANES, in_every_lane, maximum, minimum, read_numbers, write_numbers
from rummy_env.lowlevel import CARD_COUNT, MAX_SEATS, random_below, shuffle

_SCORE_UNIT, _MAX_LOGIT = 32, 16
_MAX_SCORE = _MAX_LOGIT * _SCORE_UNIT
_WEIGHTS = np.exp(np.arange(2 * _MAX_SCORE + 1) / _SCORE_UNIT).round().astype(np.int64)

_RESOLUTION = 1 << 30
_MARGIN = 1e-6
"""The shares add up to a whole number, except for errors that are far smaller than this."""

_SUIT = (1 << RANK_COUNT + 1) - 1  # with the joker's place
_RANK_BITS = (1 << np.arange(LANES) & _SUIT).astype(np.int16)

_new_work = local_record(
    np.dtype(
        [
            ("sums", "i8", (BOARD_BITS,)),
            ("needs", "i8", (MAX_SEATS, len(POOLS))),
            ("scores", "i2", (BOARD_BITS,)),
            ("terms", "i2", (LANES,)),
            ("pools", "i1", (len(POOLS), BOARD_BITS)),
        ]
    )
)


class Odds(NamedTuple):
    """The first axes of these arrays are view and rival. Make them with `odds_from`."""

    cards: Array
    stages: Array
    wilds: Array
    certain: Array


class Deal(NamedTuple):
    """The first four arrays are those of `Unseen`. The others have a row for each world."""

    known: Array
    pools: Array
    shares: Array
    stock_only: Array
    views: Array
    """Each world belongs to this view."""
    rngs: Array
    hands: Array
    """The sampler fills in each rival's counts of the 64 cards, which must come in cleared."""
    stocks: Array


def odds_from(cards: Array, stages: Array, wilds: Array, certain: Array) -> Odds:
    """Lay logits out for the sampler. Each array has a row for each rival of each view.

    Args:
        cards: The first 53 are the cards' own logits. Each pattern adds another 53.
        stages: Each pattern has a further term at each stage.
        wilds: This bitboard has the wild cards.
        certain: The rival gets these copies before any card is drawn. It is shaped like a belief.
    """
    shape = certain.shape[:2]
    by_card = np.zeros((*cards.shape[:2], BOARD_BITS), np.int16)
    by_stage = np.zeros((*stages.shape[:2], LANES), np.int16)
    by_card[..., CARDS], by_stage[..., :PATTERNS] = _scores(cards), _scores(stages)
    return Odds(
        by_card.reshape(*shape, -1),
        by_stage.reshape(*shape, -1),
        wilds.reshape(shape),
        certain.astype(np.int8, order="C"),
    )


def plain_odds(logits: Array, certain: Array) -> Odds:
    """Return odds by which the hand so far makes no difference."""
    cards = logits.reshape(-1, 1, CARD_COUNT)
    stages, wilds = np.empty((len(cards), 0, PATTERNS)), np.zeros(len(cards), np.int64)
    return odds_from(cards, stages, wilds, certain)


def _scores(logits: Array) -> Array:
    return np.rint(logits * _SCORE_UNIT).clip(-_MAX_SCORE, _MAX_SCORE)


@kernel
def _random_fraction(rng: Record) -> float:
    return random_below(rng, _RESOLUTION) / _RESOLUTION


@kernel
def _score(work: Record, hand: Record, cards: Array, stages: Array) -> None:
    """Score the cards one suit at a time, as indices of `_WEIGHTS`."""
    has_patterns, terms = len(stages) > 0, in_every_lane(0)
    for count in range(STAGES_AT_ONCE if has_patterns else 0):
        terms = terms + read_numbers(stages, hand.stages[count] * LANES)
    write_numbers(work.terms, 0, terms)
    ranks = read_numbers(_RANK_BITS, 0)
    for first in range(0, BOARD_BITS, LANES):
        scores = read_numbers(cards, first)
        for pattern in range(PATTERNS if has_patterns else 0):
            fits = ranks & hand.patterns[pattern] >> first & _SUIT
            term = read_numbers(cards, (1 + pattern) * BOARD_BITS + first) + work.terms[pattern]
            scores = scores + term * (fits > 0)
        write_numbers(
            work.scores, first, minimum(maximum(scores, -_MAX_SCORE), _MAX_SCORE) + _MAX_SCORE
        )


@kernel
def _pick(work: Record, pool: Array, rng: Record) -> int:
    """Pick one of a pool's cards, in proportion to its copies and its weight."""
    total = 0
    for index in range(CARD_COUNT):
        card = np.uint8(CARDS[index])
        total += _WEIGHTS[np.uint16(work.scores[card])] * pool[card]
        work.sums[index] = total
    target, index = int(total * _random_fraction(rng)), 0
    for other in range(CARD_COUNT - 1):
        index += work.sums[other] <= target
    return CARDS[index]


@routine
def _draw_hand(work: Record, deal: Deal, odds: Odds, world: int, rival: int) -> None:
    view, rng, counts = deal.views[world], deal.rngs[world], deal.hands[world, rival]
    hand, wilds = new_hand(), odds.wilds[view, rival]
    clear_record(hand)
    for card in range(BOARD_BITS):
        for _ in range(counts[card]):
            add_card(hand, card, wilds)
    for left in range(work.needs[rival, HELD] + work.needs[rival, FREE], 0, -1):
        pool = work.pools[HELD if left > work.needs[rival, FREE] else FREE]
        find_patterns(hand, wilds, left)
        _score(work, hand, odds.cards[view, rival], odds.stages[view, rival])
        card = _pick(work, pool, rng)
        pool[card] -= 1
        counts[card] += 1
        add_card(hand, card, wilds)


@routine
def _start(work: Record, deal: Deal, odds: Odds, world: int) -> None:
    """Fill the pools, round each rival's shares at random, and give it the cards it surely has."""
    view, rounded = deal.views[world], 0
    share = min(max(_random_fraction(deal.rngs[world]), _MARGIN), 1 - _MARGIN)
    for index in range(CARD_COUNT):
        for pool in POOLS:
            work.pools[pool, CARDS[index]] = deal.pools[view, pool, index]
    for rival in range(deal.known.shape[1]):
        shares, needs = deal.shares[view, rival], work.needs[rival]
        share += shares[HELD]
        needs[HELD], rounded = int(share) - rounded, int(share)
        needs[FREE] = int(shares[HELD] + shares[FREE] + 0.5) - needs[HELD]
        for index in range(CARD_COUNT):
            card, count = CARDS[index], deal.known[view, rival, index]
            for _ in range(odds.certain[view, rival, index]):
                pool = HELD if needs[HELD] and work.pools[HELD, card] else FREE
                if needs[pool] and work.pools[pool, card]:
                    needs[pool] -= 1
                    work.pools[pool, card] -= 1
                    count += 1
            deal.hands[world, rival, card] = count


@entry_point("sampler of hands")
def sample_hands(deal: Deal, odds: Odds) -> None:
    """Fill the rivals' hands of each world, and shuffle the other cards into its stock."""
    work = _new_work()
    for world in range(len(deal.views)):
        _start(work, deal, odds, world)
        # From the viewer's right, so that those who have yet to move get what the others leave.
        for rival in range(deal.known.shape[1] - 1, -1, -1):
            _draw_hand(work, deal, odds, world, rival)
        stock, size = deal.stocks[world], 0
        for index in range(CARD_COUNT):
            card = CARDS[index]
            for _ in range(work.pools[FREE, card] + deal.stock_only[deal.views[world], index]):
                stock[size] = card
                size += 1
        shuffle(deal.rngs[world], stock, size)
