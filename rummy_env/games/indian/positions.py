"""These functions check and set up a position of Indian rummy that a user wrote."""

from rummy_env.cards import NAMES
from rummy_env.core.positions import limit_hands_played, per_seat_reader, set_flags
from rummy_env.engine.checks import require
from rummy_env.engine.spec import Position, check_totals
from rummy_env.families.checks import check_hand_sizes, check_stock
from rummy_env.families.packs.positions import (
    REBUILDING_FACTS,
    lay_out_position,
    remember_with_rebuilds,
)
from rummy_env.families.packs.view import parse_card
from rummy_env.games.indian import play
from rummy_env.games.indian.rules import HAND_SIZE, IndianRules
from rummy_env.jit import Array


def set_position(states: Array, rules: IndianRules, position: Position) -> None:
    require(not position.table, "indian has no melds on the table")
    state, hand = states[0], states[0]["public"]["play"]
    named = [parse_card(position.facts["wild"])] if "wild" in position.facts else []
    lay_out_position(state, position, named)
    check_stock(state)
    if not named:  # The bottom card is one that the position did not name, if any is.
        named, size = [state["stock"][0]], hand["stock_size"]
        state["stock"][: size - 1], hand["stock_size"] = state["stock"][1:size], size - 1
        hand["unplaced"]["of"][named] -= 1
        check_stock(state)
    check_hand_sizes(state, rules.players, [HAND_SIZE], f"a hand has {HAND_SIZE} cards")
    if rules.match_format == "pool":
        check_totals(state, rules.pool_limit, "the pool_limit")
    hand["set_aside"] = named[0]
    play.choose_wilds(states)


def set_memory(states: Array, rules: IndianRules, position: Position) -> None:
    hand, deals = states[0]["public"]["play"], {"points": 1, "deals": rules.num_deals}
    limit_hands_played(states[0], position, deals.get(rules.match_format))
    set_flags(hand["has_left"], position, "dropped")
    left = hand["has_left"].nonzero()[0].tolist()
    can_go_on = position.to_move not in left and len(left) <= rules.players - 2
    require(can_go_on, "the seat to move and one other must not have dropped")
    set_flags(hand["has_drawn"], position, "has_drawn")
    drawn = hand["has_drawn"].nonzero()[0].tolist()
    turns = remember_with_rebuilds(states, rules, position, have_moved=drawn, have_left=left)
    if "has_drawn" not in position.facts:
        # Cards that show no turn are in mid-hand too, unless they are said to be at turn 0.
        is_dated = hand["turn"] or "turn" in position.facts
        hand["has_drawn"][list(turns.movers if is_dated else range(rules.players))] = True
    hand["is_first_turn"] = not hand["turn"] and not hand["has_drawn"].any()
    for seat in left:
        hand["forfeits"][seat] = rules.middle_drop if hand["has_drawn"][seat] else rules.first_drop


FACTS = REBUILDING_FACTS | {
    "wild": lambda public: NAMES[int(public["play"]["set_aside"])],
    "dropped": per_seat_reader("has_left", bool),
    "has_drawn": per_seat_reader("has_drawn", bool),
}
