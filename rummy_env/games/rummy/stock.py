"""These kernels rebuild the stock from the pile, and note what the players then know of it."""

from rummy_env.cards import DECK_SIZE, bit
from rummy_env.engine.rng import shuffle
from rummy_env.families.one_deck import piles
from rummy_env.games.rummy.rules import Recycle
from rummy_env.jit import Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit


@kernel
def is_flipped(public: Record) -> bool:
    """Return whether everyone knows the order of the stock."""
    return public.play.stocks_used > 0 and public.rules.recycle == Recycle.FLIP


@kernel
def recycle_pile(state: Record) -> None:
    """Make all of the pile but its top card the stock, with the oldest discard on top."""
    public = state.public
    play = public.play
    size = play.pile_size - 1
    play.recycled = 0
    for depth in range(size):
        card = play.pile[depth]
        state.stock[size - 1 - depth] = card
        play.recycled |= bit(card)
    for depth in range(DECK_SIZE):
        play.pile[depth] = 0
        play.flipped_stock[depth] = state.stock[depth] if is_flipped(public) and depth < size else 0
    play.pile[0], play.pile_size, play.stock_size = play.upcard, 1, size
    play.face_up &= ~play.recycled
    for seat in range(public.rules.players):
        play.recycled_held[seat] = 0
    if not is_flipped(public):
        shuffle(state.play_rng, state.stock, size)


@kernel
def draw_from_stock(state: Record) -> None:
    play = state.public.play
    card = piles.draw_from_stock(state)
    if is_flipped(state.public):
        play.known[play.to_move] |= bit(card)
        play.recycled &= ~bit(card)
    elif play.stocks_used > 0:
        play.recycled_held[play.to_move] += 1


@kernel
def note_shown(play: Record, seat: int, cards: int) -> None:
    play.recycled_held[seat] -= count_bits(cards & play.recycled)
    play.recycled &= ~cards


@kernel
def drawable_cards(view: Record) -> int:
    """Return the cards that may be in the stock."""
    unseen = piles.unseen_cards(view)
    return unseen & view.public.play.recycled if view.public.play.stocks_used else unseen


@kernel
def may_hold(view: Record, seat: int) -> int:
    """Return the cards that another seat may hold."""
    play, unseen = view.public.play, piles.unseen_cards(view)
    return play.known[seat] | (unseen if play.recycled_held[seat] else unseen & ~play.recycled)


@kernel
def determinize(view: Record, state: Record) -> None:
    play, unseen = view.public.play, piles.unseen_cards(view)
    for seat in range(view.public.rules.players):
        hand = view.hand
        if seat != view.seat:
            hand, recycled = play.known[seat], unseen & play.recycled
            hand |= piles.random_cards(state.play_rng, recycled, play.recycled_held[seat])
            missing = play.hand_sizes[seat] - count_bits(hand)
            hand |= piles.random_cards(state.play_rng, unseen & ~play.recycled, missing)
        state.hands[seat] = hand
        unseen &= ~hand
    piles.shuffle_into_stock(state, unseen)
    if is_flipped(view.public):
        for depth in range(play.stock_size):
            state.stock[depth] = play.flipped_stock[depth]


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    play = state.public.play
    piles.locate_cards(state, locations)
    locations.rebuilds, locations.is_stock_known = play.stocks_used, is_flipped(state.public)
    for card in each_bit(play.recycled):
        locations.recycled[card] = 1
    for seat in range(state.public.rules.players):
        locations.recycled_held[seat] = play.recycled_held[seat]
