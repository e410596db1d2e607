"""These kernels deal Jamaican kalooki, ask for calls, mask and make moves, and score."""

from rummy_env.cards import ACE, HIGH_ACE, JOKER, NO_CARD, RED_ACES, bit, card_at
from rummy_env.engine.match import mark_winners, seat_after
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rng import random_below
from rummy_env.engine.rules import LIST_BITS
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import kinds_in
from rummy_env.families.packs.melds import Swap, set_plain_melds
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, FIRST_OWN_ACTION
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.table import PLAY, start_turn
from rummy_env.games.kalooki.rules import (
    ALLOW,
    BLACK_ACE_VALUE,
    CALL,
    FOURS,
    HAND_SIZES,
    JOKER_VALUE,
    PASS,
    RED_ACE_VALUE,
    THREES,
    End,
    ExtraMelds,
    JamaicanRules,
    Phase,
)
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, local_record

STOCK_REBUILDS = 1

_new_play = local_record(PLAY)


@kernel
def _deal_at(rules: Record, index: int) -> int:
    """Return the listed deal, or 0 past the last."""
    return rules.deals >> LIST_BITS * index & (1 << LIST_BITS) - 1


@kernel
def count_deals(rules: Record) -> int:
    count = 1
    while _deal_at(rules, count):
        count += 1
    return count


@routine
def _ask_next_caller(public: Record, seat: int) -> None:
    """Ask the seats after `seat`, up to the mover, who then draws."""
    hand, seat = public.play, seat_after(public, seat)
    while seat != hand.mover and (
        seat == hand.discarder or hand.opened[seat] or hand.calls[seat] >= public.rules.max_calls
    ):
        seat = seat_after(public, seat)
    hand.to_move, hand.phase = seat, Phase.DRAW if seat == hand.mover else Phase.CALL


@kernel
def deal(state: Record) -> None:
    public, hand, rules = state.public, state.public.play, state.public.rules
    index = public.match.deals_scored
    if not public.is_match:
        index = random_below(state.deal_rng, count_deals(rules))
    hand.deal = _deal_at(rules, index)
    piles.deal_cards(state, rules.num_decks, rules.num_jokers, HAND_SIZES[hand.deal])
    piles.set_values(hand, BLACK_ACE_VALUE, JOKER_VALUE)
    piles.set_value(hand.values, RED_ACES, RED_ACE_VALUE)
    melds = hand.meld_rules
    set_plain_melds(melds, ACE, HIGH_ACE)
    melds.repeats = melds.wilds_apart = True
    melds.low_end_waits, melds.swap = not rules.tack_both_ends, Swap.MOVE
    copy_record(hand.table.rules, melds)
    hand.table.owed = NO_CARD
    hand.mover, hand.discarder, hand.caller = hand.to_move, NOBODY, NOBODY
    _ask_next_caller(public, hand.mover)


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    piles.locate_cards(state, locations)
    locations.round = state.public.play.deal


@kernel
def legal(view: Record, mask: Array) -> None:
    hand = view.public.play
    if hand.phase == Phase.CALL:
        mask[CALL] = mask[PASS] = 1
    elif hand.phase == Phase.ANSWER:
        mask[ALLOW] = mask[DRAW_DISCARD] = 1
    elif hand.phase == Phase.DRAW:
        mask[DRAW_STOCK], mask[DRAW_DISCARD] = 1, not hand.opened[view.seat]
    else:
        turns.allow_plays(view, piles.discardable(kinds_in(view.hand), JOKER), mask)


@kernel
def start_playing(public: Record) -> None:
    hand, table, extra = public.play, public.play.table, public.rules.extra_melds
    threes, fours = THREES[hand.deal], FOURS[hand.deal]
    start_turn(table, hand.mover, hand.hand_sizes[hand.mover])
    hand.phase, hand.caller, hand.was_open = Phase.PLAY, NOBODY, hand.opened[hand.mover] != 0
    if not hand.was_open:
        table.is_opening, table.sets_due, table.runs_due = True, threes, fours
    if extra != ExtraMelds.ANY:
        table.may_meld_sets = extra == ExtraMelds.CONTRACT_KINDS and threes > 0
        table.may_meld_runs = extra == ExtraMelds.CONTRACT_KINDS and fours > 0


@routine
def _draw_from_stock(state: Record) -> None:
    """Draw for the mover, after giving any caller the up-card and a card from the stock."""
    hand = state.public.play
    if hand.caller != NOBODY:
        piles.pass_over_upcard(hand, hand.mover)
        piles.receive_openly(state, hand.caller, piles.pop_pile(hand))
        hand.calls[hand.caller] += 1
        if voids.find_stock(state, STOCK_REBUILDS):
            piles.draw_for(state, hand.caller)
    if voids.find_stock(state, STOCK_REBUILDS):
        piles.draw_from_stock(state)
        start_playing(state.public)
    else:
        voids.score_hands(state, End.VOID, NOBODY, 1)


@kernel
def _go_out(state: Record) -> None:
    hand = state.public.play
    multiplier = 1 if hand.was_open else state.public.rules.bend_multiplier
    voids.score_hands(state, End.OUT if hand.was_open else End.BEND, hand.mover, multiplier)


@kernel
def apply(state: Record, action: int) -> None:
    public, hand, play = state.public, state.public.play, _new_play()
    if action == PASS:
        piles.pass_over_upcard(hand, hand.to_move)
        _ask_next_caller(public, hand.to_move)
    elif action == CALL:
        hand.caller, hand.to_move, hand.phase = hand.to_move, hand.mover, Phase.ANSWER
        if hand.opened[hand.mover]:  # Such a player cannot take the card, and so cannot refuse.
            _draw_from_stock(state)
    elif action == DRAW_STOCK or action == ALLOW:  # noqa: SIM109
        _draw_from_stock(state)
    elif action == DRAW_DISCARD:
        if hand.caller != NOBODY:
            hand.called[hand.caller] |= bit(hand.upcard)
        piles.take_upcard(state)
        start_playing(public)
    elif action < FIRST_OWN_ACTION:
        piles.discard(state, card_at(action - DISCARD))
        if not hand.hand_sizes[hand.mover]:
            _go_out(state)
        elif hand.turn >= public.rules.max_turns:
            voids.score_hands(state, End.MAX_TURNS, NOBODY, 1)
        else:
            hand.discarder, hand.mover = hand.mover, seat_after(public, hand.mover)
            _ask_next_caller(public, hand.mover)
    elif turns.find_play(state, action, play):
        turns.put_on_table(state, play)
        if not hand.hand_sizes[hand.mover]:
            hand.turn += 1
            _go_out(state)


@kernel
def settle_match(public: Record) -> bool:
    return public.match.deals_scored == count_deals(public.rules) and mark_winners(public, -1) > 0


def worst_points(rules: JamaicanRules, is_match: bool) -> int:
    held = BLACK_ACE_VALUE * rules._longest_hand + JOKER_VALUE * rules.num_jokers
    return rules.bend_multiplier * held * (len(rules._deals) if is_match else 1)
