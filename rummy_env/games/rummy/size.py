"""How long a hand of rummy can be."""

from rummy_env.cards import DECK_SIZE
from rummy_env.games.rummy.rules import RummyRules


def max_moves(rules: RummyRules) -> int:
    """A draw and a discard a turn, and plays that each put a card on the table for good."""
    return 2 * rules.max_turns + DECK_SIZE
