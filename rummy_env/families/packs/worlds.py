"""These kernels sample hidden cards that agree with a view."""

from rummy_env.cards import BOARD_BITS, holds
from rummy_env.engine.rng import shuffle
from rummy_env.families.packs.bags import new_counts
from rummy_env.families.packs.piles import PILE, append_counts, count_unseen
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, local_record

new_pile = local_record(PILE)


@routine
def shuffle_into(rng: Record, counts: Record, pile: Record) -> None:
    pile.size = append_counts(counts, pile.cards, 0)
    shuffle(rng, pile.cards, pile.size)


@routine
def deal_unseen(view: Record, state: Record, movers: Record, stock_only: int) -> None:
    """Deal the unseen cards, but give the mover `movers` and no hand any of `stock_only`."""
    play, unseen, pile = view.public.play, new_counts(), new_pile()
    count_unseen(view, unseen)
    sure, likely = new_counts(), new_counts()
    for card in range(BOARD_BITS):
        unseen.of[card] -= movers.of[card]
        sure.of[card] = unseen.of[card] * holds(stock_only, card)
        likely.of[card] = unseen.of[card] - sure.of[card]
        if play.rebuilds:
            likely.of[card] = min(likely.of[card], play.recycled.of[card])
    size = append_counts(sure, state.stock, 0)
    shuffle_into(state.play_rng, likely, pile)
    for index in range(min(pile.size, play.stock_size - size)):
        state.stock[size] = pile.cards[index]
        size += 1
    for index in range(size):
        unseen.of[state.stock[index]] -= 1
    shuffle_into(state.play_rng, unseen, pile)
    for seat in range(view.public.rules.players):
        hand, missing = state.hands[seat], play.hand_sizes[seat]
        copy_record(hand, view.hand if seat == view.seat else play.known[seat])
        for card in range(BOARD_BITS):
            hand.of[card] += movers.of[card] * (seat == play.to_move)
            missing -= hand.of[card]
        for _ in range(missing):
            pile.size -= 1
            hand.of[pile.cards[pile.size]] += 1
    for index in range(pile.size):  # Any are left only if `movers` took too many recycled cards.
        state.stock[size + index] = pile.cards[index]
    shuffle(state.play_rng, state.stock, play.stock_size)


@kernel
def determinize(view: Record, state: Record) -> None:
    nothing = new_counts()
    clear_record(nothing)
    deal_unseen(view, state, nothing, 0)


@kernel
def unknown_count(play: Record, seat: int) -> int:
    count = play.hand_sizes[seat]
    for card in range(BOARD_BITS):
        count -= play.known[seat].of[card]
    return count
