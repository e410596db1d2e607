"""These kernels count an Indian hand, settle who pays whom, and decide when a match ends."""

from rummy_env.cards import BOARD_BITS, COURT_VALUE, DECK, MELD_SIZE, bit
from rummy_env.engine.match import end_hand, is_dealt_in, mark_winners, settle_knockout
from rummy_env.engine.rules import NONE
from rummy_env.families.packs import solver
from rummy_env.families.packs.bags import Bag, bag_of, value_in, without
from rummy_env.families.packs.melds import SHORT_SPAN, cards_of, row_of
from rummy_env.families.packs.piles import show_hand
from rummy_env.families.packs.solver import MORE_THAN_ANY_HAND, new_arrangement, with_wild_rank
from rummy_env.games.indian.rules import HAND_SIZE, WRONG_DECLARATION, End, IndianRules, MatchFormat
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit

NO_PURE_COST, NO_SECOND_COST = 30, 15
"""These are not rules. A missing sequence adds them to the cost used by features and baselines."""


@kernel
def pure_starts(play: Record, bag: Bag, size: int) -> int:
    row = starts = row_of(bag.once, play.meld_rules)
    for place in range(1, size):
        starts &= row >> place
    return starts


@routine
def try_pure_sequences(play: Record, bag: Bag, best: Record) -> None:
    """Arrange the rest after each pure sequence."""
    starts = pure_starts(play, bag, MELD_SIZE)
    for size in range(MELD_SIZE, SHORT_SPAN + 1):
        for start in each_bit(starts):
            pure = best.trial[0]
            pure.naturals, pure.is_run = cards_of((bit(size) - 1) << start), True
            rest = with_wild_rank(without(bag, pure.naturals, 0), play.wild & DECK, best.terms)
            solver.improve(best, rest, 0, 1)
        starts &= starts >> 1


@kernel
def richest_pure(play: Record, bag: Bag) -> int:
    """Return the highest value of one pure sequence."""
    richest = 0
    for size in range(MELD_SIZE, SHORT_SPAN + 1):
        for start in each_bit(pure_starts(play, bag, size)):
            pure = Bag(cards_of((bit(size) - 1) << start), 0, 0, 0, 0)
            richest = max(richest, value_in(pure, play.values))
    return richest


@routine
def count_with_sequences(play: Record, bag: Bag, bound: int) -> int:
    """Return the minimum count with a pure and a second sequence, or `bound` if that is less."""
    best = new_arrangement()
    solver.start(best, play, bound)
    best.terms.no_run = MORE_THAN_ANY_HAND
    try_pure_sequences(play, bag, best)
    return best.cost


@kernel
def is_valid(play: Record, bag: Bag) -> bool:
    """Test for a count of 0. Only jokers cost nothing, and a second sequence takes them all."""
    return count_with_sequences(play, bag, 1) == 0


@routine
def is_nearly_valid(play: Record, bag: Bag) -> bool:
    """Return whether a hand would be valid but for at most one card."""
    best = new_arrangement()
    solver.start(best, play, 2)
    best.terms.no_run = MORE_THAN_ANY_HAND
    for card in range(BOARD_BITS):
        best.terms.costs.of[card] = best.terms.costs.of[card] > 0
    try_pure_sequences(play, bag, best)
    return best.cost <= 1


@routine
def appraise(view: Record, bag: Bag, discards: int, best: Record) -> None:
    play = view.public.play
    solver.start(best, play, MORE_THAN_ANY_HAND)
    best.terms.no_run = NO_SECOND_COST
    solver.weigh_discards(best, with_wild_rank(bag, play.wild & DECK, best.terms), discards)
    try_pure_sequences(play, bag, best)
    solver.skip_pure_runs(best)
    solver.improve(best, with_wild_rank(bag, play.wild & DECK, best.terms), NO_PURE_COST, 0)
    solver.finish_weighing(best)


@kernel
def _points_for(public: Record, seat: int, bag: Bag) -> int:
    play, rules = public.play, public.rules
    everything = value_in(bag, play.values)
    count = count_with_sequences(play, bag, everything)
    if rules.lone_pure_exempt:
        count = min(count, everything - richest_pure(play, bag))
    play.result.shown_deadwood[seat] = count
    if count == 0:
        return rules.valid_loser_points
    if rules.max_points != NONE:
        count = min(count, rules.max_points)
    return count // 2 if rules.deal_show_half and not play.has_drawn[seat] else count


@routine
def score(state: Record, reason: int, winner: int) -> None:
    public, play = state.public, state.public.play
    end_hand(public, reason, winner)
    for seat in range(public.rules.players):
        points = play.forfeits[seat]
        if reason == End.DECLARE and is_dealt_in(public, seat) and not play.has_left[seat]:
            show_hand(state, seat)
            if seat != winner:
                points = _points_for(public, seat, bag_of(state.hands[seat]))
        play.result.points[seat] -= points
        play.result.points[winner] += points


@kernel
def next_dealer(public: Record) -> int:
    """Move the first turn to the left, even from a seat that has just been eliminated."""
    seat = (public.match.dealer + 1) % public.rules.players
    while public.play.result.sat_out >> seat & 1:
        seat = (seat + 1) % public.rules.players
    return seat


@kernel
def tally(public: Record, seat: int) -> int:
    points = public.play.result.points[seat]
    is_pool = public.is_match and public.rules.match_format == MatchFormat.POOL
    return max(-points, 0) if is_pool else points


@kernel
def settle_match(public: Record) -> bool:
    rules, winner = public.rules, public.play.result.winner
    if rules.match_format == MatchFormat.POOL:
        return settle_knockout(public, rules.pool_limit)
    if rules.match_format == MatchFormat.POINTS:
        if winner >= 0:
            public.match.winners[winner] = True
        return True
    return public.match.hands_played == rules.num_deals and mark_winners(public, 1) > 0


def worst_points(rules: IndianRules, is_match: bool) -> int:
    count = rules.max_points or HAND_SIZE * COURT_VALUE
    wrong = WRONG_DECLARATION * rules.allow_wrong_declare
    hand = max(count, wrong, rules.first_drop, rules.middle_drop, rules.valid_loser_points)
    if not is_match or rules.match_format == "points":
        return hand
    return rules.num_deals * hand if rules.match_format == "deals" else rules.pool_limit + hand
