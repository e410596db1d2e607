"""One match loop handles the deals, results, totals and rewards of every game."""

from rummy_env.engine import hooks
from rummy_env.engine.records import BEST_SCORE, HANDS_REMEMBERED, STILL_PLAYING, Scoring, Status
from rummy_env.engine.rng import random_below, random_word
from rummy_env.engine.rules import NONE
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, count_bits


@kernel
def is_dealt_in(public: Record, seat: int) -> bool:
    return public.match.eliminated >> seat & 1 == 0


@kernel
def seat_after(public: Record, seat: int) -> int:
    """Return the next seat still in the match, or `seat` if the match has ended with none."""
    for _ in range(public.rules.players):
        seat = seat + 1 if seat + 1 < public.rules.players else 0
        if is_dealt_in(public, seat):
            break
    return seat


@kernel
def deal_passes_left(public: Record) -> int:
    return seat_after(public, public.match.dealer)


@kernel
def mark_winners(public: Record, sign: int) -> int:
    """Mark the remaining seats whose total times `sign` is highest as winners, and count them."""
    match, best, count = public.match, -(2**62), 0
    for seat in range(public.rules.players):
        if is_dealt_in(public, seat):
            best = max(best, sign * match.totals[seat])
    for seat in range(public.rules.players):
        match.winners[seat] = is_dealt_in(public, seat) and sign * match.totals[seat] == best
        count += match.winners[seat]
    return count


@kernel
def settle_race(public: Record, target: int) -> bool:
    """Return whether one side alone leads and has reached the target. If so, it wins the match."""
    match, players = public.match, public.rules.players
    is_over = mark_winners(public, 1) * public.sides == players
    for seat in range(players):
        is_over &= not match.winners[seat] or match.totals[seat] >= target
    for seat in range(players):
        match.winners[seat] &= is_over
    return is_over


@kernel
def settle_knockout(public: Record, limit: int) -> bool:
    """Eliminate the seats whose totals reach the limit. The last one left, or the lowest, wins."""
    match, left, over = public.match, 0, 0
    for seat in range(public.rules.players):
        if match.totals[seat] >= limit:
            over |= 1 << seat
        else:
            left += 1
    if left <= 1:
        mark_winners(public, -1)
    match.eliminated = over
    return left <= 1


@kernel
def _sign(public: Record) -> int:
    return -1 if public.scoring == Scoring.PENALTIES else 1


@kernel
def end_hand(public: Record, reason: int, winner: int) -> None:
    """Record that the hand has ended. The game's rules then fill in the result's points."""
    play = public.play
    play.result.reason = reason
    play.result.winner = winner
    play.result.ended_by = play.to_move
    play.result.turns = play.turn
    play.result.sat_out = public.match.eliminated


@kernel
def clear_table(state: Record) -> None:
    public = state.public
    clear_record(public.play)
    public.play.to_move = seat_after(public, public.match.dealer)
    state.play_rng.counter = random_word(state.deal_rng)


@kernel
def _deal_hand(state: Record) -> None:
    clear_table(state)
    hooks.deal(state)


@kernel
def start_match(state: Record) -> None:
    public = state.public
    clear_record(public.match)
    public.match.dealer = random_below(state.deal_rng, public.rules.players)
    if public.rules.first_dealer != NONE:
        public.match.dealer = public.rules.first_dealer


@kernel
def start_episode(state: Record) -> None:
    start_match(state)
    _deal_hand(state)


@kernel
def _record_hand(public: Record) -> None:
    match, result = public.match, public.play.result
    for age in range(HANDS_REMEMBERED - 1, 0, -1):
        copy_record(match.history[age], match.history[age - 1])
    copy_record(match.history[0], result)
    match.endings[result.ended_by, result.reason] += 1
    match.ending_turns[result.ended_by] += result.turns
    match.hands_played += 1
    if result.winner >= 0:
        match.hands_won[result.winner] += 1
    for seat in range(public.rules.players):
        match.totals[seat] += hooks.tally(public, seat)


@kernel
def settle_hand(public: Record) -> bool:
    """Add a finished hand to the match, and return whether another is to be dealt."""
    match = public.match
    _record_hand(public)
    if not public.is_match:
        match.status = Status.TERMINATED
        if public.play.result.winner == BEST_SCORE:
            mark_winners(public, _sign(public))
        elif public.play.result.winner >= 0:
            match.winners[public.play.result.winner] = True
    elif hooks.settle_match(public):
        match.status = Status.TERMINATED
        for seat in range(public.rules.players):
            match.totals[seat] += match.bonuses[seat]
    elif match.hands_played == public.rules.max_hands:
        match.status = Status.TRUNCATED
    else:
        match.dealer = hooks.next_dealer(public)
    return match.status == Status.PLAYING


@routine
def _close_hand(state: Record) -> None:
    """Settle the hand, and deal the next. This and the rewards are not inlined: their loops over
    seats would keep wide vector registers busy at every move, which lowers some processors'
    clock."""
    if settle_hand(state.public):
        _deal_hand(state)


@kernel
def make_move(state: Record, action: int) -> int:
    """Play a legal action, and return why the hand ended, or STILL_PLAYING."""
    hooks.apply(state, action)
    reason = state.public.play.result.reason
    if reason != STILL_PLAYING:
        _close_hand(state)
    return reason


@routine
def write_rewards(public: Record, reward: Array) -> None:
    """Write each seat's zero-sum reward for the hand that has just ended."""
    match, players = public.match, public.rules.players
    if public.pays_wins:
        winners = 0
        for seat in range(players):
            winners += match.winners[seat]
        if 0 < winners < players:
            for seat in range(players):
                reward[seat] = 1.0 if match.winners[seat] else -winners / (players - winners)
        return
    result, scored = match.history[0], 0
    for side in range(public.sides):
        scored += result.points[side] + match.bonuses[side]
    opponents = public.sides - count_bits(result.sat_out) - 1
    for seat in range(players):
        own = result.points[seat] + match.bonuses[seat]
        if result.sat_out >> seat & 1:
            reward[seat] = 0.0
        elif public.scoring == Scoring.PAYMENTS:
            reward[seat] = own
        else:
            reward[seat] = _sign(public) * (own * opponents - (scored - own)) / opponents


@kernel
def fill_view(state: Record, seat: int, view: Record) -> None:
    """Copy what a seat may know into its view. This is the only door out of a State."""
    copy_record(view.public, state.public)
    view.seat = seat
    hooks.show_own(state, view)
