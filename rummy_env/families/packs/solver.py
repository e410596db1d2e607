"""This meld solver finds the cheapest arrangement of a hand with wild cards and duplicates.

The lowest card left either starts one of its groups or stays loose. A branch ends as soon as it
costs as much as the best arrangement so far.

One search can also weigh every discard, since to discard a card is to leave it loose for nothing.
Few branches are then hopeless for every discard, so that search tries all arrangements, in the same
order, from groups that are listed once. Against one search that prunes for all discards, that makes
a batch of Indian rummy with `cards` over 1.35 times as fast.
"""

import numpy as np

from rummy_env.cards import BOARD_BITS, JOKER, MELD_SIZE, bit
from rummy_env.families.packs.bags import (
    COUNTS,
    Bag,
    all_if_any,
    copies,
    only,
    value_in,
    with_jokers,
)
from rummy_env.families.packs.choices import CHOICES, list_choices, open_to
from rummy_env.families.packs.melds import (
    GROUP,
    MELD_RULES,
    admit,
    cards_in_group,
    list_groups,
    meldable,
    new_groups,
    span_for,
    without_group,
)
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import (
    clear_record,
    copy_record,
    count_bits,
    each_bit,
    local_record,
    lowest_bit,
)

MAX_GROUPS = 36
MORE_THAN_ANY_HAND = 10_000
ENDLESS = 2**62

_MAX_WEIGHED = 255
"""A discard that leaves this cost or more is not weighed."""

_TERMS = np.dtype(
    [
        ("bare", "i8"),  # naturals that make no meld by themselves, except a set with no wild
        ("steps", "i8"),  # when they run out, the search settles for the best so far
        ("ranked_cards", "i8"),  # the cards that the ranked wilds are
        ("costs", COUNTS),  # of a loose card
        ("rules", MELD_RULES),
        ("no_run", "i2"),  # the cost of making no run
        ("ranked_wilds", "i1"),  # how many of the wilds are not printed jokers
        ("ranked_cost", "i1"),  # of a loose one of those; never more than a joker's
        ("all_wild", "?"),  # wilds alone make a meld
    ],
    align=True,
)

_BY_COST = np.dtype([("at", "i8", (_MAX_WEIGHED + 1,))])

ARRANGEMENT = np.dtype(
    [
        ("terms", _TERMS),
        ("cost", "i8"),
        ("loose", "i8"),  # the cards with a copy outside melds, the joker for any wild
        ("in_sets", "i8"),
        ("in_runs", "i8"),
        ("count", "i8"),
        ("weighed", "i8"),  # the cards that count in the next field
        ("if_spared", "i2", (BOARD_BITS,)),  # the minimum with a natural loose, or a wild gone
        ("groups", GROUP, (MAX_GROUPS,)),
        ("trial", GROUP, (MAX_GROUPS,)),  # the branch in progress
        ("choices", CHOICES),  # these two serve while discards are weighed
        ("spared", _BY_COST),  # the cards that some arrangement of that cost does without
    ],
    align=True,
)

_Cards = tuple[int, int, int]
"""These are the natural cards held once and twice, and the number of wilds."""

new_arrangement = local_record(ARRANGEMENT)


@kernel
def start(best: Record, play: Record, bound: int) -> None:
    """Set the hand's plain terms. Only an arrangement that costs less than `bound` will count."""
    clear_record(best.terms)
    copy_record(best.terms.rules, play.meld_rules)
    copy_record(best.terms.costs, play.values)
    best.terms.steps, best.cost = ENDLESS, bound
    best.loose = best.in_sets = best.in_runs = best.count = best.weighed = 0


@kernel
def weigh_discards(best: Record, bag: Bag, cards: int) -> None:
    """Have the searches find `best.if_spared` for some cards, unless `bag` has too many groups.

    Call this once the terms are set. Search only parts of `bag`, and then call `finish_weighing`.
    """
    if cards and list_choices(bag, best.terms, best.choices):
        best.weighed = cards
        clear_record(best.spared)


@routine
def finish_weighing(best: Record) -> None:
    """Fill `best.if_spared`, after the last search."""
    waiting, wild_cost = best.weighed, max(best.terms.costs.of[JOKER], best.terms.ranked_cost)
    for cost in range(max(best.cost - wild_cost, 0), _MAX_WEIGHED):
        if not waiting:
            return
        for card in each_bit(waiting & best.spared.at[cost]):
            best.if_spared[card] = cost
        waiting &= ~best.spared.at[cost]
    best.weighed &= ~waiting


@kernel
def skip_pure_runs(best: Record) -> None:
    """Tell the searches that follow that no run without a wild can improve on what was found."""
    if best.weighed:
        best.choices.index.skipped = best.choices.index.pure_runs


@kernel
def may_improve(best: Record) -> bool:
    """Return whether another search could find anything better."""
    return best.cost > 0 or best.weighed != 0


@routine
def _finish(terms: Record, wilds: int, ranked: int, room: int, has_run: bool) -> tuple[int, int]:
    """Let spare wilds, `ranked` of which are not printed jokers, join melds with that much room.
    Return what they and a missing run cost, and the joker's bit if a wild is left loose."""
    has_run |= ranked > 0 and wilds >= MELD_SIZE  # One of them stands as itself.
    cost = 0 if has_run else terms.no_run
    if terms.all_wild and terms.rules.most_wilds >= MELD_SIZE:
        room += wilds // MELD_SIZE * terms.rules.most_wilds
    if wilds <= room:
        return cost, 0
    ranked = min(wilds - room, ranked)
    cost += ranked * terms.ranked_cost + (wilds - room - ranked) * terms.costs.of[JOKER]
    return cost, bit(JOKER)


@routine
def _keep(best: Record, cost: int, loose: int, depth: int) -> None:
    """Make the branch in progress the best arrangement."""
    in_sets = in_runs = 0
    for index in range(depth):
        group = best.trial[index]
        copy_record(best.groups[index], group)
        in_sets |= 0 if group.is_run else cards_in_group(group)
        in_runs |= group.naturals if group.is_run else 0
    best.cost, best.loose, best.count = cost, loose, depth
    best.in_sets, best.in_runs = in_sets, in_runs


@kernel
def _settle(best: Record, wilds: int, cost: int, loose: int, depth: int, given: int) -> None:
    """Finish a branch whose natural cards are placed."""
    room, has_run = 0, False
    for index in range(given, depth):
        room += best.trial[index].room
        has_run |= best.trial[index].is_run
    more, loose_wild = _finish(best.terms, wilds, best.terms.ranked_wilds, room, has_run)
    if cost + more < best.cost:
        _keep(best, cost + more, loose | loose_wild, depth)


@kernel
def _drop_unmeldable(bag: Bag, cost: int, loose: int, terms: Record) -> tuple[Bag, int, int]:
    useless = bag.once & ~meldable(bag, terms.rules)
    if useless:
        cost += value_in(only(bag, useless), terms.costs)
    return only(bag, ~useless), cost, loose | useless


@routine
def _search(best: Record, bag: Bag, cost: int, loose: int, depth: int, given: int) -> None:
    """Search recursively. Most branches end at once, so each is tested before the call."""
    terms, groups = best.terms, new_groups()
    while bag.once:
        card = lowest_bit(bag.once)
        groups.count = 0
        list_groups(bag, card, terms.rules, span_for(terms.bare, terms.rules), groups)
        for index in range(groups.count):
            group = groups.all[index]
            if admit(group, terms.bare):
                terms.steps -= 1
                rest = without_group(bag, group, group.wilds)
                rest, then_cost, then_loose = _drop_unmeldable(rest, cost, loose, terms)
                if then_cost < best.cost:
                    copy_record(best.trial[depth], group)
                    _search(best, rest, then_cost, then_loose, depth + 1, given)
                    if cost >= best.cost:
                        return
                if terms.steps < 0 and best.cost < MORE_THAN_ANY_HAND:
                    return
        cost += copies(bag, bit(card)) * terms.costs.of[card]
        bag, cost, loose = _drop_unmeldable(only(bag, ~bit(card)), cost, loose | bit(card), terms)
        if cost >= best.cost:
            return
    _settle(best, bag.jokers, cost, loose, depth, given)


@kernel
def _note_spared(best: Record, cards: int, cost: int) -> None:
    best.spared.at[np.uint8(min(cost, _MAX_WEIGHED))] |= cards


@routine
def _weigh_spare_wilds(
    best: Record, loose: int, wilds: int, cost: int, room: int, runs: int, depth: int
) -> None:
    terms = best.terms
    for cards, ranked in ((bit(JOKER), 0), (terms.ranked_cards, 1)):
        more, _ = _finish(terms, wilds - 1, terms.ranked_wilds - ranked, room, runs > 0)
        _note_spared(best, cards & all_if_any(wilds), cost + more)
    more, loose_wild = _finish(terms, wilds, terms.ranked_wilds, room, runs > 0)
    _note_spared(best, loose, cost + more)
    if cost + more < best.cost:
        _keep(best, cost + more, loose | loose_wild, depth)


@kernel
def _weigh(
    best: Record, loose: int, wilds: int, cost: int, room: int, runs: int, depth: int
) -> None:
    """Finish the branch in progress, whose `loose` cards cost this much."""
    if wilds > room or wilds >= MELD_SIZE:
        _weigh_spare_wilds(best, loose, wilds, cost, room, runs, depth)
        return
    # These few wilds cost nothing and make no run, so one fewer would change nothing.
    cost += best.terms.no_run & ~all_if_any(runs)
    _note_spared(best, loose | (best.terms.ranked_cards | bit(JOKER)) & all_if_any(wilds), cost)
    if cost < best.cost:
        _keep(best, cost, loose, depth)


@routine
def _try_all(
    best: Record, cards: _Cards, choices: int, cost: int, room: int, runs: int, depth: int
) -> None:
    """Weigh every arrangement that adds some of `choices` to the branch in progress. `cost` counts
    all the natural `cards` as loose."""
    once, twice, jokers = cards
    trial, affordable = best.trial[depth], best.choices.index.affordable
    best.terms.steps -= count_bits(choices)
    for number in each_bit(choices if best.terms.steps >= 0 else 0):
        choice = best.choices.all[number]
        if not choice.cards & ~once | choice.twins & ~twice:
            loose, wilds = once & ~choice.cards | twice & ~choice.twins, jokers - choice.group.wilds
            then_room, then_runs = room + choice.group.room, runs + choice.group.is_run
            then_cost = cost - choice.value
            then = choices & choice.then & affordable[np.uint8(wilds)]
            copy_record(trial, choice.group)
            if then:
                rest = loose, twice & ~choice.cards, wilds
                _try_all(best, rest, then, then_cost, then_room, then_runs, depth + 1)
            _weigh(best, loose, wilds, then_cost, then_room, then_runs, depth + 1)


@routine
def improve(best: Record, bag: Bag, cost: int, given: int) -> None:
    """Arrange a bag after the `given` groups in `best.trial`, which have cost this much.

    If the steps run out while it weighs discards, `best` has no meaning.
    """
    best.terms.steps -= 1
    if best.weighed:
        cost += value_in(bag, best.terms.costs)
        cards = bag.once, bag.twice, bag.jokers
        _try_all(best, cards, open_to(best.choices, bag), cost, 0, 0, given)
        _weigh(best, bag.once, bag.jokers, cost, 0, 0, given)
        return
    bag, cost, loose = _drop_unmeldable(bag, cost, 0, best.terms)
    if cost < best.cost:
        _search(best, bag, cost, loose, given, given)


@kernel
def with_wild_rank(bag: Bag, wild_cards: int, terms: Record) -> Bag:
    """Count all copies of some cards among the jokers."""
    terms.ranked_cards = bag.once & wild_cards
    terms.ranked_wilds = count = copies(bag, wild_cards)
    return with_jokers(only(bag, ~wild_cards), bag.jokers + count)
