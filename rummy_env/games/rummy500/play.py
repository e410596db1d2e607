"""These kernels deal a hand of 500, say which moves are legal, and make them."""

import numpy as np

from rummy_env.cards import (
    ACE,
    ACES,
    HIGH_ACE,
    JOKER,
    MELD_SIZE,
    NO_CARD,
    TEN,
    card_at,
    holds,
    index_of,
)
from rummy_env.engine.match import seat_after
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import KINDS, Bag, bag_of, kinds_in, new_counts, with_card
from rummy_env.families.packs.melds import (
    PAST_THE_ACE,
    Swap,
    cards_of,
    completers,
    meldable,
    row_of,
    set_plain_melds,
)
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, FIRST_OWN_ACTION
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.duties import can_finish
from rummy_env.families.tabled.encoding import fitting_cards
from rummy_env.families.tabled.table import PLAY, TABLE, start_turn
from rummy_env.games.rummy500.rules import (
    DIG,
    DIG_FURTHER_JOKER,
    HIGH_VALUE,
    MAX_ON_ONE_DECK,
    SIMPLE_VALUE,
    STOP,
    AceMode,
    CardValues,
    DeepCardUse,
    EmptyStock,
    End,
    Phase,
)
from rummy_env.games.rummy500.scoring import credit, score
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, local_record

_TWOS_TO_NINES = ACES * ((1 << TEN) - 2)

_new_table, _new_play = local_record(TABLE), local_record(PLAY)


@kernel
def deal(state: Record) -> None:
    hand, rules = state.public.play, state.public.rules
    decks = 1 if rules.players <= MAX_ON_ONE_DECK else 2
    piles.deal_cards(state, decks, decks * rules.jokers_per_deck, rules.hand_size)
    piles.set_values(hand, HIGH_VALUE, HIGH_VALUE)
    if rules.card_values == CardValues.SIMPLE:
        piles.set_value(hand.values, _TWOS_TO_NINES, SIMPLE_VALUE)
    highest = PAST_THE_ACE if rules.ace_mode == AceMode.WRAP else HIGH_ACE
    set_plain_melds(hand.meld_rules, ACE, highest)
    hand.meld_rules.swap = Swap.TAKE if rules.joker_swap else Swap.NONE
    copy_record(hand.table.rules, hand.meld_rules)
    hand.table.keeps_jokers, hand.table.owed = True, NO_CARD


@kernel
def _set_duties(public: Record, table: Record, depth: int) -> None:
    """Set the duties before a draw of `depth` cards from the pile. A depth of 0 is the stock."""
    hand, rules = public.play, public.rules
    held = hand.hand_sizes[hand.to_move] + max(depth, 1)
    start_turn(table, hand.to_move, held - rules.must_discard_last)
    table.may_lay_off = hand.opened[hand.to_move] or not rules.layoff_requires_meld
    is_deep = depth > 1 or (depth == 1 and rules.top_discard_must_meld)
    is_bound = hand.stock_size == 0 and rules.empty_stock == EmptyStock.MUST_MELD
    if is_deep or (depth == 1 and is_bound):
        table.owed = hand.pile[hand.pile_size - depth]
        table.owed_in_new = is_deep and rules.deep_card_use == DeepCardUse.NEW_MELD_ONLY


@kernel
def _ends_with_stock(public: Record) -> bool:
    return public.play.stock_size == 0 and public.rules.empty_stock == EmptyStock.ENDS_HAND


@kernel
def dig_action(card: int, copies_above: int) -> int:
    if copies_above > 1:
        return DIG_FURTHER_JOKER + copies_above - 2
    return DIG + copies_above * KINDS + index_of(card)


@kernel
def _within_reach(table: Record) -> tuple[int, int]:
    """Return the cards that fit a meld now or after one more, and those that could free a joker. To
    lay off any other takes two cards of the hand, with which it makes a meld anyway."""
    sets, high, low, stood_for = fitting_cards(table)
    ends = row_of(high | low, table.rules)
    near_table = sets | cards_of(ends | ends << 1 | ends >> 1)
    return near_table, stood_for * (table.rules.swap != Swap.NONE)


@kernel
def _is_hopeless(table: Record, bag: Bag, near_table: int, frees_joker: int) -> bool:
    """Test quickly whether the owed card cannot be tabled, as most cards of a pile cannot."""
    if table.owed == NO_CARD or table.owed == JOKER or bag.once & frees_joker:
        return False
    return not holds(near_table | meldable(bag, table.rules), table.owed)


@routine
def list_draws(view: Record, actions: Array) -> None:
    """Write each depth's action, from the top of the pile down, or NO_CARD where it is illegal."""
    hand, bag, table, above = view.public.play, bag_of(view.hand), _new_table(), new_counts()
    copy_record(table, hand.table)
    clear_record(above)
    near_table, frees_joker = _within_reach(table)
    for depth in range(1, hand.pile_size + 1):
        card = hand.pile[hand.pile_size - depth]
        _set_duties(view.public, table, depth)
        melds_at_once = table.spare >= MELD_SIZE and holds(completers(bag, table.rules), card)
        bag = with_card(bag, card)
        actions[depth - 1] = NO_CARD
        is_ruled_out = _is_hopeless(table, bag, near_table, frees_joker)
        is_ruled_out |= _ends_with_stock(view.public)
        if not is_ruled_out and (melds_at_once or can_finish(table, bag)):
            actions[depth - 1] = DRAW_DISCARD if depth == 1 else dig_action(card, above.of[card])
        above.of[card] += 1


new_draws = local_record(np.dtype([("actions", "i2", (piles.MAX_CARDS,))], align=True))


@kernel
def legal(view: Record, mask: Array) -> None:
    hand, draws = view.public.play, new_draws()
    if hand.phase != Phase.DRAW:
        turns.allow_plays(view, piles.discardable(kinds_in(view.hand), hand.taken), mask)
        return
    mask[DRAW_STOCK if hand.stock_size else STOP] = 1
    list_draws(view, draws.actions)
    for action in draws.actions[: hand.pile_size]:
        if action != NO_CARD:
            mask[action] = 1


@kernel
def _depth_of(hand: Record, action: int) -> int:
    if action < DISCARD:
        return action - DRAW_STOCK
    card, copy, depth = card_at((action - DIG) % KINDS), (action - DIG) // KINDS, 0
    if action >= DIG_FURTHER_JOKER:
        card, copy = JOKER, action - DIG_FURTHER_JOKER + 2
    while copy >= 0:
        depth += 1
        copy -= hand.pile[hand.pile_size - depth] == card
    return depth


@kernel
def _draw(state: Record, depth: int) -> None:
    hand = state.public.play
    _set_duties(state.public, hand.table, depth)
    if depth == 0:
        piles.draw_from_stock(state)
    elif depth == 1 and not state.public.rules.top_discard_must_meld:
        piles.take_upcard(state)
    else:
        for _ in range(depth):
            piles.receive_openly(state, hand.to_move, piles.pop_pile(hand))
    hand.phase = Phase.PLAY


@kernel
def apply(state: Record, action: int) -> None:
    public, hand, play = state.public, state.public.play, _new_play()
    if action == STOP:
        score(state, End.STOP)
    elif hand.phase == Phase.DRAW:
        _draw(state, _depth_of(hand, action))
    elif action < FIRST_OWN_ACTION:
        piles.discard(state, card_at(action - DISCARD))
        if not hand.hand_sizes[hand.to_move]:
            score(state, End.OUT)
        elif _ends_with_stock(public):
            score(state, End.STOP)
        elif hand.turn >= public.rules.max_turns:
            score(state, End.MAX_TURNS)
        else:
            hand.to_move, hand.phase = seat_after(public, hand.to_move), Phase.DRAW
    elif turns.find_play(state, action, play):
        credit(public, play)
        turns.put_on_table(state, play)
        if not hand.hand_sizes[hand.to_move]:
            hand.turn += 1
            score(state, End.OUT)
