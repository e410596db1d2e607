"""In one-deck games, `any_table` adds what the next seat's picks and discards, and their order, say
about the viewer's cards and outs. It assumes that aces are low in that seat's runs."""

import numpy as np

from rummy_env.cards import (
    ACES,
    BOARD_BITS,
    CARDS,
    COURT_VALUE,
    DECK,
    DECK_SIZE,
    MELD_SIZE,
    SUIT_BITS,
    beside,
    bit,
    index_of,
    neighbours,
    same_rank,
)
from rummy_env.engine.encoding import Block, plane, seat_at, squash
from rummy_env.families.one_deck.encoding import (
    HALF_CARDS,
    HALF_DEADWOOD,
    HALF_GAIN,
    TOP_VALUE,
    Guesses,
    cards_in_question,
)
from rummy_env.families.one_deck.melds import (
    PLAIN,
    Melding,
    card_value,
    completers,
    costliest,
    loose_cards,
    run_cards,
    set_cards,
    value_of,
)
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record, lowest_bit

LAST_DISCARDS = 3
_SETS_WITH_A_CARD = 3
_MELDS_PER_CARD = _SETS_WITH_A_CARD + MELD_SIZE
_WITH_ANOTHER_PICK, _IF_REFUTED = 4.0, 0.15
"""A meld's odds are multiplied by the first for each further card of it that the seat took, and by
the second once the seat has refused a card that extends it."""

_OUT_CLUES = (
    "the probability that the next seat has them in a meld with a card that it took",
    "the recency of its discards of their rank or beside them",
    "those that could be in no meld of that seat's",
    "those of the rank of, or beside, my known cards",
    "the same for my discards",
)

BLOCKS = [
    plane("feeds_lately", "as `feeds`, less the recency of a refused card that did the same", 2),
    plane("extends_picks", "the probability that it extends a meld with the next seat's pick"),
    plane("extends_any", "melds of three that it extends, and that seat could hold; squashed at 1"),
    plane("discarded_near", "as `held_near`, summing the recency of that seat's discards", 3),
    plane(
        "out_clues",
        f"summed over its `outs`, and squashed at 1: {'; '.join(_OUT_CLUES)}",
        len(_OUT_CLUES),
    ),
    plane("costliest_left", "the highest value outside melds if I discard it / 15"),
    plane("swap_gain", "the mean deadwood then saved by a cheaper loose card, squashed at 3"),
    Block("all_out_clues", "as `out_clues`, for all my outs; squashed at 4", len(_OUT_CLUES)),
    Block("all_outs", "drawable cards that would meld with mine, squashed at 4"),
    Block("last_discards", "the values of the next seat's latest discards / 15", LAST_DISCARDS),
    Block("rival_meldable", "cards that could be in a meld of that seat's / 52"),
    Block("exposed", "the value that it surely, and possibly, lays off on me; squashed at 20", 2),
]


def _melds_of_three() -> Array:
    """List each card's sets and then its runs. A run past the end of a suit has every bit set."""
    melds = np.full((BOARD_BITS, _MELDS_PER_CARD), -1, np.int64)
    for card in CARDS:
        rank = ACES << card % SUIT_BITS
        sets = [rank & ~(1 << other) for other in CARDS if other != card and rank >> other & 1]
        runs = [(0b111 << card) >> shift for shift in range(MELD_SIZE)]
        runs = [run if (run & DECK).bit_count() == MELD_SIZE else -1 for run in runs]
        melds[card] = sets + runs
    return melds


_MELDS_WITH = _melds_of_three()

_new_belief = local_record(
    np.dtype(
        [
            ("wanted", "f4", (BOARD_BITS,)),  # the probability that a pick's meld has the card
            ("extends", "f4", (BOARD_BITS,)),  # and that the card would extend one
            ("may_hold", "i8"),
            ("known", "i8"),
            ("discarded", "i8"),
            ("refused", "i8"),
            ("meldable", "i8"),
        ],
        align=True,
    )
)


@kernel
def _recency_of(cards: int, at: Record, out: Array) -> tuple[float, float]:
    """Return the sum and the maximum of the cards' recency."""
    total = highest = 0.0
    for card in each_bit(cards):
        recency = out[at.recency + index_of(card)]
        total, highest = total + recency, max(highest, recency)
    return total, highest


@kernel
def _odds_of(meld: int, belief: Record) -> float:
    if meld & ~belief.may_hold:
        return 0.0
    odds = _IF_REFUTED if completers(meld, PLAIN) & belief.refused else 1.0
    for _ in range(count_bits(meld & belief.known) - 1):
        odds *= _WITH_ANOTHER_PICK
    return odds


@kernel
def _infer_opponent(view: Record, may_hold: int, belief: Record) -> None:
    """Fill `belief`, assuming that each card was taken for one of the melds still possible."""
    play, opponent = view.public.play, seat_at(view, 1)
    belief.may_hold, belief.known = may_hold, play.known[opponent]
    belief.discarded = play.discarded[opponent] & ~belief.known
    belief.refused = belief.discarded | play.passed[opponent] & ~belief.known
    belief.meldable = set_cards(may_hold) | run_cards(may_hold, PLAIN)
    for card in range(BOARD_BITS):
        belief.wanted[card] = belief.extends[card] = 0.0
    for pick in each_bit(belief.known):
        all_odds = _IF_REFUTED  # That it is in no meld.
        for number in range(_MELDS_PER_CARD):
            all_odds += _odds_of(_MELDS_WITH[pick, number], belief)
        for number in range(_MELDS_PER_CARD):
            meld = _MELDS_WITH[pick, number]
            odds = _odds_of(meld, belief)
            if odds > 0:
                probability = odds / all_odds / count_bits(meld & belief.known)
                for card in each_bit(meld):
                    belief.wanted[card] += probability
                for card in each_bit(completers(meld, PLAIN)):
                    belief.extends[card] += probability


@kernel
def _encode_danger(card: int, belief: Record, at: Record, out: Array) -> None:
    own, sets, runs = out[index_of(card) :], 0.0, 0.0
    for number in range(_MELDS_PER_CARD):
        pair = _MELDS_WITH[card, number] & ~bit(card)
        if not pair & ~belief.may_hold:
            doubt = _recency_of(completers(pair, PLAIN) & belief.refused, at, out)[1]
            sets += (1 - doubt) * (number < _SETS_WITH_A_CARD)
            runs += (1 - doubt) * (number >= _SETS_WITH_A_CARD)
    own[at.feeds_lately], own[at.feeds_lately + DECK_SIZE] = sets / 3, runs / 3
    own[at.extends_picks] = min(belief.extends[card], 1.0)
    above, below = 0b111 << card + 1, (0b111 << card) >> MELD_SIZE
    count = int(_odds_of(same_rank(card) & ~bit(card), belief) > _IF_REFUTED)
    for run in (above, below):
        count += count_bits(run) == MELD_SIZE and _odds_of(run, belief) > _IF_REFUTED
    own[at.extends_any] = squash(count, 1)
    around = same_rank(card) & ~bit(card), beside(bit(card), 1), beside(bit(card), 2)
    for place, near in enumerate(around):
        recency = _recency_of(near & belief.discarded, at, out)[0]
        own[at.discarded_near + place * DECK_SIZE] = squash(recency, 1)


@kernel
def _out_clues(
    outs: int, view: Record, belief: Record, at: Record, out: Array
) -> tuple[float, float, float, float, float]:
    """Sum the clues over some outs, in the order of `_OUT_CLUES`."""
    play, wanted, refused = view.public.play, 0.0, 0.0
    for card in each_bit(outs):
        wanted += min(belief.wanted[card], 1.0)
        refused += _recency_of(neighbours(bit(card)) & belief.discarded, at, out)[0]
    useless = count_bits(outs & ~belief.meldable)
    shown = count_bits(outs & neighbours(play.known[view.seat]))
    baited = count_bits(outs & neighbours(play.discarded[view.seat]))
    return wanted, refused, float(useless), float(shown), float(baited)


@kernel
def costliest_value(loose: int, melding: Melding) -> int:
    return card_value(lowest_bit(costliest(loose, melding)), melding) if loose else 0


@kernel
def worth_at_most(value: int, melding: Melding) -> int:
    cheap = DECK if value >= COURT_VALUE else ACES * (bit(max(value, 0)) - 1)
    return cheap & ~ACES | ACES * (melding.ace_value <= value)


@kernel
def _encode_last_discards(view: Record, at: Record, out: Array, melding: Melding) -> None:
    play = view.public.play
    left = play.discarded[seat_at(view, 1)]
    for age in range(min(LAST_DISCARDS, count_bits(left))):
        latest = lowest_bit(left)
        for card in each_bit(left):
            if play.discard_turn[index_of(card)] > play.discard_turn[index_of(latest)]:
                latest = card
        out[at.last_discards + age] = card_value(latest, melding) / TOP_VALUE
        left &= ~bit(latest)


@kernel
def encode(view: Record, at: Record, out: Array, melding: Melding, guesses: Guesses) -> None:
    cards, drawable, belief = cards_in_question(view), guesses.drawable, _new_belief()
    _infer_opponent(view, guesses.opponent_may_hold, belief)
    outs = completers(cards, melding) & drawable
    half_gain = HALF_GAIN * max(count_bits(drawable), 1)
    for card in each_bit(cards):
        own, kept = out[index_of(card) :], cards & ~bit(card)
        _encode_danger(card, belief, at, out)
        kept_outs = completers(kept, melding)
        lost = outs & ~kept_outs
        if lost:
            for place, clue in enumerate(_out_clues(lost, view, belief, at, out)):
                own[at.out_clues + place * DECK_SIZE] = squash(clue, 1)
        top = costliest_value(loose_cards(kept, melding), melding)
        cheaper = drawable & ~kept_outs & worth_at_most(top, melding)
        own[at.costliest_left] = top / TOP_VALUE
        saved = top * count_bits(cheaper) - value_of(cheaper, melding)
        own[at.swap_gain] = squash(saved, half_gain)
    for place, clue in enumerate(_out_clues(outs, view, belief, at, out)):
        out[at.all_out_clues + place] = squash(clue, HALF_CARDS)
    out[at.all_outs] = squash(count_bits(outs), HALF_CARDS)
    _encode_last_discards(view, at, out, melding)
    out[at.rival_meldable] = count_bits(belief.meldable) / DECK_SIZE
    layoffs = _layoffs_on(cards & ~loose_cards(cards, melding))
    out[at.exposed] = squash(value_of(layoffs & belief.known, melding), HALF_DEADWOOD)
    out[at.exposed + 1] = squash(value_of(layoffs & belief.may_hold, melding), HALF_DEADWOOD)


@kernel
def _layoffs_on(melded: int) -> int:
    return beside(run_cards(melded, PLAIN), 1) | completers(set_cards(melded), PLAIN)
