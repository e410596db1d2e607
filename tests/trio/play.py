"""These kernels deal a hand of trio, say which moves are legal, and make them."""

from rummy_env.cards import allow_cards, bit, card_at
from rummy_env.engine.match import end_hand, seat_after
from rummy_env.engine.records import NOBODY
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import PLAIN, min_deadwood
from rummy_env.families.one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.jit import kernel
from rummy_env.jit.intrinsics import count_bits, each_bit
from tests.trio.rules import GO_OUT, HAND_SIZE, End, Phase
from tests.trio.scoring import score_going_out


@kernel
def deal(state):
    piles.deal_cards(state, HAND_SIZE)


@kernel
def winning_discards(view):
    cards = 0
    for card in each_bit(piles.discardable(view.public, view.hand)):
        if min_deadwood(view.hand & ~bit(card), PLAIN) == 0:
            cards |= bit(card)
    return cards


@kernel
def legal(view, mask):
    if view.public.play.phase == Phase.DRAW:
        mask[DRAW_STOCK] = mask[DRAW_DISCARD] = 1
    else:
        allow_cards(mask, DISCARD, piles.discardable(view.public, view.hand))
        allow_cards(mask, GO_OUT, winning_discards(view))


@kernel
def _end_turn(public):
    play = public.play
    if play.stock_size == 0:
        end_hand(public, End.STOCK, NOBODY)
    elif play.turn >= public.rules.max_turns:
        end_hand(public, End.MAX_TURNS, NOBODY)
    else:
        play.to_move, play.phase = seat_after(public, play.to_move), Phase.DRAW


@kernel
def apply(state, action):
    state.public.play.phase = Phase.PLAY
    if action == DRAW_STOCK:
        piles.draw_from_stock(state)
    elif action == DRAW_DISCARD:
        piles.take_upcard(state)
    elif action < GO_OUT:
        piles.discard(state, card_at(action - DISCARD))
        _end_turn(state.public)
    else:
        piles.discard(state, card_at(action - GO_OUT))
        score_going_out(state)


@kernel
def determinize(view, state):
    play, other = view.public.play, seat_after(view.public, view.seat)
    unseen, hidden = (
        piles.unseen_cards(view),
        play.hand_sizes[other] - count_bits(play.known[other]),
    )
    state.hands[view.seat] = view.hand
    state.hands[other] = play.known[other] | piles.random_cards(state.play_rng, unseen, hidden)
    piles.shuffle_into_stock(state, unseen & ~state.hands[other])
