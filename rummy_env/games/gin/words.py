"""The rules of gin in a few lines."""

from rummy_env.cards import DECK_SIZE, RANKS
from rummy_env.display.rulebook import RACE, worded
from rummy_env.games.gin.rules import GinRules

_HAND = """\
Gin rummy. Each player holds {hand_size} cards.%(pack)s A meld is 3 or 4 cards of a rank, or 3 or \
more in a row in one suit, ace low. Deadwood is the value of your cards outside melds: ace 1, \
courts 10, others their number.
The first up-card is offered to each player, who may pass. On a turn, draw from the stock or take \
the top discard, and then discard a card other than the one just taken. If the cards that you keep \
are within the knock limit you may knock instead, which ends the hand<: knock 7h discards \
that card>.
Melds and lay-offs are then made for both players. The knocker scores the difference in deadwood. \
If the defender has as little or less, the defender scores the difference and {undercut_bonus}. \
A knock with no deadwood is gin: it scores the defender's deadwood and {gin_bonus}, with no \
lay-offs. With all %(held)d cards in melds, a <bare >knock is big gin, with a bonus of 31 instead. \
Nobody scores if the stock falls to {wall_size} cards."""

_EXCEPTIONS = {
    ("knock_limit", "upcard"): "The first up-card sets the knock limit.",
    ("big_gin_bonus", None): "There is no big gin.",
    ("first_upcard_offer", False): "The first up-card is not offered.",
    ("undercut_on_tie", False): "Equal deadwood scores nothing.",
    ("spade_doubles", True): "A spade as first up-card doubles the score.",
    ("wall_knock", True): "The last discard may be taken, but only to knock.",
    ("repetition_draws", True): "Two turns in a row that return the card taken draw the hand.",
    ("allow_discard_taken", True): "The card just taken may be discarded.",
}


def _short_pack(rules: GinRules) -> str:
    if rules.ranks * rules.suits == DECK_SIZE:
        return ""
    suits = ", ".join(("clubs", "diamonds", "hearts", "spades")[: rules.suits])
    return f" The pack has only {' '.join(RANKS[: rules.ranks])} of {suits}."


def rules_in_words(rules: GinRules, is_match: bool) -> str:
    text = _HAND % {"pack": _short_pack(rules), "held": rules.hand_size + 1}
    if is_match and rules.target_score is not None:
        text += f"\n{RACE}"
    return worded(rules, text, _EXCEPTIONS, unsaid=["target_score", "ranks", "suits"])
