"""These kernels find a hand's minimum penalty, and lay out the melds of a player who goes out."""

from rummy_env.cards import ACES, JOKER, MELD_SIZE, bit, holds, rank_of, suit_of
from rummy_env.engine.match import end_hand, mark_winners
from rummy_env.engine.records import BEST_SCORE, NOBODY
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import (
    Bag,
    bag_of,
    column_of,
    is_canonical,
    with_jokers,
    without_column,
)
from rummy_env.families.packs.melds import NO_LIMIT, card_in
from rummy_env.families.packs.piles import set_value, show_hand
from rummy_env.families.packs.solver import MORE_THAN_ANY_HAND, new_arrangement
from rummy_env.families.tabled.plays import list_layoffs, new_plays
from rummy_env.families.tabled.table import PlayKind, hand_after, make_play, spot_of, start_turn
from rummy_env.games.three_thirteen.rules import (
    JOKER_VALUE,
    LONGEST_HAND,
    SHOWN,
    ThreeThirteenRules,
    hand_sizes,
)
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import (
    clear_record,
    copy_record,
    count_bits,
    each_bit,
    local_record,
)

_ALL_MELDED = 1
_new_table = local_record(SHOWN)


@routine
def _lay_off_and_arrange(table: Record, bag: Bag, first_spot: int, best: Record) -> None:
    plays, after = new_plays(), _new_table()
    solver.improve(best, bag, 0, 0)
    plays.count = 0
    list_layoffs(table, bag, plays)
    for index in range(plays.count):
        play = plays.all[index]
        if play.kind == PlayKind.ON_SET and (play.naturals or holds(best.terms.bare, play.card)):
            continue  # Its naturals cost nothing anyway, and a bare set takes no wild.
        if spot_of(play) >= first_spot and solver.may_improve(best):
            copy_record(after, table)
            make_play(after, play)
            _lay_off_and_arrange(after, hand_after(bag, play, table.rules), spot_of(play), best)


@kernel
def arrange(public: Record, bag: Bag, bound: int, lays_off: bool, best: Record) -> None:
    """Arrange a hand. `best.cost` stays at `bound` unless some arrangement costs less."""
    _arrange_and_weigh(public, bag, bound, lays_off, 0, best)


@routine
def _arrange_and_weigh(
    public: Record, bag: Bag, bound: int, lays_off: bool, discards: int, best: Record
) -> None:
    hand, terms, rank = public.play, best.terms, public.play.wild_rank
    solver.start(best, hand, bound)
    terms.all_wild, terms.ranked_cost = public.rules.all_wild_melds, hand.values.of[rank]
    terms.bare = 0 if terms.all_wild else ACES << rank
    if bound == _ALL_MELDED:  # Even where a loose wild costs nothing, it is loose.
        terms.ranked_cost = 1
        set_value(terms.costs, ACES << rank | bit(JOKER), 1)
    for index in range(hand.table.count * lays_off):
        if not hand.table.melds[index].is_run:
            set_value(terms.costs, ACES << hand.table.melds[index].low, 0)
    # A card of the wild rank gains by standing as itself only where wilds are restricted.
    column = wilds = column_of(bag, rank)
    optional = 0 if terms.all_wild and terms.rules.most_wilds == NO_LIMIT else column
    whole = solver.with_wild_rank(bag, ACES << rank, terms)
    if optional:  # The solver weighs a card as a natural or as a wild, but not as both.
        whole, discards = with_jokers(bag, whole.jokers), discards & ~(ACES << rank)
    solver.weigh_discards(best, whole, discards)
    while True:
        if is_canonical(wilds):
            terms.ranked_wilds = count_bits(wilds)
            rest = without_column(bag, rank, wilds, -terms.ranked_wilds)
            if lays_off:
                _lay_off_and_arrange(hand.table, rest, 0, best)
            else:
                solver.improve(best, rest, 0, 0)
        if not wilds & optional or not solver.may_improve(best):
            return
        wilds = (wilds - 1) & optional


@kernel
def is_complete(public: Record, bag: Bag, best: Record) -> bool:
    """Return whether all the cards are in melds."""
    arrange(public, bag, _ALL_MELDED, False, best)
    return best.cost == 0


@kernel
def _may_lay_off(public: Record, seat: int) -> bool:
    first_out = public.play.first_out
    return public.rules.final_layoff and first_out != NOBODY and first_out != seat


@kernel
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    lays_off = _may_lay_off(view.public, view.seat)
    _arrange_and_weigh(view.public, bag, MORE_THAN_ANY_HAND, lays_off, discards, best)
    solver.finish_weighing(best)


@kernel
def _show_group(meld: Record, group: Record, wilds: int, rules: Record) -> None:
    """Write a group as a table meld. Spare wilds go at a run's high end, as far as they can."""
    meld.is_run, meld.size, meld.wilds = group.is_run, group.count + wilds, wilds
    if group.is_run:
        meld.suit, meld.low = suit_of(group.card), min(group.low, rules.highest + 1 - meld.size)
        for at in range(meld.size):
            is_natural = holds(group.naturals, card_in(meld.suit, meld.low + at))
            meld.wild_places |= (not is_natural) << at
    else:
        meld.low = rank_of(group.card)
        for copy in each_bit(group.naturals):
            meld.suits[suit_of(copy)] += 1


@routine
def go_out(state: Record) -> None:
    """Show the mover's complete hand. Wilds that no meld has room for make sets of their rank."""
    public, hand, best = state.public, state.public.play, new_arrangement()
    table, spare, room = hand.table, hand.hand_sizes[hand.to_move], 0
    hand.first_out = hand.to_move
    show_hand(state, hand.to_move)
    is_complete(public, bag_of(state.hands[hand.to_move]), best)
    for index in range(best.count):
        spare -= best.groups[index].count + best.groups[index].wilds
        room += best.groups[index].room
    while spare > room:
        group = best.groups[best.count]
        clear_record(group)
        group.card, group.wilds = hand.wild_rank, MELD_SIZE
        group.room = hand.meld_rules.most_wilds - MELD_SIZE
        best.count, spare, room = best.count + 1, spare - MELD_SIZE, room + group.room
    for index in range(best.count):
        group = best.groups[index]
        _show_group(table.melds[index], group, group.wilds + min(spare, group.room), table.rules)
        table.melds[index].owner = hand.to_move
        spare -= min(spare, group.room)
    table.count = best.count
    start_turn(table, hand.to_move, LONGEST_HAND)


@routine
def score(state: Record, reason: int) -> None:
    public, result, best = state.public, state.public.play.result, new_arrangement()
    end_hand(public, reason, BEST_SCORE)
    for seat in range(public.rules.players):
        show_hand(state, seat)
        bag = bag_of(state.hands[seat])
        arrange(public, bag, MORE_THAN_ANY_HAND, _may_lay_off(public, seat), best)
        result.points[seat] = result.shown_deadwood[seat] = best.cost


@kernel
def settle_match(public: Record) -> bool:
    return public.match.round == public.rules.last_round and mark_winners(public, -1) > 0


def worst_points(rules: ThreeThirteenRules, is_match: bool) -> int:
    card = max(JOKER_VALUE, rules.wild_penalty if isinstance(rules.wild_penalty, int) else 0)
    return card * (sum if is_match else max)(hand_sizes(rules))
