"""These kernels deal kalooki 51, say which moves are legal, make them, and score."""

from rummy_env.cards import ACE, HIGH_ACE, NO_CARD, card_at
from rummy_env.engine.match import is_dealt_in, mark_winners, seat_after, settle_knockout
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rules import NONE
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import bag_of, kinds_in, with_card
from rummy_env.families.packs.melds import Swap, set_plain_melds
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, FIRST_OWN_ACTION
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.duties import can_finish
from rummy_env.families.tabled.table import ACE_WORTH, PLAY, TABLE, start_turn
from rummy_env.games.kalooki51.rules import (
    HAND_SIZE,
    AceMode,
    DiscardDraw,
    End,
    OpeningRules,
    Phase,
    ReleasedJoker,
)
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, local_record

_new_table, _new_play = local_record(TABLE), local_record(PLAY)


@kernel
def deal(state: Record) -> None:
    hand, rules = state.public.play, state.public.rules
    piles.deal_cards(state, rules.num_decks, rules.num_jokers, HAND_SIZE)
    piles.set_values(hand, ACE_WORTH, rules.joker_penalty)
    set_plain_melds(hand.meld_rules, ACE + (rules.ace_mode == AceMode.HIGH), HIGH_ACE)
    hand.meld_rules.longest, hand.meld_rules.swap = rules.longest_run, Swap.RELEASE
    if rules.max_jokers_per_meld != NONE:
        hand.meld_rules.most_wilds = rules.max_jokers_per_meld
    copy_record(hand.table.rules, hand.meld_rules)
    hand.table.keeps_jokers = rules.released_joker == ReleasedJoker.KEEP
    hand.table.opens_full_sets, hand.table.owed = rules.release_from_full_set, NO_CARD


@kernel
def upcard_rule(public: Record) -> int:
    """Return the `DiscardDraw` in force for this turn."""
    hand = public.play
    # A position may be given turn 0 too, so the table must be as it was dealt.
    is_first_turn = hand.turn == 0 and hand.pile_size == 1 and hand.table.count == 0
    if is_first_turn and public.rules.first_upcard_free:
        return DiscardDraw.FREE.value
    return public.rules.discard_draw


@kernel
def _set_duties(public: Record, table: Record, takes_upcard: bool) -> None:
    """Set the duties before the draw, whose card makes up for the one that must be discarded."""
    hand, rules = public.play, public.rules
    start_turn(table, hand.to_move, hand.hand_sizes[hand.to_move])
    if not hand.opened[hand.to_move]:
        table.is_opening, table.points_due = True, rules.opening_points
        table.needs_pure_run = rules.opening_needs_pure_run
    is_for_opening = table.is_opening and upcard_rule(public) == DiscardDraw.TO_OPEN
    if takes_upcard and (is_for_opening or upcard_rule(public) == DiscardDraw.MUST_USE):
        table.owed, table.owed_in_new = hand.upcard, is_for_opening


@routine
def may_take_upcard(view: Record) -> bool:
    hand, table = view.public.play, _new_table()
    if upcard_rule(view.public) == DiscardDraw.FREE:
        return True
    if upcard_rule(view.public) == DiscardDraw.AFTER_OPENING:
        return hand.opened[view.seat] != 0
    copy_record(table, hand.table)
    _set_duties(view.public, table, True)
    return can_finish(table, with_card(bag_of(view.hand), hand.upcard))


@kernel
def legal(view: Record, mask: Array) -> None:
    hand = view.public.play
    if hand.phase == Phase.DRAW:
        mask[DRAW_STOCK], mask[DRAW_DISCARD] = 1, may_take_upcard(view)
    else:
        turns.allow_plays(view, piles.discardable(kinds_in(view.hand), hand.taken), mask)


@routine
def _score(state: Record, reason: int, winner: int) -> None:
    public, hand, rules = state.public, state.public.play, state.public.rules
    multiplier = rules.kalooki_multiplier if reason == End.KALOOKI else 1
    voids.score_hands(state, reason, winner, multiplier)
    for seat in range(0 if public.match.voids else rules.players):
        if is_dealt_in(public, seat) and seat != winner:
            if not hand.opened[seat] and rules.unopened_penalty != NONE:
                hand.result.points[seat] = multiplier * rules.unopened_penalty
            if winner != NOBODY:
                stake = 2 if reason == End.KALOOKI else 1
                public.match.stakes[seat] -= stake
                public.match.stakes[winner] += stake


@kernel
def apply(state: Record, action: int) -> None:
    public, hand, play = state.public, state.public.play, _new_play()
    if action == DRAW_STOCK and not voids.find_stock(state, public.rules.stock_rebuilds):
        _score(state, End.VOID, NOBODY)
    elif action < DISCARD:
        _set_duties(public, hand.table, action == DRAW_DISCARD)
        piles.draw(state, action)
        hand.phase, hand.was_open = Phase.PLAY, hand.opened[hand.to_move] != 0
    elif action < FIRST_OWN_ACTION:
        piles.discard(state, card_at(action - DISCARD))
        if not hand.hand_sizes[hand.to_move]:
            _score(state, End.OUT if hand.was_open else End.KALOOKI, hand.to_move)
        elif hand.turn >= public.rules.max_turns:
            _score(state, End.MAX_TURNS, NOBODY)
        else:
            hand.to_move, hand.phase = seat_after(public, hand.to_move), Phase.DRAW
    elif turns.find_play(state, action, play):
        turns.put_on_table(state, play)


@kernel
def settle_match(public: Record) -> bool:
    if public.rules.num_deals == NONE:
        return settle_knockout(public, public.rules.elimination_score + 1)
    return public.match.deals_scored == public.rules.num_deals and mark_winners(public, -1) > 0


def worst_points(rules: OpeningRules, is_match: bool) -> int:
    held = HAND_SIZE * max(ACE_WORTH, rules.joker_penalty)
    hand = rules.kalooki_multiplier * max(held, rules.unopened_penalty or 0)
    if not is_match:
        return hand
    return rules.elimination_score + hand if rules.num_deals is None else rules.num_deals * hand
