"""The rules of three thirteen in a few lines."""

from rummy_env.display.rulebook import worded
from rummy_env.games.three_thirteen.rules import ThreeThirteenRules

_HAND = """\
Three Thirteen. Points are penalties. A meld is 3 or more cards of a rank, or 3 or more in a row \
in one suit, ace low. The round's wild rank and any jokers stand for any card. Melds stay in the \
hand and are arranged for you.
On a turn, draw from the stock or take the top discard, and then discard. If all that you keep \
melds, you are out, and every other player has one last turn. Cards outside melds then cost: ace \
{ace_value}, courts 10, jokers 20, others their number."""

_MATCH = "The lowest total after round {last_round} wins the match."

_EXCEPTIONS = {
    ("allow_discard_taken", False): "The card just taken may not be discarded.",
    ("ace_mode", "high_low"): "In a run the ace is high or low.",
    ("auto_go_out", False): "Going out is a choice<: out 7h discards that card and goes out>.",
}


def rules_in_words(rules: ThreeThirteenRules, is_match: bool) -> str:
    return worded(rules, f"{_HAND}\n{_MATCH}" if is_match else _HAND, _EXCEPTIONS)
