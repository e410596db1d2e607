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
    SUIT_BITS,
    SUIT_COUNT,
    bit,
    holds,
    index_of,
    rank_of,
    same_rank,
)
from rummy_env.engine.encoding import Block, look_up, plane, seat_at, squash, squash_table
from rummy_env.families.packs.bags import (
    KINDS,
    Bag,
    bag_of,
    copies,
    count_all,
    new_counts,
    only,
    size_of,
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
    offset_of,
)
from rummy_env.families.packs.melds import (
    cards_of,
    meldable,
    new_meld_rules,
    row_of,
    run_completers,
    set_completers,
)
from rummy_env.families.packs.neighbours import at_distance, completing_runs, neighbours_of
from rummy_env.families.packs.outlook import next_seat, wild_cards
from rummy_env.families.packs.piles import MAX_CARDS, count_unseen
from rummy_env.families.packs.spares import find_partners, new_waits, spare_cards, weigh_pairs
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, each_bit, local_record

HALF_GAIN, HALF_OWN_GAIN, HALF_PAIRS = 3, 1, 2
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

_OUTS, _OWN_OUTS, _WANTED_OUTS, _PAIRS = (
    squash_table(MAX_CARDS, half) for half in (HALF_HAND, HALF_CARDS, 1, HALF_PAIRS)
)

_new_guess = local_record(
    np.dtype(
        [
            ("odds", "f8", (BOARD_BITS,)),  # that the next seat holds a card
            # A discount, as a seat that has just refused a card seldom holds a pair for it.
            ("trust", "f8", (BOARD_BITS,)),
        ]
    )
)


@kernel
def _outs_for(card: int, spare: int, for_sets: int, rules: Record) -> int:
    """Return the cards that would meld with one spare card and another."""
    return for_sets & same_rank(card) | completing_runs(neighbours_of(card, rules), spare)


@routine
def _encode_waits(view: Record, at: Record, out: Array, cards: Bag, live: Bag, draws: int) -> None:
    play, rules, waits = view.public.play, new_meld_rules(), new_waits()
    copy_record(rules, play.meld_rules)
    spare, wanted, gain = spare_cards(play, cards), 0, 0
    paired, for_sets = find_partners(spare, live.once, rules, waits), set_completers(spare, rules)
    outs, pairs = for_sets | run_completers(spare.once, rules), weigh_pairs(spare, paired, waits)
    # The solver may leave a meld, round the ace or for lack of steps. Any out counts for its cards.
    melded = meldable(spare, rules)
    for card in each_bit(paired | melded):
        own_outs = outs if holds(melded, card) else _outs_for(card, spare.once, for_sets, rules)
        waits.gain[card] = play.values.of[card] * copies(live, own_outs)
        gain += waits.gain[card]
    for card in each_bit(bag_of(play.known[next_seat(view)]).once):
        next_to_it, next_but_one = at_distance(neighbours_of(card, rules))
        wanted |= same_rank(card) | next_to_it | next_but_one
    mark_cards(out, at.spare, spare.once)
    out[at.spare_count], out[at.pairs] = (
        squash(size_of(spare), HALF_CARDS),
        squash(pairs, HALF_PAIRS),
    )
    out[at.all_outs] = squash(copies(live, outs), HALF_HAND)
    for card in each_bit(cards.once & ~paired):
        own = out[offset_of(card) :]
        own[at.outs_left], own[at.pairs_left] = out[at.all_outs], out[at.pairs]
        own[at.gain_left] = squash(gain, HALF_GAIN * draws)
    for card in each_bit(paired):
        own, kept, gain_left = out[offset_of(card) :], without_card(spare, card), gain
        for_sets, pairs_lost = set_completers(kept, rules), waits.pairs_lost[card]
        outs_left, still_melded = for_sets | run_completers(kept.once, rules), 0
        changed = waits.partners[card] | bit(card)
        if melded:
            still_melded, changed = meldable(kept, rules), paired | melded
        gain_left -= waits.gain[card] * (~kept.once >> card & 1)
        for other in each_bit(changed & kept.once):
            its_outs = _outs_for(other, kept.once, for_sets, rules)
            its_outs = outs_left if holds(still_melded, other) else its_outs
            gain_left += play.values.of[other] * copies(live, its_outs) - waits.gain[other]
        own[at.own_outs] = _OWN_OUTS[copies(live, outs & ~outs_left)]
        own[at.outs_wanted] = _WANTED_OUTS[copies(live, outs & ~outs_left & wanted)]
        own[at.outs_left] = _OUTS[copies(live, outs_left)]
        own[at.own_gain] = squash(max(gain - gain_left, 0), HALF_OWN_GAIN * draws)
        own[at.gain_left] = squash(gain_left, HALF_GAIN * draws)
        own[at.pairs_left] = look_up(_PAIRS, pairs - pairs_lost)
        own[at.in_pair] = min(pairs_lost, 1)


@kernel
def _guess_hand(view: Record, at: Record, out: Array, unseen: Record, guess: Record) -> None:
    play, opponent = view.public.play, next_seat(view)
    known, decks = bag_of(play.known[opponent]).once, np.float64(play.decks)
    for card in range(BOARD_BITS):
        guess.odds[card], guess.trust[card] = unseen.of[card] / decks, 1.0
    for card in each_bit(wild_cards(view)):
        guess.odds[card] = 0.0
    for card in each_bit(known):
        guess.odds[card] = _ODDS_IF_KNOWN
    for card in each_bit((play.discarded[opponent] | play.passed[opponent]) & DECK & ~known):
        guess.trust[card] = 1.0 - out[at.recency + index_of(card)]


@kernel
def _lower(one: float, other: float) -> float:
    return other if other < one else one  # `min` would test for NaN.


@kernel
def _odds_of_set(card: int, guess: Record, rules: Record) -> float:
    first, own = rank_of(card), guess.odds[card]
    guess.odds[card] = own * rules.repeats
    pairs, singles, trust = 0.0, guess.odds[first], guess.trust[first]
    for suit in range(1, SUIT_COUNT):
        odds = guess.odds[SUIT_BITS * suit + first]
        pairs, singles = pairs + odds * singles, singles + odds
        trust = _lower(trust, guess.trust[SUIT_BITS * suit + first])
    guess.odds[card] = own
    return pairs * trust


@kernel
def _odds_of_run(card: int, guess: Record, rules: Record) -> float:
    total, pairs = 0.0, neighbours_of(card, rules).pairs
    for number in range(MELD_SIZE):
        pair = pairs[number]
        trust = _lower(guess.trust[card], guess.trust[pair.other_out])
        total += guess.odds[pair.low] * guess.odds[pair.high] * trust
    return total


@routine
def _encode_feeds(view: Record, at: Record, out: Array, cards: int, unseen: Record) -> None:
    rules, guess = new_meld_rules(), _new_guess()
    copy_record(rules, view.public.play.meld_rules)
    _guess_hand(view, at, out, unseen, guess)
    for card in each_bit(cards):
        own = out[offset_of(card) :]
        own[at.feeds] = squash(_odds_of_set(card, guess, rules), 1)
        own[at.feeds + KINDS] = squash(_odds_of_run(card, guess, rules), 1)


@kernel
def _encode_opponents(view: Record, at: Record, out: Array) -> None:
    play, opponent, max_known = view.public.play, next_seat(view), 0
    for place in range(1, view.public.rules.players):
        max_known = max(max_known, count_all(play.known[seat_at(view, place)]))
    out[at.known_counts] = squash(count_all(play.known[opponent]), HALF_CARDS)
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
    wild, counts = wild_cards(view), new_counts()
    count_unseen(view, counts)
    unseen = bag_of(counts)
    cards = with_jokers(only(cards_in_question(view), ~wild), 0)
    live = with_jokers(only(unseen, ~wild), 0)
    _encode_waits(view, at, out, cards, live, max(size_of(unseen), 1))
    _encode_feeds(view, at, out, cards.once, counts)
    _encode_opponents(view, at, out)
    extending = _extending(at, out, view.public.play.meld_rules)
    out[at.meld_outs] = squash(copies(live, extending), HALF_HAND)
    out[at.wilds_unseen] = squash(size_of(unseen) - size_of(live), HALF_CARDS)
