"""The rules of traditional rummy in a few lines."""

from rummy_env.display.rulebook import RACE, worded
from rummy_env.games.rummy.rules import RummyRules

_HAND = """\
Rummy. The first to get rid of all cards scores the value of all other hands: ace {ace_value}, \
courts 10, others their number. That is multiplied by {rummy_multiplier} for going out with no \
play in an earlier turn. A meld is 3 or 4 cards of a rank, or 3 or more in a row in one suit, ace \
low.
On a turn, draw from the stock or take the top discard. Then meld, and once you have a meld lay \
off on anyone's, as much as you like. End by discarding a card other than the one just taken. \
Nobody scores if the stock runs out {stock_passes} times.
<A meld of any length is one move, as in meld 7h 8h 9h Th. layoff Jh 0 adds a card to meld 0.>"""

_EXCEPTIONS = {
    ("allow_discard_taken", True): "The card just taken may be discarded.",
    ("max_melds_per_turn", 1): "Only one new meld may be made in a turn.",
    ("layoff_requires_meld", False): "Lay-offs need no meld of your own.",
    ("allow_borrow", True): (
        "An end card of a table run of 4 or more may be borrowed for a set"
        "< (borrow 9h 9c 9d takes 9h)>."
    ),
    ("must_discard_last", True): "Your last card must be a discard.",
    ("ace_mode", "high_low"): "In a run the ace is high or low.",
    ("ace_mode", "wrap"): "A run may turn the corner, as in K A 2.",
}


def rules_in_words(rules: RummyRules, is_match: bool) -> str:
    text = f"{_HAND}\n{RACE}" if is_match else _HAND
    return worded(rules, text, _EXCEPTIONS, unsaid=["target_score"])
