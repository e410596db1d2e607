"""These kernels find the spare cards, which no meld without a wild takes, and count their pairs."""

import numpy as np

from rummy_env.cards import (
    ACES,
    BOARD_BITS,
    DECK,
    HIGH_ACE,
    MELD_SIZE,
    bit,
    same_rank,
)
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import (
    Bag,
    all_if_any,
    copies,
    only,
    size_of,
    without_card,
)
from rummy_env.families.packs.melds import (
    PAST_THE_ACE,
    cards_of,
    meldable,
    ranks_by_count,
    row_of,
    without_group,
)
from rummy_env.families.packs.neighbours import completing_runs, neighbours_of
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import count_bits, each_bit, local_record, lowest_bit

_PAIR = 2
_STEPS = 100
"""The solver gets this many steps. Only a hand swollen by the pile needs more."""
_SURELY_SOLVED = 9
"""They are always enough for this many cards in melds that do not overlap."""

new_waits = local_record(
    np.dtype(
        [
            ("partners", "i8", (BOARD_BITS,)),
            ("gain", "i8", (BOARD_BITS,)),  # its value times the unseen cards that would meld it
            ("pairs_lost", "i8", (BOARD_BITS,)),  # if it were discarded
        ]
    )
)


@kernel
def _has_rival_melds(melding: Bag, rules: Record) -> bool:
    """Return whether some natural cards, each of which is in a meld, may not all meld at once."""
    row = row_of(melding.once, rules)
    starts = row & row >> 1 & row >> 2
    places = starts | starts << 1 | starts << 2
    in_runs, in_sets = cards_of(places), ACES * ranks_by_count(melding, rules.repeats)[1]
    twins = melding.twice & (in_runs if rules.repeats else DECK)
    at_the_top = places & (places & ACES) << HIGH_ACE | places & ACES << PAST_THE_ACE
    return in_runs & in_sets | twins | at_the_top != 0


@routine
def spare_cards(play: Record, naturals: Bag) -> Bag:
    """Return the cards outside the best melds. Where no melds overlap, that needs no search."""
    best, melding = solver.new_arrangement(), only(naturals, meldable(naturals, play.meld_rules))
    if size_of(melding) <= _SURELY_SOLVED and not _has_rival_melds(melding, play.meld_rules):
        return only(naturals, ~melding.once)
    solver.start(best, play, solver.MORE_THAN_ANY_HAND)
    best.terms.steps = _STEPS
    solver.improve(best, melding, 0, 0)
    for index in range(best.count):
        naturals = without_group(naturals, best.groups[index], 0)
    return naturals


@kernel
def find_partners(spare: Bag, live: int, rules: Record, waits: Record) -> int:
    """For each spare card, find the others with which it makes a pair that has an out. Return the
    cards that have any."""
    paired = 0
    for card in each_bit(spare.once):
        rank = same_rank(card)
        in_runs = spare.once & completing_runs(neighbours_of(card, rules), live)
        in_sets = rank & without_card(spare, card).once
        thirds = rank & live
        if not rules.repeats:  # An out must differ from both cards of the pair.
            thirds &= ~bit(card)
            in_sets &= ~bit(card) & ~(thirds & ~all_if_any(thirds & thirds - 1))
        waits.partners[card] = partners = in_runs | in_sets & all_if_any(thirds)
        paired |= partners
    return paired


@kernel
def _cluster_of(card: int, waits: Record) -> int:
    """Return the cards that a chain of partners joins to a card."""
    cluster, visited = bit(card), 0
    while cluster != visited:
        card = lowest_bit(cluster & ~visited)
        cluster, visited = cluster | waits.partners[card], visited | bit(card)
    return cluster


@kernel
def _count_pairs(spare: Bag, waits: Record) -> int:
    """Count pairs greedily, pairing the card with the fewest partners first."""
    pairs, cards = 0, spare.once
    while True:
        scarcest, its_partners, fewest = 0, 0, BOARD_BITS
        for card in each_bit(cards):
            found = waits.partners[card] & (spare.once & ~bit(card) | spare.twice)
            if not found:
                cards &= ~bit(card)
            elif count_bits(found) < fewest:
                scarcest, its_partners, fewest = card, found, count_bits(found)
                if fewest == 1:
                    break
        if not its_partners:
            return pairs
        spare = without_card(without_card(spare, scarcest), lowest_bit(its_partners))
        pairs, cards = pairs + 1, cards & spare.once


@routine
def weigh_pairs(spare: Bag, paired: int, waits: Record) -> int:
    """Count the pairs, and those lost with each card, which are all in its own cluster."""
    total = 0
    while paired:
        cluster = only(spare, _cluster_of(lowest_bit(paired), waits))
        size = copies(cluster, DECK)
        pairs = 1 if size <= MELD_SIZE else _count_pairs(cluster, waits)
        for card in each_bit(cluster.once):
            left = 0 if size == _PAIR else _count_pairs(without_card(cluster, card), waits)
            waits.pairs_lost[card] = max(pairs - left, 0)
        total, paired = total + pairs, paired & ~cluster.once
    return total
