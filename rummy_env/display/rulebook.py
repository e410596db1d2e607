"""A game states its rules in a few lines, for a person at the table and for a language model."""

import functools
import re
from collections.abc import Iterable

from rummy_env.core.setup import Setup

ACES = {
    "low": "ace low",
    "high": "ace high",
    "high_low": "ace high or low",
    "wrap": "and may turn the corner, as in K A 2",
}
"""Each of these follows "in a row in one suit,"."""

LAYING_OFF = "To lay off is to add a card to a meld on the table, so that it is still a meld."
NEW_STOCK = "An empty stock is made anew by shuffling the pile, but for its top card."


def paragraphs(*groups: Iterable[str | bool]) -> str:
    """Join each group of sentences into a paragraph, and skip any that is False or "".

    A sentence's part in <angle brackets> is about text moves, and is left out at the table.
    """
    lines = (
        " ".join(words for words in group if isinstance(words, str) and words) for group in groups
    )
    return "\n".join(filter(None, lines))


def a_discard(may_be_the_one_taken: bool) -> str:
    return "any card" if may_be_the_one_taken else "a card other than the one just taken"


def target_score_rule(target: int | None) -> str:
    if target is None:
        return "The match is this one hand."
    return f"The match is won by the highest total, once one reaches {target}."


@functools.lru_cache(maxsize=64)
def rules_in_words(setup: Setup, with_text_moves: bool = True) -> str:
    text = setup._spec.rules_in_words(setup.rules, setup.episode == "match")
    return re.sub("<(.*?)>", r"\1" if with_text_moves else "", text).strip()
