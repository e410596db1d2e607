"""These kernels find a side's minimum and its score, and decide when a match ends."""

from rummy_env.cards import CARD_AT, JOKER, RANK_COUNT, SUIT_COUNT
from rummy_env.engine.match import end_hand, mark_winners, settle_race
from rummy_env.engine.records import BEST_SCORE
from rummy_env.engine.rules import NONE
from rummy_env.families.packs.bags import value_of_counts
from rummy_env.families.packs.piles import show_hand
from rummy_env.games.canasta.rules import (
    CANASTA_SIZE,
    CARD_COUNT,
    DECKS,
    JOKER_KIND,
    KIND_OF,
    SIDES,
    TWO,
    VALUES,
    WILDS,
    CanastaRules,
    End,
)
from rummy_env.jit import Record, kernel, routine

NATURAL_CANASTA, MIXED_CANASTA = 500, 300
GOING_OUT, GOING_OUT_CONCEALED = 100, 200
RED_THREE_BONUS, ALL_RED_THREES = 100, 4

MINIMUMS = ((3000, 120), (1500, 90), (0, 50))
"""Each pair is a total, and what an initial meld needs from that total up."""

MINIMUM_IN_DEBT = 15

_JOKER_PLACE = WILDS.tolist().index(JOKER)


@kernel
def minimum_for(total: int) -> int:
    for threshold, minimum in MINIMUMS:
        if total >= threshold:
            return minimum
    return MINIMUM_IN_DEBT


@kernel
def count_red_threes(public: Record, side: int) -> int:
    count = 0
    for seat in range(side, public.rules.players, SIDES):
        for suit in range(SUIT_COUNT):
            count += public.play.red_threes[seat, suit]
    return count


@routine
def points_on_table(public: Record, number: int) -> int:
    hand, side, threes = public.play, public.play.sides[number], count_red_threes(public, number)
    points = RED_THREE_BONUS * threes * (2 if threes == ALL_RED_THREES else 1)
    tabled = 0
    for rank in range(RANK_COUNT):
        naturals, wilds = side.naturals[rank], side.wilds[rank]
        bonus = MIXED_CANASTA if wilds else NATURAL_CANASTA
        tabled += naturals * VALUES[rank] + wilds * VALUES[TWO]
        tabled += bonus * (naturals + wilds >= CANASTA_SIZE)
    for index in range(hand.meld_count):
        meld = hand.melds[index]
        jokers = meld.wilds[_JOKER_PLACE] * (meld.owner % SIDES == number)
        tabled += jokers * (VALUES[JOKER_KIND] - VALUES[TWO])
    return points + tabled if tabled else -points


@routine
def score(state: Record, reason: int) -> None:
    public, hand = state.public, state.public.play
    end_hand(public, reason, BEST_SCORE)
    for side in range(SIDES):
        points = points_on_table(public, side)
        if hand.to_move % SIDES == side and reason <= End.CONCEALED:
            points += GOING_OUT_CONCEALED if reason == End.CONCEALED else GOING_OUT
        for seat in range(side, public.rules.players, SIDES):
            show_hand(state, seat)
            hand.result.shown_deadwood[seat] = value_of_counts(state.hands[seat], hand.values)
            points -= hand.result.shown_deadwood[seat]
        for seat in range(side, public.rules.players, SIDES):
            hand.result.points[seat] = points


@kernel
def settle_match(public: Record) -> bool:
    if public.rules.target_score == NONE:
        return mark_winners(public, 1) > 0
    return settle_race(public, public.rules.target_score)


def worst_points(rules: CanastaRules, is_match: bool) -> int:
    # Every card counts against a side at most once, and so does every bonus.
    cards = DECKS * int(VALUES[KIND_OF[list(CARD_AT)]].sum()) + DECKS * int(VALUES[JOKER_KIND])
    bonuses = CARD_COUNT // CANASTA_SIZE * NATURAL_CANASTA + GOING_OUT_CONCEALED
    hand = cards + bonuses + 2 * ALL_RED_THREES * RED_THREE_BONUS
    return hand * (rules.max_hands if is_match and rules.target_score is not None else 1)
