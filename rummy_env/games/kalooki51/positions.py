"""These functions check and set up a position of kalooki 51 that a user wrote."""

from rummy_env.core.positions import limit_hands_played, set_numbers
from rummy_env.engine.checks import MAX_POINTS
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import Position, check_totals
from rummy_env.families.checks import check_hand_sizes
from rummy_env.families.packs.positions import REBUILDING_FACTS, remember_with_rebuilds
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


def set_memory(states: Array, rules: OpeningRules, position: Position) -> None:
    match, cap = states[0]["public"]["match"], rules.stock_rebuilds
    limit_hands_played(states[0], position, rules.num_deals)
    match["deals_scored"] = match["hands_played"]
    set_numbers(match["stakes"], position, "stakes", -MAX_POINTS, MAX_POINTS)
    remember_with_rebuilds(states, rules, position, MAX_TURN_CAP if isinstance(cap, str) else cap)


FACTS = REBUILDING_FACTS | {
    "stakes": lambda public: public["match"]["stakes"][: public["rules"]["players"]].tolist()
}
