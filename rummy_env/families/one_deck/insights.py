"""In one-deck games, `any_table` adds what the next seat's picks and discards, and their order, say
about the viewer's cards and outs. It assumes that aces are low in that seat's runs."""

import numpy as np

from rummy_env.cards import (
    ACES,
    BOARD_BITS,
    CARDS,
    DECK,
    DECK_SIZE,
    MELD_SIZE,
    SUIT_BITS,
    beside,
    bit,
    index_of,
    neighbours,
)
from rummy_env.engine.encoding import (
    Block,
    always_written,
    look_up,
    plane,
    seat_at,
    squash,
    squash_table,
)
from rummy_env.families.one_deck.discards import other_draws, worth_at_most
from rummy_env.families.one_deck.encoding import (
    CARD_COUNTS,
    HALF_CARDS,
    HALF_DEADWOOD,
    HALF_GAIN,
    VALUES,
    Guesses,
    cards_in_question,
    plane_index,
)
from rummy_env.families.one_deck.melds import (
    PLAIN,
    Melding,
    card_value,
    completers,
    loose_cards,
    run_cards,
    run_starts,
    set_cards,
    value_of,
)
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import bit_spreader, clear_record, count_bits, each_bit, local_record
from rummy_env.jit.lanes import LANES, read_numbers, rotations, write_numbers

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

BLOCKS = always_written(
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
)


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
_EXTENSIONS = ~_MELDS_WITH & np.where(
    np.arange(_MELDS_PER_CARD) < _SETS_WITH_A_CARD,
    ACES << np.arange(BOARD_BITS)[:, None] % SUIT_BITS,
    (_MELDS_WITH << 1 | _MELDS_WITH >> 1) & DECK,
)
"""These cards extend each of those melds."""
_ODDS = np.outer([1.0, _IF_REFUTED], _WITH_ANOTHER_PICK ** (np.arange(MELD_SIZE + 1) - 1))
"""These are a meld's odds, by whether it is refuted and by how many of its cards are known."""
_COUNTS_AT_ONE = squash_table(DECK_SIZE, 1)

_BELOW = 4
"""Some arrays begin with so many spare places, so that the lowest cards have neighbours."""
_spread_board = bit_spreader(BOARD_BITS)

_new_belief = local_record(
    np.dtype(
        [
            ("wanted", "f4", (BOARD_BITS,)),  # the probability that a pick's meld has the card
            ("extends", "f4", (BOARD_BITS,)),  # and that the card would extend one
            ("missing", "f4", (_BELOW + BOARD_BITS,)),  # 1 if the seat cannot hold the card
            ("refusals", "f4", (_BELOW + BOARD_BITS,)),  # the recency of each refused card
            ("discards", "f8", (_BELOW + BOARD_BITS,)),  # and of those that it discarded
            ("discards_near", "f8", (BOARD_BITS,)),  # for an out, their sum over its neighbours
            ("may_hold", "i8"),
            ("known", "i8"),
            ("refused", "i8"),
            ("meldable", "i8"),
            ("near_shown", "i8"),  # the neighbours of my known cards
            ("near_baits", "i8"),  # and of my discards
        ],
        align=True,
    )
)


@kernel
def _note_facts(view: Record, may_hold: int, recency: Array, belief: Record) -> None:
    play, opponent = view.public.play, seat_at(view, 1)
    clear_record(belief)
    belief.may_hold, belief.known = may_hold, play.known[opponent]
    belief.refused = (play.discarded[opponent] | play.passed[opponent]) & ~belief.known
    belief.meldable = set_cards(may_hold) | run_cards(may_hold, PLAIN)
    belief.near_shown = neighbours(play.known[view.seat])
    belief.near_baits = neighbours(play.discarded[view.seat])
    for place in range(_BELOW):
        belief.missing[place] = 1.0
    _spread_board(belief.missing[:], _BELOW, ~may_hold)
    for card in each_bit(belief.refused):
        refusal = belief.refusals[_BELOW + card] = look_up(recency, index_of(card))
        belief.discards[_BELOW + card] = refusal * (play.discarded[opponent] >> card & 1)


@kernel
def _odds_of(pick: int, number: int, belief: Record) -> float:
    """Return the odds of one of a pick's melds that the seat could hold."""
    is_refuted = _EXTENSIONS[pick, number] & belief.refused != 0
    return _ODDS[int(is_refuted), count_bits(_MELDS_WITH[pick, number] & belief.known)]


@kernel
def _infer_melds(belief: Record) -> None:
    """Assume that each card was taken for one of the melds still possible."""
    for pick in each_bit(belief.known):
        possible, all_odds = 0, _IF_REFUTED  # That it is in no meld.
        for number in range(_MELDS_PER_CARD):
            possible |= (_MELDS_WITH[pick, number] & ~belief.may_hold == 0) << number
        for number in each_bit(possible):
            all_odds += _odds_of(pick, number, belief)
        for number in each_bit(possible):
            meld = _MELDS_WITH[pick, number]
            probability = (
                _odds_of(pick, number, belief) / all_odds / count_bits(meld & belief.known)
            )
            for card in each_bit(meld):
                belief.wanted[card] += probability
            for card in each_bit(_EXTENSIONS[pick, number]):
                belief.extends[card] += probability


@kernel
def _extending(belief: Record) -> tuple[int, int, int]:
    """Return the cards that extend a set, and a run at each end, whose `_odds_of` are more than
    `_IF_REFUTED`: the seat may hold it, and has refused no extension or has taken two of it."""
    may_hold, known, refused = belief.may_hold, belief.known, belief.refused
    first, second, third = rotations(may_hold)
    sets = first & second & third & (~refused | _two_of(*rotations(known)))
    is_likely = ~(refused << 1 | refused >> MELD_SIZE) | _two_of(known, known >> 1, known >> 2)
    starts = run_starts(may_hold, PLAIN) & is_likely
    return sets, starts >> 1, starts << MELD_SIZE


@kernel
def _two_of(first: int, second: int, third: int) -> int:
    return first & second | third & (first | second)


@kernel
def _other_suits(card: int) -> tuple[int, int, int]:
    """Return the places of the other cards of this rank."""
    first, second, third = card ^ SUIT_BITS, card ^ 2 * SUIT_BITS, card ^ 3 * SUIT_BITS
    return _BELOW + first, _BELOW + second, _BELOW + third


@kernel
def _discards_around(card: int, belief: Record) -> tuple[float, float, float]:
    """Sum the recency of the seat's discards of the card's rank, one rank away, and two away."""
    recency, own, (first, second, third) = belief.discards, _BELOW + card, _other_suits(card)
    rank = recency[first] + recency[second] + recency[third]
    return rank, recency[own - 1] + recency[own + 1], recency[own - 2] + recency[own + 2]


@kernel
def _trust(own: int, one: int, other: int, rival: int, belief: Record) -> float:
    """Return 1 if the seat could hold the pair, less the recency of its refusal of either card that
    makes it a meld: `own` or `rival`."""
    missing, refusals = belief.missing, belief.refusals
    return 1.0 - max(max(missing[one], missing[other]), max(refusals[own], refusals[rival]))


@kernel
def _feeds_lately(card: int, belief: Record) -> tuple[float, float]:
    own, (first, second, third) = _BELOW + card, _other_suits(card)
    sets = (
        _trust(own, first, second, third, belief)
        + _trust(own, first, third, second, belief)
        + _trust(own, second, third, first, belief)
    )
    runs = (
        _trust(own, own + 1, own + 2, own + 3, belief)
        + _trust(own, own - 1, own + 1, own, belief)
        + _trust(own, own - 2, own - 1, own - 3, belief)
    )
    return sets, runs


@kernel
def _encode_danger(cards: int, belief: Record, at: Record, out: Array) -> None:
    a_set, run_above, run_below = _extending(belief)
    for card in each_bit(cards):
        index, (sets, runs) = plane_index(card), _feeds_lately(card, belief)
        first = at.feeds_lately + index
        out[first], out[first + DECK_SIZE] = sets / 3, runs / 3
        out[at.extends_picks + index] = min(belief.extends[card], 1.0)
        count = (a_set >> card & 1) + (run_above >> card & 1) + (run_below >> card & 1)
        out[at.extends_any + index] = look_up(_COUNTS_AT_ONE, count)
        first = at.discarded_near + index
        for place, recency in enumerate(_discards_around(card, belief)):
            out[first + place * DECK_SIZE] = squash(recency, 1)


@kernel
def _encode_out_clues(
    outs: int, belief: Record, half: int, counts: Array, out: Array, first: int, step: int
) -> None:
    """Write the sums of `_OUT_CLUES` over some outs. `counts` tabulates `squash` at `half`."""
    wanted = refused = 0.0
    for card in each_bit(outs):
        wanted += min(belief.wanted[card], 1.0)
        refused += belief.discards_near[card]
    out[first], out[first + step] = squash(wanted, half), squash(refused, half)
    out[first + 2 * step] = look_up(counts, count_bits(outs & ~belief.meldable))
    out[first + 3 * step] = look_up(counts, count_bits(outs & belief.near_shown))
    out[first + 4 * step] = look_up(counts, count_bits(outs & belief.near_baits))


@kernel
def encode_swaps(
    discards: Record, cards: int, drawable: int, melding: Melding, at: Record, out: Array
) -> None:
    """Write the insights that follow from the discards that the features judged."""
    for first in range(0, count_bits(cards), LANES):
        costliest = read_numbers(discards.costliest, first)
        draws = other_draws(discards, first, cards, drawable, melding)
        count, value = worth_at_most(draws, costliest, melding)
        write_numbers(discards.scratch, first, costliest * count - value)
    half_gain = HALF_GAIN * max(count_bits(drawable), 1)
    for place, card in enumerate(each_bit(cards)):
        index, nth = plane_index(card), np.uint8(place)
        out[at.costliest_left + index] = look_up(VALUES, discards.costliest[nth])
        out[at.swap_gain + index] = squash(discards.scratch[nth], half_gain)


@kernel
def _encode_last_discards(view: Record, at: Record, out: Array, melding: Melding) -> None:
    play, last_bit = view.public.play, BOARD_BITS - 1
    first = second = third = 0
    for card in each_bit(play.discarded[seat_at(view, 1)]):
        # These keys sort by the turn, and within one turn put the lowest card first.
        key = play.discard_turn[plane_index(card)] * BOARD_BITS + last_bit - card
        third, second = max(third, min(second, key)), max(second, min(first, key))
        first = max(first, key)
    for age, key in enumerate((first, second, third)):
        value = card_value(last_bit - (key & last_bit), melding) * (key > 0)
        out[at.last_discards + age] = look_up(VALUES, value)


@kernel
def encode(view: Record, at: Record, out: Array, melding: Melding, guesses: Guesses) -> None:
    """Write all the shared insights but those of `encode_swaps`."""
    cards, belief = cards_in_question(view), _new_belief()
    _note_facts(view, guesses.opponent_may_hold, out[at.recency :], belief)
    _infer_melds(belief)
    _encode_danger(cards, belief, at, out)
    outs = completers(cards, melding) & guesses.drawable
    for card in each_bit(outs):
        rank, one_away, _ = _discards_around(card, belief)
        belief.discards_near[card] = belief.discards[_BELOW + card] + rank + one_away
    for card in each_bit(cards):
        lost = outs & ~completers(cards & ~bit(card), melding)
        first = at.out_clues + plane_index(card)
        _encode_out_clues(lost, belief, 1, _COUNTS_AT_ONE, out, first, DECK_SIZE)
    _encode_out_clues(outs, belief, HALF_CARDS, CARD_COUNTS, out, at.all_out_clues, 1)
    out[at.all_outs] = look_up(CARD_COUNTS, count_bits(outs))
    _encode_last_discards(view, at, out, melding)
    out[at.rival_meldable] = count_bits(belief.meldable) / DECK_SIZE
    layoffs = _layoffs_on(cards & ~loose_cards(cards, melding))
    out[at.exposed] = squash(value_of(layoffs & belief.known, melding), HALF_DEADWOOD)
    out[at.exposed + 1] = squash(value_of(layoffs & belief.may_hold, melding), HALF_DEADWOOD)


@kernel
def _layoffs_on(melded: int) -> int:
    return beside(run_cards(melded, PLAIN), 1) | completers(set_cards(melded), PLAIN)
