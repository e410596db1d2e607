"""The rules of trio in a few lines."""

from rummy_env.display.rulebook import RACE, worded

_HAND = """\
Trio. Each player holds 3 cards. On a turn, draw from the stock or take the top discard, and then \
discard a card other than the one just taken. If the cards that you keep are 3 of a rank, or 3 in \
a row in one suit, you may go out< (out 7h discards that card)>, and score the other's deadwood."""

_EXCEPTIONS = {("allow_discard_taken", True): "The card just taken may be discarded."}


def rules_in_words(rules, is_match):
    text = f"{_HAND}\n{RACE}" if is_match else _HAND
    return worded(rules, text, _EXCEPTIONS, unsaid=["target_score"])
