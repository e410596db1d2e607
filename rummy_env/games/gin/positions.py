"""A position of gin, from what the user wrote."""

from rummy_env.core.spec import Position, check_totals
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck.positions import lay_out_position
from rummy_env.games.gin.rules import GinRules, Phase
from rummy_env.jit import Array


def set_position(states: Array, rules: GinRules, position: Position) -> None:
    if position.table:
        raise InvalidInput("gin has no melds on the table")
    lay_out_position(states[0], position)
    check_totals(states[0], rules.target_score)
    hand = states[0]["public"]["play"]
    for seat, size in enumerate(hand["hand_sizes"]):
        if size != rules.hand_size:
            raise InvalidInput(
                f"a gin hand has {rules.hand_size} cards, but seat {seat} has {size}"
            )
    least = rules.wall_size if rules.wall_knock else rules.wall_size + 1
    if hand["stock_size"] < least:
        raise InvalidInput(f"the stock needs {least} cards or more, not {hand['stock_size']}")
    hand["first_upcard"] = hand["pile"][0]
    hand["phase"] = Phase.WALL if hand["stock_size"] == rules.wall_size else Phase.DRAW
