"""These kernels score going out and stalemates, and decide when a match ends."""

from rummy_env.cards import COURT_VALUE
from rummy_env.engine.match import end_hand, seat_after
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck.melds import MORE_THAN_ANY_HAND, value_of
from rummy_env.families.one_deck.piles import show_hands
from rummy_env.games.rummy.rules import End, NextDealer, RummyRules, StalemateScoring
from rummy_env.games.rummy.stock import note_shown
from rummy_env.games.rummy.table import melding_in_hand
from rummy_env.jit import Record, kernel


@kernel
def _count_hands(state: Record) -> int:
    """Show every hand, note its value, and return the sum."""
    public, total = state.public, 0
    show_hands(state)
    for seat in range(public.rules.players):
        note_shown(public.play, seat, state.hands[seat])
        value = value_of(state.hands[seat], melding_in_hand(public))
        public.play.result.shown_deadwood[seat] = value
        total += value
    return total


@kernel
def score_going_out(state: Record) -> None:
    public = state.public
    winner, points = public.play.to_move, _count_hands(state)
    multiplier = 1 if public.play.has_played[winner] else public.rules.rummy_multiplier
    end_hand(public, End.RUMMY if multiplier > 1 else End.OUT, winner)
    public.play.result.points[winner] = multiplier * points


@kernel
def score_stalemate(state: Record, reason: int) -> None:
    public, winner = state.public, NOBODY
    if public.rules.stalemate_scoring == StalemateScoring.LOWEST_HAND:
        result, total, lowest = public.play.result, _count_hands(state), MORE_THAN_ANY_HAND
        for seat in range(public.rules.players):
            if result.shown_deadwood[seat] < lowest:
                winner, lowest = seat, result.shown_deadwood[seat]
            elif result.shown_deadwood[seat] == lowest:
                winner = NOBODY
        if winner != NOBODY:
            result.points[winner] = total - lowest * public.rules.players
    end_hand(public, reason, winner)


@kernel
def settle_match(public: Record) -> bool:
    match, rules, highest = public.match, public.rules, 0
    for seat in range(rules.players):
        highest = max(highest, match.totals[seat])
    if rules.num_deals == NONE:
        is_over = highest >= rules.target_score
    else:
        is_over = match.hands_played == rules.num_deals
    for seat in range(rules.players):
        match.winners[seat] = is_over and match.totals[seat] == highest
    return is_over


@kernel
def next_dealer(public: Record) -> int:
    if public.rules.players == 2 and public.rules.next_dealer == NextDealer.WINNER_IF_TWO:
        winner = public.play.result.winner
        return public.match.dealer if winner == NOBODY else winner
    return seat_after(public, public.match.dealer)


def worst_points(rules: RummyRules, is_match: bool) -> int:
    # The winner collects from every opponent, and a reward spreads that over as many seats.
    hand = rules.hand_size * max(COURT_VALUE, rules.ace_value) * rules.rummy_multiplier
    if not is_match:
        return hand
    return rules.target_score - 1 + hand if rules.num_deals is None else rules.num_deals * hand
