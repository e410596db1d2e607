"""These kernels score going out, and decide when a match ends."""

from rummy_env.cards import COURT_VALUE
from rummy_env.engine.match import end_hand, seat_after, settle_race
from rummy_env.families.one_deck.melds import PLAIN, min_deadwood
from rummy_env.families.one_deck.piles import show_hands
from rummy_env.jit import kernel
from tests.trio.rules import HAND_SIZE, End


@kernel
def score_going_out(state):
    public, result = state.public, state.public.play.result
    winner = public.play.to_move
    loser = seat_after(public, winner)
    show_hands(state)
    end_hand(public, End.OUT, winner)
    result.shown_deadwood[loser] = min_deadwood(state.hands[loser], PLAIN)
    result.points[winner] = result.shown_deadwood[loser]


@kernel
def settle_match(public):
    return settle_race(public, public.rules.target_score)


def worst_points(rules, is_match):
    return HAND_SIZE * COURT_VALUE + (rules.target_score - 1) * is_match
