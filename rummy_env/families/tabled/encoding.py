"""These kernels encode the table of melds, and find what a hand costs beside it."""

from rummy_env.cards import (
    ACES,
    DECK,
    HIGH_ACE,
    JOKER,
    ONE_SUIT,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    bit,
    bit_or_empty,
)
from rummy_env.engine.encoding import Block, plane, seat_at, squash
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import KINDS, Bag, new_counts, value_of_counts
from rummy_env.families.packs.encoding import HALF_CARDS, cards_marked, mark_cards, mark_counts
from rummy_env.families.packs.melds import cards_of, row_of
from rummy_env.families.packs.piles import set_value
from rummy_env.families.tabled.plays import MAX_PLACES, list_places, new_plays
from rummy_env.families.tabled.table import PlayKind, has_place, may_discard
from rummy_env.families.tabled.turns import CHOICE, card_named
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, each_bit

_STEPS = 300
"""The solver gets this many steps. Only a hand swollen by the pile needs more."""

_FACTS_PER_PLACE = 4


def plane_blocks(players: int, phases: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, phases),
        plane("tabled", "cards on the table, counted"),
        plane("fits", "cards that fit a set, a run's high end, and a run's low end", 3),
        plane("stood_for", "cards that a joker stands for in a run, or might in a set"),
        plane("owed", "the card whose place the mover is choosing, or else one it must play"),
        Block("opened", "per seat: it has laid a meld of its own, or its whole opening", players),
        Block("is_bound", "the mover has a duty to meet before discarding"),
        Block("jokers_owed", "released jokers that the mover must play, squashed at 1"),
        Block(
            "places",
            "per place to choose from: at a low end; a swap; lowest place / 13; size squashed at 4",
            _FACTS_PER_PLACE * MAX_PLACES,
        ),
    ]


FEATURE_BLOCKS = [
    *shared.FEATURE_BLOCKS,
    plane("near_table", "it lies next to a card that fits a run"),
    Block("hand_value", "what all my cards would cost, squashed at a typical score"),
]


@kernel
def _missing_from_set(meld: Record, rules: Record) -> int:
    aces = ACES
    for suit in range(SUIT_COUNT):
        aces &= ~((meld.suits[suit] != 0) << SUIT_BITS * suit)
    return (ACES if rules.repeats else aces) << meld.low


@kernel
def _in_run(meld: Record, places: int) -> int:
    """Return the cards at some places, which count from a run's low end and go round."""
    ranks = places << (meld.low + RANK_COUNT) % RANK_COUNT
    return ((ranks | ranks >> RANK_COUNT) & ONE_SUIT) << SUIT_BITS * meld.suit


@kernel
def fitting_cards(table: Record) -> tuple[int, int, int, int]:
    """Return the cards that fit a set, a high end and a low end, and those jokers stand for."""
    sets = high = low = stood_for = 0
    for index in range(table.count):
        meld, rules = table.melds[index], table.rules
        if meld.is_run:
            high |= has_place(meld, PlayKind.HIGH, rules) * _in_run(meld, bit(meld.size))
            low |= has_place(meld, PlayKind.LOW, rules) * _in_run(meld, bit(RANK_COUNT - 1))
            stood_for |= _in_run(meld, meld.wild_places)
        else:
            missing = _missing_from_set(meld, rules)
            sets |= missing * (rules.repeats | (meld.size < SUIT_COUNT))
            stood_for |= missing * (meld.wilds != 0)
    return sets, high, low, stood_for


@routine
def playable(table: Record, cards: int) -> int:
    """Return those of `cards` that could be laid off, chains included."""
    sets, high, low, _ = fitting_cards(table)
    row = row_of(cards, table.rules)
    above, below, chained = row_of(high, table.rules) & row, row_of(low, table.rules) & row, 0
    while above | below:
        chained |= above | below
        above, below = above << 1 & row, below >> 1 & row
    return cards & (sets | cards_of(chained))


@routine
def appraise_beside(
    hand: Record, table: Record, bag: Bag, may_lay_off: bool, discards: int, best: Record
) -> None:
    """Find the value of the cards that can be neither melded nor laid off, and weigh `discards`.

    It skips discards that may be a link in a chain of lay-offs, and all if it runs out of steps.
    """
    free = linked = 0
    if may_lay_off and table.count:
        free = playable(table, bag.once) | bit(JOKER)
        row = row_of(free & DECK, table.rules)
        linked = cards_of(row & (row << 1 | row >> 1))
    discards &= ~linked
    while True:
        solver.start(best, hand, solver.MORE_THAN_ANY_HAND)
        best.terms.steps = _STEPS
        best.terms.rules.highest = min(best.terms.rules.highest, HIGH_ACE)
        set_value(best.terms.costs, free, 0)
        solver.weigh_discards(best, bag, discards)
        solver.improve(best, bag, 0, 0)
        if best.terms.steps >= 0 or not best.weighed:
            solver.finish_weighing(best)
            return
        discards = 0


@kernel
def _count_tabled(table: Record, counts: Record) -> None:
    clear_record(counts)
    for index in range(table.count):
        meld = table.melds[index]
        counts.of[JOKER] += meld.wilds
        if meld.is_run:
            for card in each_bit(_in_run(meld, (bit(meld.size) - 1) & ~meld.wild_places)):
                counts.of[card] += 1
        else:
            for suit in range(SUIT_COUNT):
                counts.of[SUIT_BITS * suit + meld.low] += meld.suits[suit]


@routine
def _encode_places(hand: Record, out: Array, first: int) -> None:
    plays = new_plays()
    list_places(hand.table, hand.pending, plays)
    for index in range(plays.count):
        play, facts = plays.all[index], out[first + _FACTS_PER_PLACE * index :]
        meld = hand.table.melds[play.meld]
        facts[0], facts[1] = play.kind == PlayKind.LOW, play.kind >= PlayKind.SWAP_IN_SET
        facts[2], facts[3] = meld.low / HIGH_ACE, squash(meld.size, HALF_CARDS)


@kernel
def encode_planes(view: Record, at: Record, out: Array) -> None:
    hand, table, tabled = view.public.play, view.public.play.table, new_counts()
    shared.encode_planes(view, at, out)
    _count_tabled(table, tabled)
    mark_counts(out, at.tabled, tabled, hand)
    sets, high, low, stood_for = fitting_cards(table)
    mark_cards(out, at.fits, sets)
    mark_cards(out, at.fits + KINDS, high)
    mark_cards(out, at.fits + 2 * KINDS, low)
    mark_cards(out, at.stood_for, stood_for)
    owed = card_named(hand.pending) if hand.phase == CHOICE else table.owed
    mark_cards(out, at.owed, bit_or_empty(owed))
    for place in range(view.public.rules.players):
        out[at.opened + place] = hand.opened[seat_at(view, place)]
    out[at.is_bound] = not may_discard(table)
    out[at.jokers_owed] = squash(table.jokers_owed, 1)
    if hand.phase == CHOICE:
        _encode_places(hand, out, at.places)


@kernel
def encode_features(view: Record, at: Record, out: Array, outlook: Record) -> None:
    hand = view.public.play
    shared.encode_outlook(view, at, out, outlook)
    high, low = cards_marked(out, at.fits + KINDS), cards_marked(out, at.fits + 2 * KINDS)
    ends = row_of(high | low, hand.meld_rules)
    beside = cards_of((ends << 1 | ends >> 1) & row_of(DECK, hand.meld_rules))
    mark_cards(out, at.near_table, shared.cards_in_question(view).once & beside)
    out[at.hand_value] = squash(value_of_counts(view.hand, hand.values), view.public.half_points)
