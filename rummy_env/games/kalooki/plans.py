"""Features and baselines use this quick estimate of how near a hand is to its contract."""

from typing import NamedTuple

from rummy_env.cards import (
    ACES,
    DECK,
    JOKER,
    MELD_SIZE,
    ONE_SUIT,
    SUIT_BITS,
    bit,
    ranks_in,
    suit_of,
)
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import (
    Bag,
    column_of,
    only,
    value_in,
    without,
    without_column,
)
from rummy_env.families.packs.melds import cards_of, ranks_by_count, row_of
from rummy_env.families.packs.piles import set_value
from rummy_env.families.tabled.encoding import playable
from rummy_env.games.kalooki.rules import FOUR, FOURS, STARTS, THREES, WINDOW
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, count_bits, each_bit, highest_bit, lowest_bit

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
def _take_fours(bag: Bag, count: int, spares: bool, rules: Record) -> int:
    """Return the cards of the fullest fours of the best suits; if it `spares` pairs, among equals
    those that break the fewest."""
    pairs, _ = ranks_by_count(bag, True)
    row, taken, starts = row_of(bag.once, rules), 0, STARTS
    unwanted = ~(row & row_of(ACES * pairs, rules))
    for _ in range(count):
        fullest, _held = fullest_fours(row, starts)
        if spares:
            fullest, _held = fullest_fours(unwanted, fullest)
        chosen = lowest_bit(fullest)
        taken |= row & WINDOW << chosen
        starts &= ~(ONE_SUIT << SUIT_BITS * suit_of(chosen))
    return cards_of(taken)


@kernel
def _take_threes(bag: Bag, count: int, min_size: int) -> tuple[Bag, int]:
    """Take up to three cards from each of the fullest ranks that have `min_size` cards. Return the
    rest, and the cards taken."""
    pairs, whole = ranks_by_count(bag, True)
    singles, free, taken = ranks_in(bag.once), ONE_SUIT, 0
    for _ in range(count):
        ranks = whole & free
        if min_size < MELD_SIZE:
            ranks = ranks or pairs & free or singles & free
        if not ranks:
            break
        rank = highest_bit(ranks)
        column = column_of(bag, rank)
        while count_bits(column) > MELD_SIZE:
            column &= ~bit(highest_bit(column))
        taken, free = taken | (column & ACES) << rank, free & ~bit(rank)
        bag = without_column(bag, rank, column, 0)
    return bag, taken


class _Plan(NamedTuple):
    """A plan takes any whole threes that come first, and then fours. It only counts the rest."""

    missing: int
    in_sets: int
    in_runs: int
    rest: Bag


@kernel
def _other_threes(deal: int, rest: Bag, in_sets: int) -> tuple[Bag, int]:
    """Return the cards for the threes that a plan has not taken, and the number of those threes."""
    ranks = ranks_in(in_sets)
    return only(rest, ~(ACES * ranks)), THREES[deal] - count_bits(ranks)


@kernel
def _plan(bag: Bag, deal: int, threes_first: bool, rules: Record) -> _Plan:
    in_sets = in_runs = 0
    if threes_first:
        bag, in_sets = _take_threes(bag, THREES[deal], MELD_SIZE)
    _, threes = _other_threes(deal, bag, in_sets)
    if FOURS[deal]:
        in_runs = _take_fours(bag, FOURS[deal], threes > 0, rules)
    rest, missing = without(bag, in_runs, 0), FOUR * FOURS[deal] - count_bits(in_runs)
    if threes:
        others, _ = _other_threes(deal, rest, in_sets)
        pairs, whole = ranks_by_count(others, True)
        for ranks in (ranks_in(others.once), pairs, whole):
            missing += max(threes - count_bits(ranks), 0)
    return _Plan(missing, in_sets, in_runs, rest)


@routine
def _best_plan(bag: Bag, deal: int, rules: Record) -> _Plan:
    fours_first = _plan(bag, deal, False, rules)
    if THREES[deal] and FOURS[deal] and ranks_by_count(bag, True)[1]:
        threes_first = _plan(bag, deal, True, rules)
        if threes_first.missing <= fours_first.missing:
            return threes_first
    return fours_first


@kernel
def _cost(missing: int, jokers: int) -> int:
    """A hand that jokers complete is still the better for each natural card."""
    return MISSING_CARD_COST * max(missing - jokers, 0) + missing


@routine
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    hand = view.public.play
    solver.start(best, hand, 0)
    if hand.opened[view.seat]:
        best.loose = bag.once & ~playable(hand.table, bag.once)
        set_value(best.terms.costs, bag.once & ~best.loose, 0)
        best.cost = value_in(bag, best.terms.costs)
        return
    clear_record(best.terms.costs)
    plan = _best_plan(bag, hand.deal, hand.meld_rules)
    others, threes = _other_threes(hand.deal, plan.rest, plan.in_sets)
    left, in_sets = _take_threes(others, threes, 1)
    best.in_sets, best.in_runs = plan.in_sets | in_sets, plan.in_runs
    best.loose = left.once | plan.rest.once & ~others.once
    best.cost, best.weighed = _cost(plan.missing, bag.jokers), discards & ~best.loose
    best.if_spared[JOKER] = _cost(plan.missing, bag.jokers - 1)
    for card in each_bit(best.weighed & DECK):
        missing = _best_plan(without(bag, bit(card), 0), hand.deal, hand.meld_rules).missing
        best.if_spared[card] = _cost(missing, bag.jokers)
