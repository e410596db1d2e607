"""The rules of kalooki 51 in a few lines."""

from rummy_env.display.rulebook import worded
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.games.kalooki51.rules import OpeningRules

_HAND = """\
Kalooki. Points are penalties. When a player discards their last card, the others take the value \
of their hands: jokers {joker_penalty}, aces 11, courts 10, others their number. A meld is 3 or 4 \
cards of a rank in different suits, or 3 or more in a row in one suit, ace high or low. Jokers are \
wild.
On a turn, draw from the stock or take the top discard. Your first melds, all in one turn, must be \
worth {opening_points} or more; a joker counts as the card it stands for, and a low ace 1. From \
then on you may meld, lay off on anyone's meld, and release a table joker with the cards it stands \
for< (release 5s 0)>, to use it again that turn. Always end by discarding a card other than the \
one just taken.
"""
_HAND += TABLE_MOVES

_MATCH = "A total above {elimination_score} is out of the match; the last player wins."

_EXCEPTIONS = {
    ("ace_mode", "high"): "In a run the ace is high only.",
    ("discard_draw", "to_open"): "Before opening, take the top discard only to open with it.",
    ("stock_rebuilds", "unlimited"): "The stock is rebuilt from the pile whenever it runs out.",
    ("first_upcard_free", True): "In the hand's first turn, the top discard may be taken freely.",
    ("release_from_full_set", True): "A set's last natural card releases its joker.",
}


def rules_in_words(rules: OpeningRules, is_match: bool) -> str:
    return worded(rules, f"{_HAND}\n{_MATCH}" if is_match else _HAND, _EXCEPTIONS)
