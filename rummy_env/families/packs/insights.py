"""In games with several packs, `any_table` adds what the viewer's natural cards wait for, what a
discard may feed, and how far the other seats seem to have come.

A pair that a wild completes still has outs, since each frees the wild. So the cards in question are
arranged again here, with no wilds. The cards that this leaves out of melds are *spare*.
"""

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    DECK,
    MELD_SIZE,
    ONE_SUIT,
    SUIT_BITS,
    bit,
    holds,
    index_of,
    same_rank,
    suit_of,
)
from rummy_env.engine.encoding import Block, plane, seat_at, squash
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import (
    KINDS,
    Bag,
    bag_of,
    copies,
    only,
    value_in,
    with_card,
    with_jokers,
    without_card,
)
from rummy_env.families.packs.encoding import (
    HALF_CARDS,
    HALF_HAND,
    HALF_VALUE,
    cards_in_question,
    cards_marked,
    mark_cards,
    unseen_bag,
)
from rummy_env.families.packs.melds import cards_of, completers, meldable, row_of, without_group
from rummy_env.families.packs.outlook import near, next_seat, wild_cards
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record, lowest_bit

HALF_GAIN, HALF_OWN_GAIN, HALF_PAIRS = 3, 1, 2
_STEPS = 100
"""The solver gets this many steps. Only a hand swollen by the pile needs more."""
_ODDS_IF_KNOWN = 3.0
"""A seat's known card has these odds of being held, relative to one with every copy unseen."""

BLOCKS = [
    plane("spare", "a copy is outside the best melds that I can make with no wild"),
    plane("own_outs", "unseen cards that meld with spare ones only with its help, squashed at 4"),
    plane("outs_left", "the outs that remain if I discard it, squashed at 8"),
    plane("own_gain", "the mean value that the next draw melds only with its help, squashed at 1"),
    plane("gain_left", "the mean value that it would still meld, squashed at 3"),
    plane("pairs_left", "separate pairs of spare cards with outs, without it; squashed at 2"),
    plane("in_pair", "discarding it leaves fewer pairs"),
    plane("outs_wanted", "its `own_outs` near the next seat's known cards, squashed at 1"),
    plane("feeds", "the next seat's odds of a pair for a set, and a run; squashed at 1", 2),
    Block("spare_count", "spare cards, squashed at 4"),
    Block("pairs", "separate pairs of them with outs, squashed at 2"),
    Block("all_outs", "unseen cards that meld with two of them, squashed at 8"),
    Block("meld_outs", "unseen cards that extend a meld in my hand, squashed at 8"),
    Block("wilds_unseen", "unseen wild cards, squashed at 4"),
    Block("known_counts", "known cards: the next seat's, and the maximum; squashed at 4", 2),
    Block("rival_discards", "the next seat's discards' mean value by recency, squashed at 10"),
]

_new_partners = local_record(np.dtype([("of", "i8", (BOARD_BITS,))]))


@kernel
def _size(bag: Bag) -> int:
    return bag.jokers + copies(bag, DECK)


@kernel
def _around(card: int, rules: Record) -> int:
    return same_rank(card) | near(DECK, card, 1, rules) | near(DECK, card, 2, rules)


@routine
def _spare_cards(play: Record, naturals: Bag) -> Bag:
    best = solver.new_arrangement()
    solver.start(best, play, solver.MORE_THAN_ANY_HAND)
    best.terms.steps = _STEPS
    solver.improve(best, naturals, 0, 0, 0, 0)
    for index in range(best.count):
        naturals = without_group(naturals, best.groups[index], 0)
    return naturals


@kernel
def _find_partners(spare: Bag, live: int, rules: Record, partners: Record) -> None:
    """For each spare card, find the others with which it makes a pair that has an out."""
    for card in each_bit(spare.once):
        found, alone = 0, Bag(bit(card), 0, 0, 0, 0)
        for other in each_bit(without_card(spare, card).once & _around(card, rules)):
            found |= bit(other) * (completers(with_card(alone, other), rules) & live != 0)
        partners.of[card] = found


@routine
def _count_pairs(spare: Bag, partners: Record) -> int:
    """Count pairs greedily, pairing the card with the fewest partners first."""
    pairs = 0
    while True:
        scarcest, its_partners = 0, 0
        for card in each_bit(spare.once):
            found = partners.of[card] & (spare.once & ~bit(card) | spare.twice)
            if found and (not its_partners or count_bits(found) < count_bits(its_partners)):
                scarcest, its_partners = card, found
        if not its_partners:
            return pairs
        spare = without_card(without_card(spare, scarcest), lowest_bit(its_partners))
        pairs += 1


@routine
def _gain(play: Record, spare: Bag, live: Bag) -> int:
    """Sum, over the unseen cards, the value of the spare cards that each would meld with."""
    total = 0
    for draw in each_bit(completers(spare, play.meld_rules) & live.once):
        melded = meldable(with_card(spare, draw), play.meld_rules) & spare.once
        total += copies(live, bit(draw)) * value_in(Bag(melded, 0, 0, 0, 0), play.values)
    return total


@kernel
def _encode_waits(view: Record, at: Record, out: Array, cards: Bag, live: Bag, draws: int) -> None:
    play, rules, partners = view.public.play, view.public.play.meld_rules, _new_partners()
    spare, wanted = _spare_cards(play, cards), 0
    _find_partners(spare, live.once, rules, partners)
    outs, pairs = completers(spare, rules), _count_pairs(spare, partners)
    gain = _gain(play, spare, live)
    for card in each_bit(bag_of(play.known[next_seat(view)]).once):
        wanted |= _around(card, rules)
    mark_cards(out, at.spare, spare.once)
    for card in each_bit(cards.once):
        own, outs_left, pairs_left, gain_left = out[index_of(card) :], outs, pairs, gain
        if holds(spare.once, card) and partners.of[card]:
            kept = without_card(spare, card)
            outs_left, pairs_left = completers(kept, rules), _count_pairs(kept, partners)
            pairs_left, gain_left = min(pairs_left, pairs), _gain(play, kept, live)
        own[at.own_outs] = squash(copies(live, outs & ~outs_left), HALF_CARDS)
        own[at.outs_wanted] = squash(copies(live, outs & ~outs_left & wanted), 1)
        own[at.outs_left] = squash(copies(live, outs_left), HALF_HAND)
        own[at.own_gain] = squash(max(gain - gain_left, 0), HALF_OWN_GAIN * draws)
        own[at.gain_left] = squash(gain_left, HALF_GAIN * draws)
        own[at.pairs_left], own[at.in_pair] = squash(pairs_left, HALF_PAIRS), pairs_left < pairs
    out[at.spare_count], out[at.pairs] = squash(_size(spare), HALF_CARDS), squash(pairs, HALF_PAIRS)
    out[at.all_outs] = squash(copies(live, outs), HALF_HAND)


@kernel
def _odds_held(card: int, known: int, live: Bag, play: Record) -> float:
    return _ODDS_IF_KNOWN if holds(known, card) else copies(live, bit(card)) / play.decks


@kernel
def _trust(refuting: int, at: Record, out: Array) -> float:
    """Return a discount, as a seat that has just refused a card seldom holds a pair for it."""
    doubt = 0.0
    for card in each_bit(refuting):
        doubt = max(doubt, out[at.recency + index_of(card)])
    return 1 - doubt


@kernel
def _encode_feeds(view: Record, at: Record, out: Array, cards: int, live: Bag) -> None:
    play, rules, opponent = view.public.play, view.public.play.meld_rules, next_seat(view)
    known = bag_of(play.known[opponent]).once
    refused = (play.discarded[opponent] | play.passed[opponent]) & DECK & ~known
    for card in each_bit(cards):
        sets = singles = runs = 0.0
        for other in each_bit(same_rank(card) if rules.repeats else same_rank(card) & ~bit(card)):
            odds = _odds_held(other, known, live, play)
            sets, singles = sets + odds * singles, singles + odds
        own, suit = row_of(bit(card), rules), row_of(ONE_SUIT << SUIT_BITS * suit_of(card), rules)
        for start in each_bit((own | own >> 1 | own >> 2) & suit & suit >> 1 & suit >> 2):
            pair, odds = cards_of((bit(MELD_SIZE) - 1) << start) & ~bit(card), 1.0
            for other in each_bit(pair):
                odds *= _odds_held(other, known, live, play)
            runs += odds * _trust(completers(Bag(pair, 0, 0, 0, 0), rules) & refused, at, out)
        sets *= _trust(same_rank(card) & refused, at, out)
        out[at.feeds + index_of(card)] = squash(sets, 1)
        out[at.feeds + KINDS + index_of(card)] = squash(runs, 1)


@kernel
def _encode_opponents(view: Record, at: Record, out: Array) -> None:
    play, opponent, max_known = view.public.play, next_seat(view), 0
    for place in range(1, view.public.rules.players):
        max_known = max(max_known, _size(bag_of(play.known[seat_at(view, place)])))
    out[at.known_counts] = squash(_size(bag_of(play.known[opponent])), HALF_CARDS)
    out[at.known_counts + 1] = squash(max_known, HALF_CARDS)
    total = weights = 0.0
    for card in each_bit(play.discarded[opponent]):
        recency = out[at.recency + index_of(card)]
        total += recency * recency * play.values.of[card]
        weights += recency * recency
    if weights:
        out[at.rival_discards] = squash(total / weights, HALF_VALUE)


@kernel
def _extending(at: Record, out: Array, rules: Record) -> int:
    """Return the cards that extend a meld of the features' arrangement."""
    in_sets, row = cards_marked(out, at.melded), row_of(cards_marked(out, at.melded + KINDS), rules)
    cards = cards_of((row << 1 | row >> 1) & ~row & row_of(DECK, rules))
    for card in each_bit(in_sets):
        cards |= same_rank(card) if rules.repeats else same_rank(card) & ~in_sets
    return cards


@routine
def encode(view: Record, at: Record, out: Array) -> None:
    wild, unseen = wild_cards(view), unseen_bag(view)
    cards = with_jokers(only(cards_in_question(view), ~wild), 0)
    live = with_jokers(only(unseen, ~wild), 0)
    _encode_waits(view, at, out, cards, live, max(_size(unseen), 1))
    _encode_feeds(view, at, out, cards.once, live)
    _encode_opponents(view, at, out)
    extending = _extending(at, out, view.public.play.meld_rules)
    out[at.meld_outs] = squash(copies(live, extending), HALF_HAND)
    out[at.wilds_unseen] = squash(_size(unseen) - _size(live), HALF_CARDS)
