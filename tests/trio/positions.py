"""Check and set up a position of trio that a user wrote."""

from rummy_env.engine.checks import require
from rummy_env.engine.spec import check_totals
from rummy_env.families.one_deck.positions import lay_out_position
from tests.trio.rules import HAND_SIZE


def set_position(states, rules, position):
    require(not position.table, "trio has no melds on the table")
    lay_out_position(states[0], position)
    check_totals(states[0], rules.target_score)
    sizes = states[0]["public"]["play"]["hand_sizes"]
    require((sizes == HAND_SIZE).all(), f"a hand has {HAND_SIZE} cards")
    require(states[0]["public"]["play"]["stock_size"], "the position leaves no card for the stock")
