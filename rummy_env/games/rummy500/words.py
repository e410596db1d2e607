"""The rules of 500 in a few lines."""

from rummy_env.display.rulebook import RACE, worded
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.games.rummy500.rules import Rummy500Rules

_HAND = """\
500 Rummy. You score the cards that you put on the table, less those left in your hand: jokers and \
aces 15, an ace low in a run {low_ace_value}, courts 10, others their number. A meld is 3 or 4 \
cards of a rank in different suits, or 3 or more in a row in one suit, ace high or low. Jokers are \
wild.
On a turn, draw from the stock, take the top discard, or dig: take a deeper card of the pile \
<(draw 7h) >and all above it, and it must go on the table this turn. Then meld, and lay off on \
anyone's meld, as much as you like. End by discarding, but not a top discard just taken. \
The hand ends when a player has no cards, or chooses to stop once the stock is empty.
"""
_HAND += TABLE_MOVES

_EXCEPTIONS = {
    ("layoff_requires_meld", True): "Lay-offs need a meld of your own first.",
    ("must_discard_last", True): "Your last card must be a discard.",
    ("ace_mode", "wrap"): "A run may turn the corner, as in K A 2.",
    ("joker_swap", True): (
        "A table joker may be swapped for the card it stands for< (swap 7c 0)>."
    ),
    ("empty_stock", "free"): "At an empty stock, the top discard may be taken as usual.",
    ("empty_stock", "ends_hand"): "The hand ends with the turn that empties the stock.",
}


def rules_in_words(rules: Rummy500Rules, is_match: bool) -> str:
    text = f"{_HAND}\n{RACE}" if is_match else _HAND
    return worded(rules, text, _EXCEPTIONS, unsaid=["target_score"])
