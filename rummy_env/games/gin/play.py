"""These kernels deal a hand of gin, say which moves are legal, and make them."""

from rummy_env.cards import (
    ACES,
    COURT_VALUE,
    DECK,
    SUIT_BITS,
    SUIT_COUNT,
    allow_cards,
    bit,
    card_at,
)
from rummy_env.engine.match import end_hand
from rummy_env.engine.records import NOBODY, STILL_PLAYING
from rummy_env.engine.rules import MAX_TURN_CAP, NONE
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import PLAIN, min_deadwood
from rummy_env.families.one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.games.gin.rules import BIG_GIN, KNOCK, PASS, End, Phase
from rummy_env.games.gin.scoring import knock_limit, opponent_of, score_knock
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

_MAX_HANDS_TRIED = 4_000_000
"""This is over twenty times the hands that the 20 unseen cards at the largest wall can make."""


@kernel
def deal(state: Record) -> None:
    play, rules = state.public.play, state.public.rules
    aces = ACES >> SUIT_BITS * (SUIT_COUNT - rules.suits)
    play.left_out = DECK & ~(aces * (bit(rules.ranks) - 1))
    piles.deal_cards(state, rules.hand_size)
    play.first_upcard = play.upcard
    play.phase = Phase.OFFER if rules.first_upcard_offer else Phase.DRAW


@kernel
def turn_limit(public: Record) -> int:
    return MAX_TURN_CAP if public.rules.max_turns == NONE else public.rules.max_turns


@kernel
def knocking_discards(public: Record, hand: int, allowed: int) -> int:
    """Return those of `allowed` whose discard leaves the hand within the knock limit."""
    limit, cards = knock_limit(public), 0
    if min_deadwood(hand, PLAIN) - COURT_VALUE <= limit:  # No discard saves more than 10.
        for card in each_bit(allowed):
            if min_deadwood(hand & ~bit(card), PLAIN) <= limit:
                cards |= bit(card)
    return cards


@kernel
def has_big_gin(public: Record, hand: int) -> bool:
    return public.rules.big_gin_bonus != NONE and min_deadwood(hand, PLAIN) == 0


@kernel
def could_knock_with(public: Record, hand: int, taken: int) -> bool:
    """Return whether a player who takes a card from the pile can then knock."""
    held = hand | bit(taken)
    allowed = held if public.rules.allow_discard_taken else held & ~bit(taken)
    return knocking_discards(public, held, allowed) != 0 or has_big_gin(public, held)


@kernel
def legal(view: Record, mask: Array) -> None:
    public, phase = view.public, view.public.play.phase
    if phase == Phase.DISCARD or phase == Phase.MUST_KNOCK:
        allowed = piles.discardable(public, view.hand)
        if phase == Phase.DISCARD:
            allow_cards(mask, DISCARD, allowed)
        allow_cards(mask, KNOCK, knocking_discards(public, view.hand, allowed))
        mask[BIG_GIN] = has_big_gin(public, view.hand)
    elif phase == Phase.WALL:
        mask[PASS] = 1
        mask[DRAW_DISCARD] = could_knock_with(public, view.hand, public.play.upcard)
    else:
        mask[PASS if phase == Phase.OFFER else DRAW_STOCK] = 1
        mask[DRAW_DISCARD] = phase != Phase.STOCK_ONLY


@kernel
def _pass(public: Record) -> None:
    play = public.play
    piles.pass_over_upcard(play)
    if play.phase == Phase.WALL:
        end_hand(public, End.WALL, NOBODY)
        return
    if play.to_move == public.match.dealer:
        play.phase = Phase.STOCK_ONLY
    play.to_move = opponent_of(play.to_move)


@kernel
def _take(state: Record) -> None:
    play = state.public.play
    if play.phase == Phase.DRAW:
        play.takes += 1
        if play.takes == state.public.rules.max_takes:
            end_hand(state.public, End.MAX_TAKES, NOBODY)
            return
    piles.take_upcard(state)
    play.phase = Phase.MUST_KNOCK if play.phase == Phase.WALL else Phase.DISCARD


@kernel
def _discard(state: Record, card: int) -> None:
    public = state.public
    play, rules = public.play, public.rules
    is_repetition = card == play.taken and play.returned_card
    play.returned_card = card == play.taken
    piles.discard(state, card)
    at_wall = play.stock_size <= rules.wall_size
    if is_repetition and rules.repetition_draws:
        end_hand(public, End.REPETITION, NOBODY)
    elif at_wall and not rules.wall_knock:
        end_hand(public, End.WALL, NOBODY)
    elif play.turn >= turn_limit(public):
        end_hand(public, End.MAX_TURNS, NOBODY)
    else:
        play.to_move = opponent_of(play.to_move)
        play.phase = Phase.WALL if at_wall else Phase.DRAW


@kernel
def apply(state: Record, action: int) -> None:
    if action == DRAW_STOCK:
        piles.draw_from_stock(state)
        state.public.play.phase = Phase.DISCARD
    elif action == DRAW_DISCARD:
        _take(state)
    elif action < PASS:
        _discard(state, card_at(action - DISCARD))
    elif action == PASS:
        _pass(state.public)
    else:
        if action == BIG_GIN:
            state.public.play.turn += 1
        else:
            piles.discard(state, card_at(action - KNOCK))
        score_knock(state, action == BIG_GIN)


@kernel
def determinize(view: Record, state: Record) -> None:
    public, opponent = view.public, opponent_of(view.seat)
    play, unseen = public.play, piles.unseen_cards(view)
    hidden = play.hand_sizes[opponent] - count_bits(play.known[opponent])
    # Whoever takes the last discard at the wall has shown a hand that can knock.
    has_taken = play.phase == Phase.MUST_KNOCK and play.to_move == opponent
    can_knock = has_taken and play.result.reason == STILL_PLAYING
    hand = 0
    for _ in range(_MAX_HANDS_TRIED):
        hand = play.known[opponent] | piles.random_cards(state.play_rng, unseen, hidden)
        if not can_knock or could_knock_with(public, hand, play.taken):
            break
    state.hands[view.seat] = view.hand
    state.hands[opponent] = hand
    piles.shuffle_into_stock(state, unseen & ~hand)
