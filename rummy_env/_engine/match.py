"""The one match loop: deals, hand results, totals and rewards, for every game."""

from rummy_env._engine import hooks
from rummy_env._engine.intrinsics import clear_record, copy_record
from rummy_env._engine.jit import Array, Record, kernel
from rummy_env._engine.records import HANDS_REMEMBERED, NOBODY, STILL_PLAYING, Status
from rummy_env._engine.rng import random_below, random_word
from rummy_env._engine.rules import NONE


@kernel
def seat_after(public: Record, seat: int) -> int:
    return seat + 1 if seat + 1 < public.rules.players else 0


@kernel
def end_hand(public: Record, reason: int, winner: int) -> None:
    """Called by a game's rules, which also fill in the result's points."""
    play = public.play
    play.result.reason = reason
    play.result.winner = winner
    play.result.ended_by = play.to_move
    play.result.turns = play.turn


@kernel
def _deal_hand(state: Record) -> None:
    public = state.public
    clear_record(public.play)
    public.play.to_move = seat_after(public, public.match.dealer)
    state.play_rng.counter = random_word(state.deal_rng)
    hooks.deal(state)


@kernel
def start_episode(state: Record) -> None:
    public = state.public
    clear_record(public.match)
    public.match.dealer = random_below(state.deal_rng, public.rules.players)
    if public.rules.first_dealer != NONE:
        public.match.dealer = public.rules.first_dealer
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
    if result.winner != NOBODY:
        match.hands_won[result.winner] += 1
    for seat in range(public.rules.players):
        match.totals[seat] += result.points[seat]


@kernel
def _close_hand(state: Record) -> None:
    public = state.public
    match = public.match
    _record_hand(public)
    if not public.is_match:
        match.status = Status.TERMINATED
        if public.play.result.winner != NOBODY:
            match.winners[public.play.result.winner] = True
    elif hooks.settle_match(public):
        match.status = Status.TERMINATED
        for seat in range(public.rules.players):
            match.totals[seat] += match.bonuses[seat]
    elif match.hands_played == public.rules.max_hands:
        match.status = Status.TRUNCATED
    else:
        match.dealer = hooks.next_dealer(public)
        _deal_hand(state)


@kernel
def make_move(state: Record, action: int) -> int:
    """Play a legal action. Returns why the hand ended, or STILL_PLAYING."""
    hooks.apply(state, action)
    reason = state.public.play.result.reason
    if reason != STILL_PLAYING:
        _close_hand(state)
    return reason


@kernel
def pay(public: Record, reward: Array) -> None:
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
    scored = 0
    for seat in range(players):
        scored += match.history[0].points[seat] + match.bonuses[seat]
    for seat in range(players):
        own = match.history[0].points[seat] + match.bonuses[seat]
        reward[seat] = own - (scored - own) / (players - 1)


@kernel
def fill_view(state: Record, seat: int, view: Record) -> None:
    """The only door out of a State."""
    copy_record(view.public, state.public)
    view.seat = seat
    hooks.show_own(state, view)
