"""These kernels score a knock, and decide when a match ends."""

from rummy_env.cards import ACE, COURT_VALUE, SPADES, beside, rank_of, suit_of
from rummy_env.engine.match import end_hand
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck.melds import (
    MORE_THAN_ANY_HAND,
    PLAIN,
    Melding,
    card_value,
    contested_cards,
    min_deadwood,
    next_subset,
    ranks_held_twice,
    run_cards,
    set_cards,
    value_of,
)
from rummy_env.families.one_deck.piles import show_hands
from rummy_env.games.gin.rules import PLAYERS, End, GinRules, NextDealer
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits


@kernel
def opponent_of(seat: int) -> int:
    return 1 - seat


@kernel
def knock_limit(public: Record) -> int:
    if public.rules.knock_limit != NONE:
        return public.rules.knock_limit
    upcard = public.play.first_upcard
    return 0 if rank_of(upcard) == ACE else card_value(upcard, PLAIN)


@kernel
def is_doubled(public: Record) -> bool:
    return public.rules.spade_doubles and suit_of(public.play.first_upcard) == SPADES


@kernel
def lay_out(hand: int, left_out: int) -> tuple[int, Melding]:
    """Return the knocker's deadwood, and the melds that leave the defender the fewest lay-offs."""
    contested = contested_cards(hand, PLAIN)
    best, layout, kept_for_runs = (MORE_THAN_ANY_HAND, 0), PLAIN, 0
    while True:
        sets = set_cards(hand & ~kept_for_runs)
        runs = run_cards(hand & ~sets, PLAIN)
        fourth_cards = ranks_held_twice(sets) & ~hand
        openings = count_bits((beside(runs, 1) & ~hand | fourth_cards) & ~left_out)
        merit = (value_of(hand & ~sets & ~runs, PLAIN), openings)
        if merit < best:
            best, layout = merit, Melding(PLAIN.after_king, PLAIN.ace_value, runs, fourth_cards)
        kept_for_runs = next_subset(kept_for_runs, contested)
        if not kept_for_runs:
            deadwood, _ = best
            return deadwood, layout


@kernel
def _award(public: Record, reason: int, winner: int, points: int) -> None:
    end_hand(public, reason, winner)
    public.play.result.points[winner] = 2 * points if is_doubled(public) else points


@kernel
def score_knock(state: Record, is_big_gin: bool) -> None:
    public = state.public
    rules, knocker = public.rules, public.play.to_move
    defender = opponent_of(knocker)
    show_hands(state)
    deadwood, layout = lay_out(state.hands[knocker], public.play.left_out)
    unaided = min_deadwood(state.hands[defender], PLAIN)
    public.play.result.shown_deadwood[knocker] = deadwood
    public.play.result.shown_deadwood[defender] = unaided
    if is_big_gin:
        _award(public, End.BIG_GIN, knocker, unaided + rules.big_gin_bonus)
    elif deadwood == 0:
        _award(public, End.GIN, knocker, unaided + rules.gin_bonus)
    else:
        defence = min_deadwood(state.hands[defender], layout)
        if deadwood < defence:
            _award(public, End.KNOCK, knocker, defence - deadwood)
        elif deadwood > defence or rules.undercut_on_tie:
            _award(public, End.UNDERCUT, defender, deadwood - defence + rules.undercut_bonus)
        else:
            end_hand(public, End.TIE, NOBODY)


@kernel
def settle_match(public: Record) -> bool:
    match, rules, winner = public.match, public.rules, public.play.result.winner
    if winner == NOBODY:
        return rules.target_score == NONE
    if rules.target_score == NONE:  # One hand is no race, so it earns no match bonuses.
        match.winners[winner] = True
        return True
    if match.totals[winner] < rules.target_score:
        return False
    match.winners[winner] = True
    for seat in range(PLAYERS):
        match.bonuses[seat] = rules.box_bonus * match.hands_won[seat]
    is_shutout = match.totals[opponent_of(winner)] == 0
    match.bonuses[winner] += rules.shutout_bonus if is_shutout else rules.game_bonus
    return True


@kernel
def next_dealer(public: Record) -> int:
    winner = public.play.result.winner
    if winner == NOBODY:
        return public.match.dealer
    if public.rules.next_dealer == NextDealer.ALTERNATE:
        return opponent_of(public.match.dealer)
    return winner if public.rules.next_dealer == NextDealer.WINNER else opponent_of(winner)


def worst_points(rules: GinRules, is_match: bool) -> int:
    bonus = max(rules.gin_bonus, rules.big_gin_bonus or 0, rules.undercut_bonus)
    multiplier = 2 if rules.spade_doubles else 1
    hand = multiplier * (rules.hand_size * min(rules.ranks, COURT_VALUE) + bonus)
    if not is_match or rules.target_score is None:
        return hand
    # A hand won is worth a point at least, unless an undercut earns no bonus.
    boxes = min(rules.max_hands, rules.target_score) if rules.undercut_bonus else rules.max_hands
    bonuses = boxes * rules.box_bonus + max(rules.game_bonus, rules.shutout_bonus)
    return rules.target_score - 1 + hand + bonuses
