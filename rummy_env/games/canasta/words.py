"""The rules of canasta in a few lines."""

from rummy_env.display.rulebook import RACE, worded
from rummy_env.games.canasta.rules import CanastaRules

_HAND = """\
Canasta. Jokers and twos are wild. A meld is 3 or more cards of a rank from 4 to ace, with at \
least two natural cards and at most three wild. With 7 cards it is a canasta, worth 500, or 300 \
with a wild card. A side scores its canastas and melded cards, less the cards in its hands: joker \
50, ace and two 20, 8 to K 10, others 5. Red threes are tabled for you, at 100 each. Black threes \
can be melded only in going out.
On a turn, draw from the stock, or take the whole pile< (draw discard)> by melding its top card at \
once. If the pile is frozen or your side has no meld, that needs two natural cards from your hand. \
Then meld as much as you like, and discard. Your side's first melds, all in one turn, must reach \
its minimum. Going out earns 100, or 200 if concealed; canastas needed for it: {canastas_to_go_out}.
<meld 9c 9d 2h plays several cards of one rank as one move, and meld 9c starts or joins the meld \
of nines. layoff Jk for 9 adds a wild card to it.>"""

_EXCEPTIONS = {
    ("must_discard_last", True): "Your last card must be a discard.",
    ("meld_after_last_red_three", True): (
        "If the stock ends with a red three, its drawer may meld, but not discard< (then: stop)>."
    ),
}


def rules_in_words(rules: CanastaRules, is_match: bool) -> str:
    text = f"{_HAND}\n{RACE}" if is_match and rules.target_score is not None else _HAND
    return worded(rules, text, _EXCEPTIONS, unsaid=["target_score"])
