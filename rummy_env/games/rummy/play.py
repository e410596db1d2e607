"""These kernels deal a hand of rummy, say which moves are legal, and make them."""

from typing import NamedTuple

from rummy_env.cards import (
    BOARD_BITS,
    DECK,
    DECK_SIZE,
    MELD_SIZE,
    NO_CARD,
    SUIT_BITS,
    allow_cards,
    bit,
    card_at,
    index_of,
    same_rank,
)
from rummy_env.engine.match import seat_after
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import ranks_held_twice, run_starts, set_cards
from rummy_env.families.one_deck.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.games.rummy import stock, table
from rummy_env.games.rummy.rules import (
    BORROW,
    BORROW_BLOCKS,
    LAY_HIGH,
    LAY_LOW,
    LAY_ON_SET,
    MELD_RUN,
    MELD_SET,
    End,
    Phase,
)
from rummy_env.games.rummy.scoring import score_going_out, score_stalemate
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import each_bit, lowest_bit


class Rights(NamedTuple):
    """A seat may make these kinds of play, if it has the cards."""

    meld: bool
    lay_off: bool
    borrow: bool


@kernel
def deal(state: Record) -> None:
    piles.deal_cards(state, state.public.rules.hand_size)
    state.public.play.phase = Phase.DRAW


@kernel
def rights(public: Record, seat: int, cards_held: int, melds_made: int) -> Rights:
    rules = public.rules
    spare = cards_held - 1 if rules.must_discard_last else cards_held
    has_meld_left = rules.max_melds_per_turn == NONE or melds_made < rules.max_melds_per_turn
    may_lay_off = public.play.has_melded[seat] != 0 or not rules.layoff_requires_meld
    may_borrow = has_meld_left if rules.borrow_counts_as_meld else may_lay_off
    return Rights(
        has_meld_left and spare >= MELD_SIZE,
        may_lay_off and spare >= 1,
        rules.allow_borrow and may_borrow and spare >= MELD_SIZE - 1,
    )


@kernel
def set_without(card: int) -> int:
    return same_rank(card) & ~bit(card)


@kernel
def borrowed_set(table_card: int, block: int) -> int:
    return set_without((table_card + SUIT_BITS * (block + 1)) % BOARD_BITS)


@kernel
def legal(view: Record, mask: Array) -> None:
    public, play, hand = view.public, view.public.play, view.hand
    if play.phase == Phase.DRAW:
        mask[DRAW_STOCK] = 1
        mask[DRAW_DISCARD] = play.upcard != NO_CARD
        return
    allow_cards(mask, DISCARD, piles.discardable(public, hand))
    may = rights(public, view.seat, play.hand_sizes[view.seat], play.melds_this_turn)
    if may.meld:
        for left_out in each_bit(ranks_held_twice(set_cards(hand))):
            mask[MELD_SET + index_of(left_out)] = not set_without(left_out) & ~hand
        allow_cards(mask, MELD_RUN, run_starts(hand, table.melding_in_hand(public)))
    if may.lay_off:
        allow_cards(mask, LAY_ON_SET, hand & table.fits_sets(play))
        allow_cards(mask, LAY_HIGH, hand & play.fits_high)
        allow_cards(mask, LAY_LOW, hand & play.fits_low)
    if may.borrow:
        for card in each_bit(play.borrowable & ranks_held_twice(hand)):
            for block in range(BORROW_BLOCKS):
                missing = borrowed_set(card, block) & ~bit(card) & ~hand
                mask[BORROW + block * DECK_SIZE + index_of(card)] = not missing


@kernel
def _nobody_can_play(public: Record) -> bool:
    """Judge by all cards off the table, wherever they are, so that the answer leaks nothing."""
    play = public.play
    live = DECK & ~play.table_sets & ~play.table_runs
    can_meld = set_cards(live) | run_starts(live, table.melding_in_hand(public))
    can_borrow = play.borrowable & ranks_held_twice(live)
    for seat in range(public.rules.players):
        may = rights(public, seat, play.hand_sizes[seat] + 1, 0)
        if (
            (may.meld and can_meld)
            or (may.lay_off and table.fits_table(play))
            or (may.borrow and can_borrow)
        ):
            return False
    return True


@kernel
def _end_turn(state: Record) -> None:
    public = state.public
    play, rules = public.play, public.rules
    if rules.detect_stalemate and _nobody_can_play(public):
        score_stalemate(state, End.STALEMATE)
        return
    if play.stock_size == 0:
        if play.stocks_used + 1 == rules.stock_passes or play.pile_size == 1:
            score_stalemate(state, End.STOCK)
            return
        play.stocks_used += 1
        stock.recycle_pile(state)
    if play.turn >= rules.max_turns:
        score_stalemate(state, End.MAX_TURNS)
        return
    play.has_played[play.to_move] |= play.played_this_turn
    play.played_this_turn, play.melds_this_turn = False, 0
    play.to_move = seat_after(public, play.to_move)
    play.phase = Phase.DRAW


@kernel
def _count_as_meld(play: Record) -> None:
    play.has_melded[play.to_move] = True
    play.melds_this_turn += 1


@kernel
def _add_set(play: Record, cards: int) -> None:
    table.add_meld(play, lowest_bit(cards), lowest_bit(cards))
    play.table_sets |= cards


@kernel
def named_card(action: int) -> int:
    """Return the card by which a meld, lay-off or borrow is numbered."""
    return card_at((action - MELD_SET) % DECK_SIZE)


@kernel
def cards_played(action: int) -> int:
    """Return the cards that a meld, lay-off or borrow takes from the hand."""
    card = named_card(action)
    if action < MELD_RUN:
        return set_without(card)
    if action < LAY_ON_SET:
        return table.run_from(card)
    if action < BORROW:
        return bit(card)
    return borrowed_set(card, (action - BORROW) // DECK_SIZE) & ~bit(card)


@kernel
def play_on_table(public: Record, action: int) -> None:
    play, card, cards = public.play, named_card(action), cards_played(action)
    if action < MELD_RUN:
        _add_set(play, cards)
        _count_as_meld(play)
    elif action < LAY_ON_SET:
        table.add_meld(play, card, table.card_above(table.card_above(card)))
        play.table_runs |= cards
        _count_as_meld(play)
    elif action < LAY_HIGH:
        play.table_sets |= cards
    elif action < BORROW:
        is_high = action < LAY_LOW
        end = table.card_below(card) if is_high else table.card_above(card)
        table.move_run_end(play, is_high, end, card)
        play.table_runs |= cards
    else:
        table.take_from_run(play, card)
        _add_set(play, cards | bit(card))
        if public.rules.borrow_counts_as_meld:
            _count_as_meld(play)
    table.update_run_ends(public)
    play.played_this_turn = True


@kernel
def apply(state: Record, action: int) -> None:
    play = state.public.play
    if action < DISCARD:
        if action == DRAW_STOCK:
            stock.draw_from_stock(state)
        else:
            piles.take_upcard(state)
        play.phase = Phase.PLAY
        return
    is_discard = action < MELD_SET
    if is_discard:
        cards = bit(card_at(action - DISCARD))
        piles.discard(state, lowest_bit(cards))
    else:
        cards = cards_played(action)
        play_on_table(state.public, action)
        piles.give_up(state, cards)
    stock.note_shown(play, play.to_move, cards)
    if not state.hands[play.to_move]:
        if not is_discard:
            play.turn += 1
        score_going_out(state)
    elif is_discard:
        _end_turn(state)
