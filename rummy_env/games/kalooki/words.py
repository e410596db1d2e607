"""The rules of Jamaican kalooki in a few lines."""

from rummy_env.display.rulebook import worded
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.games.kalooki.rules import JamaicanRules

_HAND = """\
Jamaican Kalooki. Points are penalties. When a player has no cards, the others take the value of \
their hands: jokers 50, black aces 15, red aces 1, courts 10, others their number. That is \
multiplied by {bend_multiplier} if the player laid down in the same turn. A three is 3 or more \
cards of a rank, two of them natural. A four is 4 or more in a row in one suit, ace high or low, \
with no jokers side by side. Your threes must differ in rank, and your fours in suit.
Before a turn, other players may call the top discard or pass. The mover may refuse, and takes it \
as the draw, or allow it: the caller gets it with a stock card, {max_calls} times a deal at most.
On a turn, draw from the stock or, until you have laid down, take the top discard. Your first \
melds must be the deal's whole contract, in one turn. From then on you may lay off on anyone's \
meld; a four grows upwards until it reaches the ace. End by discarding, but not a joker.
"""
_HAND += TABLE_MOVES

_MATCH = "The lowest total after deals {deals} wins the match."


def rules_in_words(rules: JamaicanRules, is_match: bool) -> str:
    return worded(rules, f"{_HAND}\n{_MATCH}" if is_match else _HAND, {})
