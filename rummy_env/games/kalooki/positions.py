"""A position of Jamaican kalooki, from what the user wrote."""

from rummy_env.core.spec import Position
from rummy_env.engine.records import NOBODY
from rummy_env.families.packs.positions import check_hand_sizes
from rummy_env.families.tabled.positions import lay_out_table
from rummy_env.games.kalooki.rules import (
    SHAPES,
    JamaicanRules,
)
from rummy_env.jit import Array


def set_position(states: Array, rules: JamaicanRules, position: Position) -> None:
    state, hand, most = states[0], states[0]["public"]["play"], rules._longest_hand
    lay_out_table(state, position, SHAPES)
    check_hand_sizes(state, rules.players, range(1, most + 1), f"a hand has 1 to {most} cards")
    hand["deal"], hand["mover"] = int(rules.deals.split(",")[0]), position.to_move
    hand["caller"] = NOBODY
