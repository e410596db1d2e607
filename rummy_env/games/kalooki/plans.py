"""Features and baselines use this quick estimate of how near a hand is to its contract."""

from rummy_env.cards import ACES, DECK, MELD_SIZE, ONE_SUIT, SUIT_BITS, bit, ranks_in, suit_of
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import Bag, column_of, only, value_in, without, without_column
from rummy_env.families.packs.melds import cards_of, ranks_by_count, row_of
from rummy_env.families.packs.piles import set_value
from rummy_env.families.tabled.encoding import playable
from rummy_env.games.kalooki.rules import FOUR, FOURS, STARTS, THREES, WINDOW
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, count_bits, highest_bit, lowest_bit

MISSING_CARD_COST = 10


@kernel
def fullest_fours(row: int, starts: int) -> tuple[int, int]:
    """Return those of `starts` whose fours hold the most of a row's cards, and that number."""
    any_of_two, both = row | row >> 1, row & row >> 1
    one, four = any_of_two | any_of_two >> 2, both & both >> 2
    two = both | both >> 2 | any_of_two & any_of_two >> 2
    three = both & any_of_two >> 2 | any_of_two & both >> 2
    fullest, held = starts, 0
    for at_least in (one, two, three, four):
        fullest = starts & at_least or fullest
        held += starts & at_least != 0
    return fullest, held


@kernel
def _take_fours(bag: Bag, count: int, spares: bool, best: Record) -> tuple[Bag, int]:
    """Take the fullest fours of the best suits; if it `spares` pairs, among equals those that break
    the fewest. Return the rest, and the number of cards missing."""
    pairs, _ = ranks_by_count(bag, True)
    row, missing, starts = row_of(bag.once, best.terms.rules), 0, STARTS
    unwanted = ~(row & row_of(ACES * pairs * spares, best.terms.rules))
    for _ in range(count):
        fullest, _held = fullest_fours(row, starts)
        fullest, _held = fullest_fours(unwanted, fullest)
        chosen = lowest_bit(fullest)
        cards = cards_of(row & WINDOW << chosen)
        starts &= ~(ONE_SUIT << SUIT_BITS * suit_of(chosen))
        bag, missing = without(bag, cards, 0), missing + FOUR - count_bits(cards)
        best.in_runs |= cards
    return bag, missing


@kernel
def _take_threes(bag: Bag, count: int, min_size: int, best: Record) -> tuple[Bag, int, int]:
    """Take the fullest ranks that have `min_size` cards. Return the rest, the number of cards
    missing, and the number of threes not begun."""
    missing, taken = 0, 0
    while count:
        pairs, whole = ranks_by_count(bag, True)
        ranks = whole & ~taken
        if min_size < MELD_SIZE:
            ranks = ranks or pairs & ~taken or ranks_in(bag.once) & ~taken
        if not ranks:
            break
        rank = highest_bit(ranks)
        column = column_of(bag, rank)
        while count_bits(column) > MELD_SIZE:
            column &= ~bit(highest_bit(column))
        best.in_sets |= (column & ACES) << rank
        bag = without_column(bag, rank, column, 0)
        missing += MELD_SIZE - count_bits(column)
        count, taken = count - 1, taken | bit(rank)
    return bag, missing, count


@routine
def _plan(bag: Bag, deal: int, threes_first: bool, best: Record) -> None:
    best.in_sets = best.in_runs = 0
    rest, _, threes = _take_threes(bag, THREES[deal] * threes_first, MELD_SIZE, best)
    begun = THREES[deal] * threes_first - threes
    rest, for_fours = _take_fours(rest, FOURS[deal], THREES[deal] > begun, best)
    others = only(rest, ~(ACES * ranks_in(best.in_sets)))
    left, for_threes, threes = _take_threes(others, THREES[deal] - begun, 1, best)
    missing = for_fours + for_threes + MELD_SIZE * threes
    best.loose = left.once | rest.once & ~others.once
    # A hand that jokers complete is still the better for each natural card.
    best.cost = MISSING_CARD_COST * max(missing - bag.jokers, 0) + missing


@routine
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    hand = view.public.play
    solver.start(best, hand, 0)
    if hand.opened[view.seat]:
        best.loose = bag.once & ~playable(hand.table, bag.once)
        set_value(best.terms.costs, DECK & ~best.loose, 0)
        best.cost = value_in(bag, best.terms.costs)
        return
    clear_record(best.terms.costs)
    _plan(bag, hand.deal, False, best)
    if THREES[hand.deal] and FOURS[hand.deal]:
        cost, loose, in_sets, in_runs = best.cost, best.loose, best.in_sets, best.in_runs
        _plan(bag, hand.deal, True, best)
        if cost < best.cost:
            best.cost, best.loose, best.in_sets, best.in_runs = cost, loose, in_sets, in_runs
