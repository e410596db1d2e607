"""A position of three thirteen, from what the user wrote."""

from rummy_env.core.spec import Position
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.positions import (
    check_hand_sizes,
    check_stock,
    lay_out_position,
)
from rummy_env.games.three_thirteen import play
from rummy_env.games.three_thirteen.rules import (
    EXTRA_CARDS,
    ThreeThirteenRules,
    hand_sizes,
)
from rummy_env.jit import Array


def set_position(states: Array, rules: ThreeThirteenRules, position: Position) -> None:
    if position.table:
        raise InvalidInput("three_thirteen has no melds on the table")
    state, sizes = states[0], hand_sizes(rules)
    lay_out_position(state, position)
    check_stock(state)
    check_hand_sizes(state, 1, sizes, f"a hand has {sizes[0]} to {sizes[-1]} cards")
    size = state["public"]["play"]["hand_sizes"][0]
    check_hand_sizes(state, rules.players, [size], f"all hands must have {size} cards")
    state["public"]["match"]["round"] = size - EXTRA_CARDS
    play.set_up_round(states)
