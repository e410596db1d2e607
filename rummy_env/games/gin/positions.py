"""These functions check and set up a position of gin that a user wrote."""

from collections.abc import Callable
from typing import Any

from rummy_env.cards import NAMES, parse_card
from rummy_env.core.positions import remember_turns
from rummy_env.engine.checks import require
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import Position, check_totals
from rummy_env.errors import InvalidInput, flag, whole_number
from rummy_env.families.checks import check_hand_sizes
from rummy_env.families.one_deck.positions import lay_out_position
from rummy_env.games.gin.rules import GinRules, Phase
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: GinRules, position: Position) -> None:
    require(not position.table, "gin has no melds on the table")
    lay_out_position(states[0], position)
    check_totals(states[0], rules.target_score)
    hand, size = states[0]["public"]["play"], rules.hand_size
    check_hand_sizes(states[0], rules.players, [size], f"a gin hand has {size} cards")
    min_stock = rules.wall_size if rules.wall_knock else rules.wall_size + 1
    if hand["stock_size"] < min_stock:
        raise InvalidInput(f"the stock needs {min_stock} cards or more, not {hand['stock_size']}")
    hand["phase"] = Phase.WALL if hand["stock_size"] == rules.wall_size else Phase.DRAW


def set_memory(states: Array, rules: GinRules, position: Position) -> None:
    hand, facts = states[0]["public"]["play"], position.facts
    *_, (bottom, discarder) = remember_turns(states, rules, position).pile
    turn, is_buried = int(hand["turn"]), hand["pile_size"] > 1
    if rules.first_upcard_offer and turn and is_buried and discarder is None:
        hand["passed"] |= 0 if "passed" in facts else 1 << bottom
    upcard = parse_card(facts.get("first_upcard", NAMES[int(hand["pile"][0])]))
    require(not int(hand["left_out"]) >> upcard & 1, "first_upcard must be a card of the pack")
    max_takes = min(turn, (rules.max_takes or MAX_TURN_CAP) - 1)
    takes = min(max(turn + 1 - int(hand["pile_size"]), 0), max_takes)
    hand["first_upcard"] = upcard
    hand["takes"] = whole_number("takes", facts.get("takes", takes), 0, max_takes)
    hand["returned_card"] = flag("returned_card", facts.get("returned_card"))


FACTS: dict[str, Callable[[Record], Any]] = {
    "first_upcard": lambda public: NAMES[int(public["play"]["first_upcard"])],
    "takes": lambda public: int(public["play"]["takes"]),
    "returned_card": lambda public: bool(public["play"]["returned_card"]),
}
