"""A position of Indian rummy, from what the user wrote."""

from rummy_env.cards import NAMES
from rummy_env.core.spec import Position, check_totals
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.positions import (
    check_hand_sizes,
    check_stock,
    lay_out_position,
)
from rummy_env.families.packs.view import parse_card
from rummy_env.games.indian import play
from rummy_env.games.indian.rules import HAND_SIZE, IndianRules
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: IndianRules, position: Position) -> None:
    if position.table:
        raise InvalidInput("indian has no melds on the table")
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
    hand["set_aside"], hand["is_first_turn"] = named[0], False
    hand["has_drawn"][: rules.players] = True
    play.choose_wilds(states)


def wild_card_in(public: Record) -> str:
    return NAMES[int(public["play"]["set_aside"])]
