"""A position of kalooki 51, from what the user wrote."""

from rummy_env.core.spec import Position, check_totals
from rummy_env.families.packs.positions import check_hand_sizes
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.positions import lay_out_table
from rummy_env.games.kalooki51.rules import HAND_SIZE, OpeningRules
from rummy_env.jit import Array


def set_position(states: Array, rules: OpeningRules, position: Position) -> None:
    lay_out_table(states[0], position, SHAPES)
    sizes = range(1, HAND_SIZE + 1)
    check_hand_sizes(states[0], rules.players, sizes, f"a hand has 1 to {HAND_SIZE} cards")
    if rules.num_deals is None:
        check_totals(states[0], rules.elimination_score + 1, "the limit")
