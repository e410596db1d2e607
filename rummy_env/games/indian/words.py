"""The rules of Indian rummy in a few lines."""

from rummy_env.display.rulebook import worded
from rummy_env.games.indian.rules import IndianRules

_HAND = """\
Indian Rummy. Each player holds 13 cards. Jokers and the wild rank stand for any card. A sequence \
is 3 or more in a row in one suit, ace high or low, and is pure if every card stands as itself. A \
set is 3 or 4 of a rank in different suits. Melds stay in the hand and are arranged for you.
On a turn, draw from the stock or take the top discard, and then discard a card other than the one \
just taken. A joker or wild card may be taken only on the hand's first turn. Discard and \
declare <(declare 7h) >to win, if the other 13 all meld, with two sequences or more, \
one of them pure.
Each loser pays the winner for its cards outside melds, up to 80: aces and courts 10, wild cards \
0, others their number. Without a pure sequence every card counts, and without a second sequence \
every card outside the first. Instead of drawing you may drop out of the hand, and pay \
{first_drop} before your first draw or {middle_drop} later."""

_MATCH = {
    "points": "The match is this one hand.",
    "deals": "The highest total after {num_deals} hands wins the match.",
    "pool": "A total of {pool_limit} is out of the match; the last player wins.",
}

_EXCEPTIONS = {
    ("allow_discard_taken", True): "The card just taken may be discarded.",
}


def rules_in_words(rules: IndianRules, is_match: bool) -> str:
    text = f"{_HAND}\n{_MATCH[rules.match_format]}" if is_match else _HAND
    return worded(rules, text, _EXCEPTIONS, unsaid=["match_format"])
